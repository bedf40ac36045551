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
SEEN_PER_LATENT, FAINT = 3, 1e-5  # the principal directions among which coordinates are chosen
CLEARLY_LESS = 0.8


def _regress(features: Array, responses: Array) -> tuple[Array, Array]:
    gram = features.T @ features + 1e-9 * len(features) * np.eye(features.shape[1])
    weights = np.linalg.solve(gram, features.T @ responses)
    return weights, responses - features @ weights


def _straightest(white: Array, size: int) -> Array:
    """The directions that products of the coordinates predict least. Those that they predict are bends."""
    first, second = np.triu_indices(min(white.shape[1], 30))
    products = np.column_stack([white[:, first] * white[:, second], np.ones(len(white))])
    residuals = _regress(products, white)[1]
    return np.linalg.eigh(residuals.T @ residuals)[1][:, : -size - 1 : -1]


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
        seen = max(size, min(rank, SEEN_PER_LATENT * size, int(np.sum(variances > FAINT * variances[0]))))
        axes = axes[:, :seen] / np.sqrt(variances[:seen])
        axes *= np.sign(np.sum((standard @ axes) ** 3, axis=0) + 1e-300)  # whatever the columns' order
        white, units = standard @ axes, min(UNITS_PER_LATENT * size, MOST_UNITS, len(rows) // 10)
        inner, bias = rng.normal(size=(size, units)) * 0.6 / np.sqrt(size), 0.7 * rng.normal(size=units)

        def features(turn: Array) -> Array:
            return np.column_stack([white @ turn, np.tanh(white @ turn @ inner + bias), np.ones(len(rows))])

        turn = np.eye(seen, size)
        if seen > size:  # the widest directions can include a bend, and leave out a faint latent
            other = _straightest(white, size)
            losses = [np.linalg.norm(_regress(features(each), white)[1]) for each in (turn, other)]
            turn = other if losses[1] < CLEARLY_LESS * losses[0] else turn
        outer, residuals = _regress(features(turn), standard)
        outer *= np.where(np.isfinite(spread), spread, 0)
        unexplained = float(np.linalg.norm(residuals) / np.linalg.norm(standard))
        return cls(centre, axes @ turn / spread[:, None], inner, bias, outer, unexplained)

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
