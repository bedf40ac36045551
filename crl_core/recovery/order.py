"""A causal order from the spans of the score differences, with no search."""

from dataclasses import dataclass

import numpy as np

from crl_core.arrays import Array, Indices, Mask
from crl_core.scores.differences import ScoreDifferences


@dataclass(frozen=True, eq=False)
class Order:
    basis: Array  # (n, n) orthonormal: its first k rows span the encoder rows of the first k latents
    targets: Indices  # (M,): the latent that each environment changes, or -1
    forced: Mask  # (M,): it was placed although it added more than one dimension

    @property
    def targeted(self) -> int:
        """How many latents have an environment. The others come last."""
        return int(self.targets.max()) + 1


def _leading_values(residuals: Array) -> tuple[Array, Array, Array]:
    """Each matrix's leading singular value and right vector, and the size of all the rest.

    Power iteration suffices, since only matrices of nearly rank one get chosen.
    """
    longest = np.einsum("mij,mij->mi", residuals, residuals).argmax(axis=1)
    vectors = residuals[np.arange(len(residuals)), longest][:, :, None]
    for _ in range(3):
        vectors = residuals.mT @ (residuals @ vectors)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    images = residuals @ vectors
    rest = np.linalg.norm(residuals - images * vectors.mT, axis=(1, 2))
    return np.linalg.norm(images, axis=(1, 2)), vectors[:, :, 0], rest


def causal_order(scores: ScoreDifferences) -> Order:
    """Place next an environment whose differences add exactly one dimension to those placed so far.

    A node's differences lie in the span of its own and its parents' encoder rows (Lemma 4), so they add
    one dimension exactly when all its parents are placed. Among such environments the strongest goes
    first, which makes the order independent of how the environments were listed.
    """
    count, size = scores.spectra.shape
    targets, forced = np.full(count, -1), np.zeros(count, dtype=bool)
    waiting = np.flatnonzero(scores.spectra[:, 0] > scores.cuts)
    basis, residuals = np.eye(size), scores.factors[waiting]
    for place in range(size):
        if len(waiting) == 0:
            break
        cuts = scores.cuts[waiting]
        leading, vectors, rest = _leading_values(residuals)
        single = rest <= cuts * np.sqrt(size - place)
        # An estimate's noise grows roughly as the root of its size.
        clarity = (leading if scores.exact else np.sqrt(leading)) / (rest + 1e-300)
        chosen = np.argmax(leading * single if scores.exact and single.any() else clarity)
        forced[waiting[chosen]] = not single[chosen]
        rotation = np.linalg.svd(residuals[chosen] if not single[chosen] else vectors[[chosen]])[2]
        basis[place:] = rotation @ basis[place:]
        residuals = residuals @ rotation[1:].T
        # An environment that adds nothing more shares the latest latent as its target.
        done = np.linalg.norm(residuals, axis=(1, 2)) <= cuts * np.sqrt(size - place - 1)
        if not scores.exact:  # noise can hide what an environment adds: keep enough for the latents left
            done &= (~done).sum() >= size - place - 1
        done[chosen] = True
        targets[waiting[done]] = place
        waiting, residuals = waiting[~done], residuals[~done]
    return Order(basis, targets, forced)
