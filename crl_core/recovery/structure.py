"""Steps 2 to 5 in sequence: from score differences to a graph and an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crl_core.arrays import Array, Indices, Mask
from crl_core.graphs import closure, reduction, surrounding
from crl_core.recovery.diagnostics import dependence_on_parents
from crl_core.recovery.order import Order, causal_order
from crl_core.recovery.sparsest import Sparsest, ancestral_encoder, latent_spans, sparsest_encoder
from crl_core.recovery.unmixing import edge_p_values, leftover_correlation, own_covariances, unmix
from crl_core.scores.differences import ScoreDifferences
from crl_core.significance import ALARM_LEVEL, edge_level

EXACT_METHOD = "Read off the exact change matrix, whose entries are either zero to rounding or not."
REGRESSION_METHOD = "A χ² test of each entry of the change matrix against the sampling error of step 5."


@dataclass(frozen=True, eq=False)
class Structure:
    """Encoders are in whitened coordinates, with latents in a causal order."""

    order: Order
    sparsest: Sparsest  # as of step 4
    encoder: Array
    adjacency: Mask
    p_values: Array
    method: str
    unmixed: bool
    not_hard: Mask  # latents that still depend on their parents in their own environment


def own_samples(samples: Sequence[Array], targets: Indices, size: int) -> list[Array]:
    """Each latent's own environments, centred one by one and stacked."""
    centred = [rows - rows.mean(axis=0) for rows in samples[1:]]
    return [
        np.vstack([np.empty((0, size)), *(centred[m] for m in np.flatnonzero(targets == node))])
        for node in range(size)
    ]


def find_structure(scores: ScoreDifferences, samples: Sequence[Array], hard: bool) -> Structure:
    order = causal_order(scores)
    size = len(order.basis)
    spans = latent_spans(scores, order)

    def whitened(found: Sparsest) -> Sparsest:
        return replace(found, encoder=found.encoder @ order.basis)

    sparsest = whitened(sparsest_encoder(spans))
    graph, nobody = sparsest.adjacency, np.zeros(size, dtype=bool)
    soft = Structure(order, sparsest, sparsest.encoder, graph, 1.0 - graph, EXACT_METHOD, False, nobody)
    if not hard:
        return soft
    own = own_samples(samples, order.targets, size)
    covariances = own_covariances(own)
    ancestors = closure(graph)
    thorough = unmix(sparsest.encoder, covariances, ancestors)
    not_hard = dependence_on_parents(thorough, own, graph) < ALARM_LEVEL / size
    if not_hard.any():
        return replace(soft, not_hard=not_hard)
    if sparsest.complete:
        encoder = unmix(sparsest.encoder, covariances, surrounding(graph))
        # A linear model can pose as a sparser one that meets Assumption 3. Its latents then stay correlated.
        if leftover_correlation(encoder, own, ancestors).min() > ALARM_LEVEL / size:
            return replace(soft, encoder=encoder, unmixed=True)
        sparsest = whitened(ancestral_encoder(spans))
    p_values = edge_p_values(
        spans, thorough @ order.basis.T, covariances, [len(rows) for rows in own], ancestors
    )
    p_values[reduction(ancestors)] = 0  # the exact ancestors already require these edges
    return Structure(
        order, sparsest, thorough, p_values < edge_level(size), p_values, REGRESSION_METHOD, True, nobody
    )
