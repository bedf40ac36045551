"""Violated assumptions that the data themselves reveal, without the truth."""

from collections.abc import Sequence

import numpy as np

from crl_core.arrays import Array, Indices, Mask
from crl_core.environments import thinned
from crl_core.graphs import closure, families
from crl_core.significance import chi_square_tail, regression_tail

MAX_ROWS = 5000


def _bounded(values: Array) -> tuple[Array, Array]:
    """An odd and an even function of standardised values; bounded, so heavy tails do not upset a test."""
    odd = np.tanh(0.7 * values)
    return odd, odd**2


def dependence_on_parents(encoder: Array, own_samples: Sequence[Array], adjacency: Mask) -> Array:
    """For each latent, the p-value that its parents move neither its mean nor its spread in its own
    environment, as a hard intervention requires."""
    p_values = np.ones(len(encoder))
    for node, samples in enumerate(own_samples):
        if len(samples) and adjacency[:, node].any():
            rows = thinned(samples, 4 * MAX_ROWS)
            own, parents = rows @ encoder[node], rows @ encoder[adjacency[:, node]].T
            features = np.hstack([parents, *_bounded(parents), np.abs(parents)])
            tails = [regression_tail(response, features) for response in _bounded(own / own.std())]
            p_values[node] = min(1, 2 * min(tails))
    return p_values


def side_effects(
    encoder: Array, samples: Sequence[Array], targets: Indices, adjacency: Mask
) -> tuple[Array, Array]:
    """How far each environment (rows) moves latents (columns) that its one target cannot reach.

    Returns p-values of "no change", and the changes in standard deviations. Each latent is examined
    both as it is and with its ancestors regressed out.
    """
    ancestors = closure(adjacency)
    reached = families(ancestors)
    innovations = encoder.copy()
    for node, above in enumerate(ancestors.T):
        basis = np.linalg.qr(encoder[above].T)[0]
        innovations[node] -= basis @ (basis.T @ encoder[node])
    views = np.vstack([encoder, innovations / np.linalg.norm(innovations, axis=1, keepdims=True)])

    def moments(rows: Array) -> tuple[Array, Array, int]:
        rows = thinned(rows, MAX_ROWS)
        features = np.hstack(_bounded((rows @ views.T).astype(np.float32)))
        mean = features.mean(axis=0, dtype=float)
        return mean, np.einsum("ij,ij->j", features, features) / len(rows) - mean**2, len(rows)

    mean, variance, count = moments(samples[0])
    variance = np.maximum(variance, 1e-12)
    p_values, sizes = np.ones((len(targets), len(encoder))), np.zeros((len(targets), len(encoder)))
    for environment, (rows, target) in enumerate(zip(samples[1:], targets, strict=True)):
        other_mean, _, other_count = moments(rows)
        size = (np.abs(other_mean - mean) / np.sqrt(variance)).reshape(4, -1).max(axis=0)
        sizes[environment] = size * ~reached[target] if target >= 0 else size
        p_values[environment] = 4 * chi_square_tail(
            sizes[environment] ** 2 / (1 / count + 1 / other_count), 1
        )
    return np.minimum(p_values, 1), sizes
