"""The error rates and tail probabilities behind every statistical decision."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc

from crl_core.arrays import Array

EDGE_LEVEL = 0.01  # chance of any false edge in a graph
ALARM_LEVEL = 0.002  # chance that one diagnostic raises a false alarm
DOUBT_FACTOR = 100  # a decision that this factor in its level would overturn is doubtful


def edge_level(nodes: int) -> float:
    """The level for each pair of nodes (Bonferroni)."""
    return EDGE_LEVEL / max(1, nodes * (nodes - 1) // 2)


def chi_square_tail(statistic: ArrayLike, degrees: ArrayLike) -> Array:
    return chdtrc(np.maximum(degrees, 1e-9), np.maximum(statistic, 0))


def regression_tail(response: Array, features: Array) -> float:
    """The p-value of the F-test that no feature helps to predict the response."""
    response, features = response - response.mean(), features - features.mean(axis=0)
    weights, _, rank, _ = np.linalg.lstsq(features.T @ features, features.T @ response, rcond=1e-10)
    explained, spare = float(response @ features @ weights), len(response) - rank - 1
    if rank == 0 or spare < 1:
        return 1.0
    return float(
        fdtrc(rank, spare, max(explained, 0) / rank / (max(response @ response - explained, 1e-300) / spare))
    )
