"""Step 5: a hard intervention makes its target independent of its ancestors (Proposition 15).

The paper asks for independence in some environment, which admits wrong mixings. We ask for it in the
node's own environment. `covariances[i]` is the covariance there, and `counts[i]` the sample size.
"""

from collections.abc import Sequence

import numpy as np

from crl_core.arrays import Array, Indices, Mask
from crl_core.significance import chi_square_tail, regression_tails


def own_correlations(encoder: Array, covariances: Array) -> Array:
    """[i, j]: the correlation of Ẑi and Ẑj in i's own environment."""
    latent = encoder @ covariances @ encoder.T
    spread = np.sqrt(np.maximum(np.diagonal(latent, axis1=1, axis2=2), 1e-100))
    nodes = np.arange(len(encoder))
    return latent[nodes, nodes] / (spread * spread.diagonal()[:, None])


def leftover_correlation(encoder: Array, covariances: Array, counts: Indices, ancestors: Mask) -> Array:
    """For each latent, the p-value that it is uncorrelated with all its ancestors in its own environment."""
    rows = [encoder[[node, *np.flatnonzero(above)]] for node, above in enumerate(ancestors.T)]
    return np.concatenate(
        [
            regression_tails(r @ covariance @ r.T, 1, count)
            for r, covariance, count in zip(rows, covariances, counts, strict=True)
        ]
    )


def edge_p_values(
    bases: Sequence[Array],
    encoder: Array,
    covariances: Array,
    counts: Indices,
    freedom: Sequence[Array],
    ancestors: Mask,
) -> Array:
    """Read the graph again after unmixing, allowing for the regressions' sampling error.

    An error e in the weight of Ẑj in Ẑk moves e times the score's coordinate k into its coordinate j.
    So where j is no parent, coordinate j is Gaussian with a known covariance, which gives a χ² test.
    """
    decoder = np.linalg.inv(encoder)
    variances = np.zeros(encoder.shape)  # [k, j]: of that error
    for node, (others, covariance) in enumerate(zip(freedom, covariances, strict=True)):
        if counts[node]:
            precision, weights = np.linalg.pinv(others @ covariance @ others.T), others @ decoder
            residual = encoder[node] @ covariance @ encoder[node] / max(1, counts[node] - len(others))
            variances[node] = residual * np.sum(weights * (precision @ weights), axis=0)
    p_values = np.ones(encoder.shape)
    for node, basis in enumerate(bases):
        above = np.flatnonzero(ancestors[:, node])
        coordinates = basis @ decoder
        scales, axes = np.linalg.eigh(coordinates * variances[:, above].T[:, None] @ coordinates.T)
        floor = 1e-3 * scales[:, -1:] + 1e-18  # covers products of errors, which the expansion leaves out
        along = np.einsum("jab,aj->jb", axes, coordinates[:, above])
        p_values[above, node] = chi_square_tail(
            np.sum(along**2 / np.maximum(scales, floor), axis=1), len(basis)
        )
    return p_values
