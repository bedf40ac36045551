"""Step 5: a hard intervention makes its target independent of its ancestors (Proposition 15).

The paper asks for independence in some environment, which admits wrong mixings. We ask for it in the
node's own environment.
"""

from collections.abc import Sequence

import numpy as np

from crl_core.arrays import Array, Mask
from crl_core.recovery.changes import unit_rows
from crl_core.recovery.sparsest import Spans
from crl_core.significance import chi_square_tail, regression_tail


def own_covariances(own_samples: Sequence[Array]) -> Array:
    """(n, n, n): the covariance in each latent's own environments, whose samples come centred."""
    return np.stack([samples.T @ samples / max(len(samples), 1) for samples in own_samples])


def unmix(encoder: Array, covariances: Array, mixed_with: Mask) -> Array:
    """Regress each latent on those that it may be mixed with, in its own environment, and subtract."""
    encoder = encoder.copy()
    for node, covariance in enumerate(covariances):
        others = encoder[mixed_with[:, node]]
        if len(others) and covariance.any():
            weights = np.linalg.lstsq(others @ covariance @ others.T, others @ covariance @ encoder[node])[0]
            encoder[node] -= weights @ others
    return unit_rows(encoder)


def own_correlations(encoder: Array, covariances: Array) -> Array:
    """[i, j]: the correlation of Ẑi and Ẑj in i's own environment."""
    latent = encoder @ covariances @ encoder.T
    spread = np.sqrt(np.maximum(np.diagonal(latent, axis1=1, axis2=2), 1e-300))
    nodes = np.arange(len(encoder))
    return latent[nodes, nodes] / (spread * spread.diagonal()[:, None])


def leftover_correlation(encoder: Array, own_samples: Sequence[Array], ancestors: Mask) -> Array:
    """For each latent, the p-value that it is uncorrelated with all its ancestors in its own environment."""
    return np.array(
        [
            regression_tail(samples @ encoder[node], samples @ encoder[ancestors[:, node]].T)
            if len(samples) and ancestors[:, node].any()
            else 1.0
            for node, samples in enumerate(own_samples)
        ]
    )


def edge_p_values(
    spans: Spans, encoder: Array, covariances: Array, counts: Sequence[int], ancestors: Mask
) -> Array:
    """Read the graph again after regressing on all ancestors, allowing for the regressions' sampling error.

    An error e in the weight of Ẑj in Ẑk moves e times the score's coordinate k into its coordinate j.
    So where j is no parent, coordinate j is Gaussian with a known covariance, which gives a χ² test.
    """
    size = len(encoder)
    variances = np.zeros((size, size))  # [k, j]: of that error
    for node, covariance in enumerate(encoder @ covariances @ encoder.T):
        above = ancestors[:, node]
        if counts[node]:
            precision = np.linalg.pinv(covariance[np.ix_(above, above)], hermitian=True)
            variances[node, above] = (
                covariance[node, node] * precision.diagonal() / max(1, counts[node] - above.sum())
            )
    decoder = np.linalg.inv(encoder)
    p_values = np.ones((size, size))
    for node, basis in enumerate(spans.bases):
        above = np.flatnonzero(ancestors[:, node])
        coordinates = basis @ decoder
        error = np.einsum("ak,kj,bk->jab", coordinates, variances[:, above], coordinates, optimize=True)
        scales, axes = np.linalg.eigh(error)
        floor = 1e-10 * scales[:, -1:] + 1e-300
        along = np.einsum("jab,aj->jb", axes, coordinates[:, above])
        p_values[above, node] = chi_square_tail(
            np.sum(along**2 / np.maximum(scales, floor), axis=1), np.sum(scales > floor, axis=1)
        )
    return p_values
