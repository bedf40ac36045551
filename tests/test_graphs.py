from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from worlds import dags, seeded

from crl_core import InputError, graphs


def matrix(graph, nodes=None):
    return nx.to_numpy_array(graph, nodes, dtype=bool)


@seeded
@given(dags)
def test_closure_reduction_and_order_agree_with_networkx(graph):
    nodes = np.random.default_rng(0).permutation(list(graph)).tolist()
    adjacency = matrix(graph, nodes)
    assert np.array_equal(graphs.closure(adjacency), matrix(nx.transitive_closure_dag(graph), nodes))
    assert np.array_equal(graphs.reduction(adjacency), matrix(nx.transitive_reduction(graph), nodes))
    order = graphs.causal_order(adjacency)
    assert not np.tril(adjacency[np.ix_(order, order)]).any()
    assert set(graphs.named_graph(adjacency, nodes).edges) == set(graph.edges)


@seeded
@given(dags)
def test_surrounding_follows_definition_3(graph):
    expected = [[{i, *graph[i]} <= set(graph[j]) for i in graph] for j in graph]
    assert graphs.surrounding(matrix(graph)).tolist() == expected


@pytest.mark.parametrize("graph", graphs.presets().values(), ids=graphs.presets())
def test_valid_orders_are_those_that_enumeration_finds(graph):
    adjacency = matrix(graph)
    orders = [list(p) for p in permutations(range(len(graph))) if not np.tril(adjacency[np.ix_(p, p)]).any()]
    assert graphs.valid_orders(adjacency, 100) == orders


def test_valid_orders_stop_at_the_limit():
    assert len(graphs.valid_orders(np.zeros((50, 50), dtype=bool), 7)) == 7


@pytest.mark.parametrize(("edges", "path"), [(["ab", "bc", "ca"], "a → b → c → a"), (["aa"], "a → a")])
def test_a_cycle_is_refused_by_name(edges, path):
    with pytest.raises(InputError, match=path):
        graphs.require_acyclic(nx.DiGraph([tuple(edge) for edge in edges]))


@pytest.mark.parametrize(("density", "least", "most"), [(0, 0, 0), (0.5, 340, 440), (1, 780, 780)])
def test_random_graphs_have_their_density(density, least, most):
    graph = graphs.random_graph(40, density, seed=0)
    assert len(graph) == 40
    assert least <= len(graph.edges) <= most
