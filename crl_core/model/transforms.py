"""How the latents Z become the observations X."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from crl_core.arrays import Array
from crl_core.model.parts import Part

MAX_OBSERVED = 10_000


@dataclass(frozen=True)
class Decoder:
    """An injective map from Z to X."""

    matrix: Array  # T, (d, n): the linear stage
    decode: Callable[[Array], Array]
    encode: Callable[[Array], Array]
    push: Callable[[Array, Array], Array]
    """Latents (N, n) and their scores (M, N, n) → the scores of X (M, N, d), tangent to the data."""


class Transform(Part):
    observed: int = Field(default=8, ge=1, le=MAX_OBSERVED, title="Observed columns d")
    condition: float = Field(
        default=5.0,
        ge=1,
        le=1e16,
        title="Condition number",
        description="Largest over smallest singular value of T.",
    )
    noise: float = Field(
        default=0.0,
        ge=0,
        le=1,
        title="Measurement noise",
        description="Gaussian, relative to each column's spread. With any, scores must be estimated.",
        json_schema_extra={"step": 0.01},
    )

    def build(self, pilot: Array, rng: np.random.Generator) -> Decoder:
        """`pilot` holds samples of Z, for transforms that depend on its range."""
        raise NotImplementedError

    def _matrix(self, latents: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """T with exactly the chosen condition number, and its pseudo-inverse."""
        left = np.linalg.qr(rng.normal(size=(self.observed, latents)))[0]
        right = np.linalg.qr(rng.normal(size=(latents, latents)))[0]
        singular = np.geomspace(1, 1 / self.condition, latents)
        return left * singular @ right.T, right / singular @ left.T


class LinearTransform(Transform):
    kind: ClassVar[str] = "linear"
    label: ClassVar[str] = "Linear"
    formula: ClassVar[str] = r"X = T Z"

    def build(self, pilot: Array, rng: np.random.Generator) -> Decoder:
        matrix, inverse = self._matrix(pilot.shape[1], rng)
        return Decoder(matrix, lambda z: z @ matrix.T, lambda x: x @ inverse.T, lambda _, s: s @ inverse)
