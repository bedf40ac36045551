"""What a drawing of a graph shows, for the app and as a page of its own."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from crl_core.model.scenario import Scenario
from crl_core.plots.layout import RADIUS, Point, half_width, label, layered_layout
from crl_core.plots.palette import HIGHLIGHT, NEUTRAL, ink_on, node_colour
from crl_core.plots.routing import bends

Status = Literal[
    "plain",
    "extra",
    "missing",
    "reversed",
    "doubtful",
    "doubtful extra",
    "doubtful missing",
    "doubtful reversed",
]

NOTE_ROOM = 16  # pixels around a node that its note may take
HIDDEN_SPOTS = np.outer([60, 90, 130, 180], np.exp(1j * np.pi * np.arange(16) / -8)).ravel()

EDGE_STYLES: dict[Status, dict[str, Any]] = {
    "plain": {"colour": NEUTRAL, "dash": [], "label": ""},
    "extra": {"colour": "#D55E00", "dash": [10, 4], "label": "extra"},
    "missing": {"colour": "#3D9BD9", "dash": [2, 6], "label": "missing"},
    "reversed": {"colour": "#CC79A7", "dash": [12, 4, 2, 4], "label": "reversed"},
    "doubtful": {"colour": NEUTRAL, "dash": [5, 5], "label": "?"},
}
IN_DOUBT: dict[Status, Status] = {
    "plain": "doubtful",
    "extra": "doubtful extra",
    "missing": "doubtful missing",
    "reversed": "doubtful reversed",
}
# A wrong edge in doubt keeps its colour, and gains a question mark and a gap after every second dash.
EDGE_STYLES |= {
    IN_DOUBT[sure]: {**style, "dash": [*style["dash"], *style["dash"][:-1], 14], "label": f"{sure}?"}
    for sure, style in EDGE_STYLES.items()
    if sure in ("extra", "missing", "reversed")
}


@dataclass(frozen=True)
class NodeView:
    name: str
    colour: str
    position: Point
    highlighted: bool = False
    note: str = ""  # a few words, drawn under the node


@dataclass(frozen=True)
class EdgeView:
    source: str
    target: str
    status: Status = "plain"


@dataclass(frozen=True)
class GraphView:
    nodes: tuple[NodeView, ...]
    edges: tuple[EdgeView, ...]
    confounded: tuple[tuple[str, str], ...] = ()  # pairs of nodes that share a hidden cause


def layout(scenario: Scenario) -> dict[str, Point]:
    """The positions that the scenario gives. Nodes without one are laid out below the rest."""
    given = {node.name: node.position for node in scenario.nodes if node.position is not None}
    if len(given) == len(scenario.nodes):
        return given
    graph = scenario.graph
    graph.remove_nodes_from(given)
    found = layered_layout(graph)
    if given:
        taken, corner = np.array(list(given.values())), np.min(list(found.values()), axis=0)
        right, down = (np.array([taken[:, 0].min(), taken[:, 1].max() + 4 * RADIUS]) - corner).tolist()
        found = {name: (x + right, y + down) for name, (x, y) in found.items()} | given
    return {name: found[name] for name in scenario.names}


def scenario_view(
    scenario: Scenario,
    edges: Iterable[EdgeView] | None = None,
    highlighted: Collection[str] = (),
    notes: Mapping[str, str] | None = None,
) -> GraphView:
    """The scenario's nodes, each in its own colour and place, with its own edges unless others are given."""
    positions, notes = layout(scenario), notes or {}
    nodes = tuple(
        NodeView(name, node_colour(node.key), positions[name], name in highlighted, notes.get(name, ""))
        for name, node in zip(scenario.names, scenario.nodes, strict=True)
    )
    if edges is not None:
        return GraphView(nodes, tuple(edges))
    confounded = tuple((each.first, each.second) for each in scenario.confounders)
    return GraphView(nodes, tuple(EdgeView(*edge) for edge in scenario.edges), confounded)


