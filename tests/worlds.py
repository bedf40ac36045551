"""Small scenarios, and the hand-built linear Gaussian models that several test files share."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from crl_core import Scenario, recover
from crl_core.graphs import random_graph

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
dags = st.builds(random_graph, st.integers(2, 7), st.sampled_from([0.3, 0.6, 1.0]), st.integers(0, 10_000))


def scenario(graph, mechanism="network", intervention="hard", condition=5.0, **fields):
    """A part is its kind, or a dict of its fields."""
    mechanism, intervention = ({"kind": p} if isinstance(p, str) else p for p in (mechanism, intervention))
    plain = Scenario.from_graph(graph, mechanism=mechanism, interventions=[intervention])
    transform = plain.transform.replace(observed=len(graph) + 2, condition=condition)
    return plain.replace(**{"transform": transform, "samples": 2000, **fields})


def recover_gaussian(weights, changes, intervention, count=20_000):
    """Recover Z = Z·weights + N(0, I), with scores taken from precision matrices and not from `World`.

    `changes[i]` is node i's intervention: the factor on its weights, and its noise's variance.
    Returns the recovery, and its graph and its mixing of Z in the order of the true nodes.
    """
    weights, rng = np.array(weights, dtype=float), np.random.default_rng(0)
    identity = np.eye(len(weights))
    roots = [identity - weights]  # Z·root is standard normal
    for node, (factor, variance) in enumerate(changes):
        roots.append(identity - weights)
        roots[-1][:, node] = (identity[node] - factor * weights[:, node]) / np.sqrt(variance)
    samples = [rng.normal(size=(count, len(weights))) @ np.linalg.inv(root) for root in roots]
    precisions = np.array([root @ root.T for root in roots])
    result = recover(
        samples[0], samples[1:], intervention, scores=lambda z: z @ (precisions[0] - precisions[1:])
    )
    mixing = (result.transform(identity) - result.transform(0 * identity)).T[result.targets]
    return (
        result,
        result.adjacency[np.ix_(result.targets, result.targets)],
        mixing / mixing.diagonal()[:, None],
    )
