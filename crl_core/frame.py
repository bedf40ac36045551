"""Whitened coordinates on the subspace that the data occupy.

For d > n, X has no density in the ambient space, so scores have meaning only here. Working in these
coordinates also makes every later decision independent of the columns' units and offsets.
"""

from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from crl_core.arrays import Array
from crl_core.environments import MIN_SAMPLES, Environments, thinned
from crl_core.errors import InputError, listed

ROUNDING_MARGIN = 30  # a direction counts if it is this many times wider than rounding
BLOCK_CELLS = 100_000  # large tables are projected in blocks, so that no full copy is made


@dataclass(frozen=True, eq=False)
class Frame:
    """y = (x − centre) · projection has identity covariance in the observational environment."""

    centre: Array  # (d,)
    projection: Array  # (d, n)
    basis: Array  # (n, d): x ≈ centre + y · basis
    spectrum: Array  # spread of the standardised data along each principal direction
    reason: str  # how n was chosen
    noise: Array  # (n, n): covariance of the measurement noise left in y; zeros when none or unknown
    unexplained: int = 0  # directions of real variation left out because no environment changes them
    warnings: tuple[str, ...] = ()  # assumptions that the data visibly break
    faint: bool = False  # so ill-conditioned that rounding may have swallowed a further dimension

    @property
    def size(self) -> int:
        return len(self.basis)

    def whiten(self, samples: Array) -> Array:
        rows = max(1, BLOCK_CELLS // samples.shape[1])
        whitened = np.empty((self.size, len(samples)))  # with samples along the fast axis, sums are quick
        for start in range(0, len(samples), rows):
            block = slice(start, start + rows)
            np.matmul(self.projection.T, samples[block].T, out=whitened[:, block])
        whitened -= (self.centre @ self.projection)[:, None]
        return whitened.T

    def pull_back(self, scores: Array) -> Array:
        """Scores of X → scores of y (Lemma 5). Any part normal to the data drops out."""
        return scores @ self.basis.T


def _column_scales(data: Environments) -> Array:
    """One over each column's spread, and zero for a column that never varies."""
    constant = (data.observational[:MIN_SAMPLES] == data.observational[0]).all(axis=0)
    constant[constant] = np.ptp(data.observational[:, constant], axis=0) == 0
    if constant.all():
        raise InputError("Every column is constant in the observational environment.")
    for name, samples in zip(data.names, data.interventional, strict=True):
        moved = constant.copy()
        moved[constant] = (samples[:, constant] != data.observational[0, constant]).any(axis=0)
        if moved.any():
            raise InputError(
                f"Column {listed(np.array(data.columns)[moved])} is constant in the observational "
                f"environment but differs in environment {name!r}. It marks a condition and measures no "
                "latent: leave it out."
            )
    spread = thinned(data.observational, 1000).std(axis=0, dtype=float)
    rare = (spread == 0) & ~constant
    spread[rare] = data.observational[:, rare].std(axis=0, dtype=float)
    return np.divide(1, spread, out=np.zeros(len(spread)), where=~constant)


def find_frame(data: Environments, latents: int | None) -> Frame:
    if latents is not None and (not isinstance(latents, Integral) or latents < 1):
        raise InputError(f"`latents` must be a whole number of at least 1, or None, not {latents!r}.")
    scales = _column_scales(data)
    centre = data.observational.mean(axis=0, dtype=float)
    rows = thinned(data.observational, max(300, 4 * (latents or len(data.names))))
    _, spectrum, directions = np.linalg.svd(
        (rows - centre) * scales / np.sqrt(len(rows)), full_matrices=False
    )
    rounding = np.finfo(data.observational.dtype).eps * (spectrum[0] + np.max(np.abs(centre) * scales))
    rank = int(np.sum(spectrum > ROUNDING_MARGIN * rounding))
    if latents is not None and latents > rank:
        raise InputError(f"The data vary in {rank} dimensions only, so they cannot hold {latents} latents.")
    if rank == 0:
        raise InputError("The columns vary by no more than rounding. Subtract their offsets at the source.")
    size = latents or rank
    # With half the digits spent on the directions that show, one more as faint again would not.
    faint = size < len(spectrum) and spectrum[size - 1] ** 2 < ROUNDING_MARGIN * rounding * spectrum[0]
    reason = f"n = {size} was given." if latents else f"The data vary in exactly {size} dimensions."
    spread = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
    projection = scales[:, None] * directions[:size].T / spectrum[:size]
    basis = spectrum[:size, None] * directions[:size] * spread
    rough = Frame(centre, projection, basis, spectrum, reason, np.zeros((size, size)))
    root = np.linalg.cholesky(np.atleast_2d(np.cov(rough.whiten(data.observational).T)))
    return replace(
        rough, projection=projection @ np.linalg.inv(root).T, basis=root.T @ rough.basis, faint=bool(faint)
    )
