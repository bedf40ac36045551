"""What a fit of one model to all environments starts from, and what it tells the steps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crl_core.arrays import Array, Indices, Mask
from crl_core.graphs import causal_order


@dataclass(frozen=True, eq=False)
class Flag:
    """A causal order, as a fit starts from it."""

    basis: Array  # orthonormal: its first k rows span the first k latents
    targets: Indices  # for each interventional environment, its place in the order or -1

    @classmethod
    def of(cls, encoder: Array, adjacency: Mask, targets: Indices) -> Self:
        order = causal_order(adjacency)
        return cls(np.linalg.qr(encoder[order].T)[0].T, np.where(targets < 0, -1, np.argsort(order)[targets]))


@dataclass(frozen=True, eq=False)
class Fit:
    """Latents are in a causal order, and those that no environment changes come last."""

    encoder: Array
    targets: Indices
    adjacency: Mask
    p_values: Array
    hard: bool  # the interventions were fitted as hard
    not_hard: Mask  # latents that depend on their parents in their own environment, against the declaration
    misfit: Mask  # [environment, latent], the observational one first: the residuals contradict the model
    doubtful: Mask  # edges that fit almost as well backwards, and absent ones that no test could have seen
