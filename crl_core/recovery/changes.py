"""Change matrices: which coordinates of the score each environment changes (Eq. 32)."""

import numpy as np

from crl_core.arrays import Array, Indices
from crl_core.encoders import unit_rows
from crl_core.recovery.records import ChangeMatrix, Steps


def change_matrix(factors: Array, cuts: Array, decoder: Array) -> ChangeMatrix:
    """Δ for coordinates that move the whitened data along the decoder's columns (Lemma 5)."""
    magnitude = np.linalg.norm(factors @ decoder, axis=1).T
    pattern = magnitude > np.outer(np.linalg.norm(decoder, axis=0), cuts)
    return ChangeMatrix(magnitude, pattern, np.arange(len(magnitude)), np.arange(len(factors)))


def latent_changes(factors: Array, cuts: Array, encoder: Array) -> ChangeMatrix:
    return change_matrix(factors, cuts, np.linalg.inv(unit_rows(encoder)))


def permuted(changes: ChangeMatrix, rows: Indices, columns: Indices) -> ChangeMatrix:
    grid = np.ix_(rows, columns)
    return ChangeMatrix(
        changes.magnitude[grid], changes.pattern[grid], changes.rows[rows], changes.columns[columns]
    )


def remix(steps: Steps, mixing: Array) -> ChangeMatrix:
    """The triangular change matrix after Ẑ → mixing · Ẑ, starting from step 4's encoder (Lemmas 11, 12)."""
    changes = latent_changes(steps.scores.factors, steps.scores.cuts, mixing @ steps.graph.encoder)
    return permuted(changes, steps.order.changes.rows, steps.order.changes.columns)
