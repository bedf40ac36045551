"""Write down what each step found, as the records that the app walks through."""

from dataclasses import replace

import numpy as np

from crl_core.arrays import Array, Mask
from crl_core.frame import Frame
from crl_core.graphs import families, surrounding
from crl_core.recovery.changes import change_matrix, latent_changes, permuted
from crl_core.recovery.records import (
    ChangeMatrix,
    GraphStep,
    LatentStep,
    OrderStep,
    ScoreStep,
    SparsestStep,
    Steps,
    UnmixingStep,
)
from crl_core.recovery.structure import Structure
from crl_core.recovery.unmixing import own_correlations
from crl_core.scores.differences import ScoreDifferences
from crl_core.whitened import Whitened


def _oriented(encoder: Array, data: Whitened) -> Array:
    """Signs are not identified. Positive skew fixes them in a way that no change of units affects."""
    latents = data.encoded(0, encoder)
    return encoder * np.where(np.einsum("ij,ij,ij->i", latents, latents, latents) < 0, -1, 1)[:, None]


def trace(structure: Structure, scores: ScoreDifferences, frame: Frame, data: Whitened) -> Steps:
    size, targets = frame.size, structure.order.targets
    final = _oriented(structure.encoder, data)
    mixed = structure.sparsest.encoder
    mixed = mixed * np.sign((final @ np.linalg.inv(mixed)).diagonal())[:, None]

    def changes(encoder: Array) -> ChangeMatrix:
        return latent_changes(scores.factors, scores.cuts, encoder)

    def decided(encoder: Array, adjacency: Mask) -> ChangeMatrix:
        """Where tests decide the graph, they decide the pattern too."""
        return replace(changes(encoder), pattern=families(adjacency)[:, targets] & (targets >= 0))

    def triangular(matrix: ChangeMatrix) -> ChangeMatrix:
        return permuted(
            matrix, np.arange(size), np.argsort(np.where(targets < 0, size, targets), kind="stable")
        )

    # One step along a column of X, in units of its spread, moves y by that column's row of the projection.
    column_steps = frame.projection * np.linalg.norm(frame.basis, axis=0)[:, None]
    raw = change_matrix(scores.factors, scores.cuts, column_steps.T)
    ranks = np.sum(scores.spectra > scores.cuts[:, None], axis=1)
    graph = structure.sparsest.adjacency
    sparsest = changes(mixed) if scores.exact else decided(mixed, graph)
    # Step 2 knows nothing of the order, so its rows are shown by how much they change.
    unordered = permuted(sparsest, np.argsort(sparsest.magnitude.sum(axis=1)), np.arange(len(targets)))
    covariances = data.own_moments(targets)[1]
    weights = final @ np.linalg.inv(mixed)
    return Steps(
        ScoreStep(
            scores.source,
            scores.reason,
            frame.reason,
            raw,
            scores.factors,
            scores.spectra,
            scores.cuts,
            ranks,
        ),
        SparsestStep(unordered, "SCALE-I" if structure.sparsest.complete else "LSCALE-I"),
        OrderStep(triangular(sparsest)),
        GraphStep(graph, surrounding(graph), mixed),
        UnmixingStep(
            structure.unmixed,
            np.eye(size) - weights / weights.diagonal()[:, None],
            own_correlations(mixed, covariances),
            own_correlations(final, covariances),
            triangular(decided(final, structure.adjacency) if structure.unmixed else sparsest),
        ),
        LatentStep(final),
    )
