"""What straightening a nonlinear transform leaves behind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from crl_core.arrays import Array, Indices

Mixing = Literal["linear", "tanh", "nonlinear"]
Objective = Literal["fast", "poster"]
Pairs = tuple[tuple[int, int], ...]
Link = Callable[[Array], Array]
"""Samples of X (N, d) → coordinates (N, k) that are a linear mixture of the latents."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """Which two environments change each latent."""

    pairs: Pairs
    given: bool  # by the caller, and checked; otherwise found
    spills: Array  # (M, M): the share of two environments' difference that one latent cannot explain
    method: str  # a sentence


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The encoder at one moment of its training. Its latent k is that of pair k."""

    steps: int
    stage: str
    link: Link
    changes: Array  # [j, k]: how much the score's coordinate j differs within pair k; columns have length 1


@dataclass(frozen=True, eq=False)
class Training:
    objective: Literal["likelihood", "directions", "poster"]
    snapshots: tuple[Snapshot, ...]  # from the start to the end
    independent: bool  # the scores behind `changes` were not derived from the final encoder


@dataclass(frozen=True, eq=False)
class Straightened:
    """A link, with what the linear steps need to know of it."""

    link: Link
    reason: str  # a sentence: how the link was found
    pull_back: Callable[[Array, Array], Array] | None = None
    """Points of X (N, d) and supplied differences there (M, N, d) → those of the link's coordinates."""
    probes: Array | None = None  # the observational samples at which supplied scores can be trusted
    pairing: Pairing | None = None
    training: Training | None = None
    places: Indices | None = None  # in a causal order, where the link's coordinate k is pair k's latent
    error: float = 0.0  # roughly the share of a coordinate's spread that the link gets wrong
    faults: tuple[str, ...] = ()  # sentences: why no claim can rest on it
