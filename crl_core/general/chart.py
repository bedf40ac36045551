"""n coordinates for data on a curved surface: a linear projection, and a fitted way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crl_core.arrays import Array
from crl_core.environments import Environments, thinned
from crl_core.errors import InputError

MOST_ROWS, MOST_CELLS = 12_000, 6_000_000
UNITS_PER_LATENT, MOST_UNITS = 80, 800
FOLDED = 0.15  # a share of the spread that the coordinates leave unexplained


@dataclass(frozen=True, eq=False)
class Chart:
    """y = (x − centre) · projection. The way back is linear in (y, tanh(y · inner + bias), 1)."""

    centre: Array
    projection: Array
    inner: Array
    bias: Array
    outer: Array
    unexplained: float

    @classmethod
    def of(cls, data: Environments, size: int, rng: np.random.Generator) -> Self:
        most = min(MOST_ROWS, max(2000, MOST_CELLS // len(data.columns))) // (1 + len(data.names))
        rows = np.vstack([thinned(samples, max(most, 20)) for samples in data], dtype=float)
        centre, spread = rows.mean(axis=0), np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)
        standard = (rows - centre) / spread
        variances, axes = (each[..., ::-1] for each in np.linalg.eigh(standard.T @ standard / len(rows)))
        if (rank := int(np.sum(variances > 1e-13 * variances[0]))) < size:
            raise InputError(f"The data vary in {rank} dimensions only, so they cannot hold {size} latents.")
        axes = axes[:, :size] / np.sqrt(variances[:size])
        axes *= np.sign(np.sum((standard @ axes) ** 3, axis=0) + 1e-300)  # whatever the columns' order
        units = min(UNITS_PER_LATENT * size, MOST_UNITS, len(rows) // 10)
        inner, bias = rng.normal(size=(size, units)) * 0.6 / np.sqrt(size), 0.7 * rng.normal(size=units)
        points = standard @ axes
        features = np.column_stack([points, np.tanh(points @ inner + bias), np.ones(len(rows))])
        gram = features.T @ features
        outer = np.linalg.solve(gram + 1e-9 * len(rows) * np.eye(len(gram)), features.T @ standard)
        unexplained = float(np.linalg.norm(standard - features @ outer) / np.linalg.norm(standard))
        outer *= np.where(np.isfinite(spread), spread, 0)
        return cls(centre, axes / spread[:, None], inner, bias, outer, unexplained)

    def __call__(self, samples: Array) -> Array:
        return samples @ self.projection - self.centre @ self.projection

    def tangents(self, samples: Array) -> Array:
        """∂x/∂y at each sample: (N, n, d)."""
        slopes = 1 - np.tanh(self(samples) @ self.inner + self.bias) ** 2
        size = len(self.inner)
        return self.outer[:size] + (slopes[:, None] * self.inner) @ self.outer[size:-1]

    @property
    def faults(self) -> tuple[str, ...]:
        return (
            f"{len(self.inner)} coordinates leave {self.unexplained:.0%} of the data's spread unexplained. "
            "There are more latents than pairs of environments, the measurements are noisy, or the surface "
            "that holds the data folds over itself.",
        ) * (self.unexplained > FOLDED)
