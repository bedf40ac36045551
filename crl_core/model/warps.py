"""Smooth invertible maps of the latent space, and how a curved map carries scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from crl_core.arrays import Array

BLOCK_NUMBERS = 4_000_000  # of Jacobians held at once


class Curve(Protocol):
    """An increasing function of one number, whose inverse has a closed form."""

    def value(self, inner: Array) -> Array: ...
    def slope(self, inner: Array) -> Array: ...
    def inverse(self, outer: Array) -> Array: ...


@dataclass(frozen=True)
class Elbow:
    """a + c·√(a² + 1), a smooth leaky ReLU with slopes between 1 − c and 1 + c."""

    turn: float

    def value(self, inner: Array) -> Array:
        return inner + self.turn * np.hypot(inner, 1)

    def slope(self, inner: Array) -> Array:
        return 1 + self.turn * inner / np.hypot(inner, 1)

    def inverse(self, outer: Array) -> Array:
        rest = 1 - self.turn**2
        return (outer - self.turn * np.sqrt(outer**2 + rest)) / rest


@dataclass(frozen=True)
class Cubic:
    """a + c·a³."""

    weight: float

    def value(self, inner: Array) -> Array:
        return inner + self.weight * inner**3

    def slope(self, inner: Array) -> Array:
        return 1 + 3 * self.weight * inner**2

    def inverse(self, outer: Array) -> Array:
        # The hyperbolic form of the cubic's root loses no digits near zero, as Cardano's does.
        root = math.sqrt(3 * self.weight)
        return 2 / root * np.sinh(np.arcsinh(1.5 * root * outer) / 3)


@dataclass(frozen=True, eq=False)
class Layer:
    """Standardise, rotate, then bend each coordinate."""

    centre: Array
    spread: Array
    rotation: Array
    curve: Curve

    @classmethod
    def drawn(cls, pilot: Array, curve: Curve, rng: np.random.Generator) -> Self:
        rotation = np.linalg.qr(rng.normal(size=(pilot.shape[1],) * 2))[0]
        return cls(pilot.mean(axis=0), pilot.std(axis=0), rotation, curve)

    @property
    def weights(self) -> Array:
        return self.rotation / self.spread

    def inner(self, points: Array) -> Array:
        return (points - self.centre) @ self.weights.T

    def forward(self, points: Array) -> Array:
        return self.curve.value(self.inner(points))

    def backward(self, images: Array) -> Array:
        return self.curve.inverse(images) @ self.rotation * self.spread + self.centre

    def jacobian(self, points: Array) -> Array:
        return self.curve.slope(self.inner(points))[:, :, None] * self.weights


def pushed(jacobian: Callable[[Array], Array], columns: int, latents: Array, scores: Array) -> Array:
    """Score differences (M, N, n) → (J⁺)ᵀ times them (M, N, columns), with J taken at each point.

    The volume term of the change of variables is the same in every environment, so it cancels.
    """
    result = np.empty((*scores.shape[:2], columns))
    step = max(1, BLOCK_NUMBERS // (columns * latents.shape[1]))
    for start in range(0, len(latents), step):
        block = slice(start, start + step)
        tangents, triangle = np.linalg.qr(jacobian(latents[block]))
        along = np.linalg.solve(triangle.transpose(0, 2, 1), scores[:, block].transpose(1, 2, 0))
        result[:, block] = (tangents @ along).transpose(2, 0, 1)
    return result