def _hidden_causes(view: GraphView) -> list[dict[str, Any]]:
    """Each confounder, near its two nodes and as clear of all nodes and edges as it can be."""
    centres = {node.name: complex(*node.position) for node in view.nodes}
    along = np.linspace(0, 1, 9)
    taken = [centres[e.source] * (1 - along) + centres[e.target] * along for e in view.edges]
    points = np.concatenate([list(centres.values()), *taken])
    widths = np.zeros(len(points))
    widths[: len(centres)] = [half_width(name) + NOTE_ROOM for name in centres]
    causes = []
    for pair in view.confounded:
        ends = np.array([centres[name] for name in pair])
        spots = ends.mean() + HIDDEN_SPOTS
        crowding = np.maximum(2 * RADIUS - np.abs(spots[:, None] - points) + widths, 0).max(axis=1)
        spot = spots[np.argmin(20 * crowding + np.abs(spots[:, None] - ends).max(axis=1))]
        points, widths = np.append(points, spot), np.append(widths, RADIUS + NOTE_ROOM)
        position = (float(spot.real), float(spot.imag))
        # No node can have an empty name.
        places = {node.name: node.position for node in view.nodes} | {"": position}
        curves = bends(places, [("", name) for name in pair])
        causes.append({"position": position, "targets": pair, "bends": curves})
    return causes


def drawing(view: GraphView) -> dict[str, Any]:
    """The view with its geometry and styles worked out, as plain data for a renderer."""
    positions = {node.name: node.position for node in view.nodes}
    curves = bends(positions, [(edge.source, edge.target) for edge in view.edges])
    return {
        "radius": RADIUS,
        "highlight": HIGHLIGHT,
        "styles": EDGE_STYLES,
        "nodes": [
            {
                **vars(node),
                "label": label(node.name),
                "half": half_width(node.name),
                "ink": ink_on(node.colour),
            }
            for node in view.nodes
        ],
        "edges": [{**vars(edge), "bend": bend} for edge, bend in zip(view.edges, curves, strict=True)],
        "hidden": _hidden_causes(view) if view.confounded else [],
    }


def graph_html(view: GraphView, height: int = 480) -> str:
    """An interactive HTML page that needs no network."""
    from pyvis.network import Network

    network = Network(height=f"{height}px", directed=True, cdn_resources="in_line")
    network.toggle_physics(False)
    shapes = drawing(view)
    # Names go in labels, which are painted on a canvas, and never in titles, which pyvis may treat as HTML.
    for node in shapes["nodes"]:
        network.add_node(
            node["name"],
            label="\n".join(filter(None, [node["name"], node["note"]])),
            shape="ellipse",
            x=node["position"][0],
            y=node["position"][1],
            color={"background": node["colour"], "border": HIGHLIGHT if node["highlighted"] else NEUTRAL},
            borderWidth=5 if node["highlighted"] else 0,
            font={"color": node["ink"]},
        )
    for edge in shapes["edges"]:
        style, bend = EDGE_STYLES[edge["status"]], sum(edge["bend"])
        network.add_edge(
            edge["source"],
            edge["target"],
            color=style["colour"],
            dashes=style["dash"] or False,
            label=style["label"],
            width=2,
            smooth=bool(bend) and {"type": "curvedCCW" if bend > 0 else "curvedCW", "roundness": 0.25},
        )
    for number, cause in enumerate(shapes["hidden"]):
        name, (x, y) = f" {number}", cause["position"]  # no node's name begins with a space
        look = {"background": "white", "border": NEUTRAL}
        network.add_node(name, label="hidden cause", shape="ellipse", x=x, y=y, color=look)
        for target in cause["targets"]:
            network.add_edge(name, target, color=NEUTRAL, dashes=True, smooth=False)
    # pyvis links Bootstrap from a CDN even when told to inline everything.
    return re.sub(r'<(link|script)\s+(href|src)="https://[^>]*>(</script>)?', "", network.generate_html())
