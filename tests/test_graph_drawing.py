import re
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from crl_core import Scenario
from crl_core.graphs import chain, presets, random_graph
from crl_core.model import editing
from crl_core.plots.graph import EDGE_STYLES, drawing, graph_html, layout, scenario_view
from crl_core.plots.layout import RADIUS, half_width, layered_layout

GRAPHS = {
    **presets(),
    "one node": chain(1),
    "no edges": random_graph(9, 0, 0),
    "complete": random_graph(6, 1, 0),
    "eight": random_graph(8, 0.5, 1),
    "fifty": random_graph(50, 0.06, 2),
    "many roots": nx.DiGraph((f"root {k}", f"leaf {k % 5}") for k in range(30)),
    "long names": nx.relabel_nodes(random_graph(13, 0.25, 3), lambda name: f"A rather long {name}"),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_nodes_are_apart_and_no_edge_runs_through_one(name):
    shapes = drawing(scenario_view(Scenario.from_graph(GRAPHS[name])))
    at = {node["name"]: np.array(node["position"]) for node in shapes["nodes"]}
    for first, second in combinations(at, 2):
        across, down = np.abs(at[first] - at[second])
        assert across > half_width(first) + half_width(second) or down > 2 * RADIUS
    t = np.linspace(0, 1, 300)[:, None]
    for edge in shapes["edges"]:
        start, end = at[edge["source"]], at[edge["target"]]
        dx, dy = (end - start) / np.linalg.norm(end - start)
        near, far = np.linspace(start, end, 4)[1:3] + np.outer(edge["bend"], [-dy, dx])
        curve = (1 - t) ** 3 * start + 3 * t * (1 - t) * ((1 - t) * near + t * far) + t**3 * end
        for other in at.keys() - {edge["source"], edge["target"]}:
            across, down = np.abs(curve - at[other]).T
            assert np.hypot(np.maximum(across - half_width(other) + RADIUS, 0), down).min() > RADIUS


def test_edges_that_need_not_cross_do_not():
    graph = nx.empty_graph("abcxyz", nx.DiGraph)
    graph.add_edges_from(["az", "by", "cx"])
    at = layered_layout(graph)
    assert all(
        at[source][1] == at[target][1] and at[source][0] < at[target][0] for source, target in graph.edges
    )


def test_a_long_layer_is_folded():
    at = layered_layout(GRAPHS["many roots"])
    assert np.unique([x for x, _ in at.values()], return_counts=True)[1].tolist() == [15, 5, 15]


def test_given_positions_are_kept_and_the_rest_keep_clear():
    at = layout(editing.place(Scenario.from_graph(chain()), {"Z1": (0, 0), "Z3": (90, 5)}))
    assert (at["Z1"], at["Z3"]) == ((0, 0), (90, 5))
    assert at["Z2"][1] > 5 + 2 * RADIUS


def test_statuses_differ_without_colour():
    for signal in ("dash", "label"):
        assert len({str(style[signal]) for style in EDGE_STYLES.values()}) == len(EDGE_STYLES)


def test_the_exported_page_is_offline_and_keeps_names_as_text():
    scenario = editing.rename(Scenario.from_graph(chain()), "Z1", "</script><b>x</b>")
    page = graph_html(scenario_view(scenario))
    assert "<b>x" not in page
    assert r"\u003cb\u003ex" in page
    assert not re.search(r"<(script|link)[^>]*(src|href)=\"http", page)
