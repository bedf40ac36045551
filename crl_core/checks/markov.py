"""Evidence that latents are Markov to a graph: each is independent of earlier ones, given its parents.

The test is a generalised covariance measure. Both latents are regressed on nonlinear features of the
parents, and bounded functions of the two residuals are tested for correlation. That finds a dependence in
the mean or the spread, and a false alarm needs both regressions to be wrong in the same way.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from crl_core.arrays import Array, Indices, Mask
from crl_core.graphs import causal_order

LEVEL = 0.05  # the chance of any false alarm among all the missing edges
DEGREES = 4  # two functions of each residual
MOST_SAMPLES = 3000
MOST_CONTRASTS = 30  # each present edge needs a regression of its own
SAMPLES_PER_FEATURE = 12
RIDGE = 1e-9  # relative; it only keeps collinear features solvable


@dataclass(frozen=True, eq=False)
class MarkovEvidence:
    """One test for every missing edge and, as a contrast, for up to `MOST_CONTRASTS` present ones."""

    pairs: Indices  # (K, 2): the earlier latent, then the later
    present: Mask
    statistics: Array  # χ² with `DEGREES` degrees of freedom where the pair is independent
    samples: int

    @property
    def p_values(self) -> Array:
        return chdtrc(DEGREES, self.statistics)

    @property
    def threshold(self) -> float:
        """Bonferroni's bound over the missing edges."""
        return float(chdtri(DEGREES, LEVEL / max(1, int(np.sum(~self.present)))))

    @property
    def dependent(self) -> Mask:
        return self.statistics > self.threshold


def _standardised(values: Array) -> Array:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _features(given: Array, rng: np.random.Generator) -> Array:
    """A constant, the variables, and a layer of random softened hinges."""
    count, width = given.shape
    if not width:
        return np.ones((count, 1))
    # Whitened, so that mixing the parents among themselves does not blunt the features.
    white = np.linalg.svd(given, full_matrices=False)[0] * np.sqrt(count)
    units = min(16 * width**2, 160, count // SAMPLES_PER_FEATURE)
    directions = rng.normal(size=(width, units))
    hinges = white @ (directions / np.linalg.norm(directions, axis=0)) + rng.normal(size=units)
    return np.column_stack([np.ones(count), white, np.sqrt(hinges**2 + 0.1)])


def _statistics(own: Array, others: Array, given: Array, rng: np.random.Generator) -> Array:
    """The χ² statistic of `own` against each column of `others`, given `given`."""
    features = _features(given, rng)
    count, width = features.shape
    gram = features.T @ features
    inverse = np.linalg.inv(gram + RIDGE * count * np.eye(width))

    def residual(values: Array) -> Array:
        return values - features @ (inverse @ (features.T @ values))

    bounded = np.tanh(_standardised(residual(np.column_stack([own, others]))))
    parts = np.stack([residual(bounded).T, residual(bounded**2).T], axis=1)
    products = (parts[0][None, :, None] * parts[1:, None]).reshape(-1, DEGREES, count)
    totals = products.sum(axis=2)
    # The products' own second moment allows for a spread that varies with the parents.
    precision = np.linalg.pinv(products @ products.transpose(0, 2, 1), hermitian=True)
    return np.einsum("ka,kab,kb->k", totals, precision, totals) * max(0, 1 - width / count)


def markov_evidence(latents: Array, adjacency: Mask, seed: int = 0) -> MarkovEvidence:
    """Test Ẑi ⫫ Ẑj given i's parents other than j, for j before i in a causal order."""
    rng = np.random.default_rng(seed)
    values = _standardised(latents[:MOST_SAMPLES])
    order = causal_order(adjacency)
    tests = [(node, [j for j in order[:k] if not adjacency[j, node]]) for k, node in enumerate(order)]
    contrasts = np.sort(rng.permutation(int(adjacency.sum()))[:MOST_CONTRASTS])
    tests += [(node, [parent]) for parent, node in np.argwhere(adjacency)[contrasts]]
    pairs, statistics = [], []
    for node, others in tests:
        if others:
            given = np.setdiff1d(np.flatnonzero(adjacency[:, node]), others)
            pairs += [(other, node) for other in others]
            statistics += list(_statistics(values[:, node], values[:, others], values[:, given], rng))
    tested = np.array(pairs, dtype=int).reshape(-1, 2)
    return MarkovEvidence(tested, adjacency[*tested.T], np.array(statistics), len(values))
