"""Steps 2 to 5 in sequence: from score differences to a graph and an encoder."""

from dataclasses import dataclass, replace

import numpy as np

from crl_core.arrays import Array, Mask
from crl_core.encoders import unmix
from crl_core.graphs import closure, reduction, surrounding
from crl_core.hardness import dependence_on_parents
from crl_core.recovery.changes import latent_changes
from crl_core.recovery.order import Order, causal_order
from crl_core.recovery.pairing import rows_from_pairs
from crl_core.recovery.sparsest import (
    Sparsest,
    ancestral_encoder,
    latent_spans,
    parent_directions,
    sparsest_encoder,
)
from crl_core.recovery.unmixing import edge_p_values, leftover_correlation
from crl_core.scores.differences import ScoreDifferences
from crl_core.significance import ALARM_LEVEL, HARDNESS_LEVEL, edge_level
from crl_core.whitened import Whitened

EXACT_METHOD = "Read off the exact change matrix, whose entries are either zero to rounding or not."
PAIRED_METHOD = f"The difference within each pair gave an encoder row, with no regression. {EXACT_METHOD}"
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
    faults: tuple[str, ...] = ()  # sentences: why the estimates support no claim


def _paired_structure(scores: ScoreDifferences, order: Order) -> Structure | None:
    """Two hard interventions on a latent differ along its encoder row alone, whatever its mechanism."""
    encoder = rows_from_pairs(scores, order.targets)
    if encoder is None or order.forced.any():
        return None
    changes = latent_changes(scores.factors, scores.cuts, encoder).pattern
    family = changes @ (order.targets[:, None] == np.arange(len(encoder)))
    if np.tril(family, -1).any():
        return None
    graph, nobody = np.triu(family, 1), np.zeros(len(encoder), dtype=bool)
    sparsest = Sparsest(encoder, graph, complete=True)
    return Structure(order, sparsest, encoder, graph, 1.0 - graph, PAIRED_METHOD, True, nobody)


def find_structure(scores: ScoreDifferences, data: Whitened, hard: bool) -> Structure:
    order = causal_order(scores)
    spans = latent_spans(scores, order)
    sparsest = sparsest_encoder(spans)
    graph, nobody = sparsest.adjacency, np.zeros(data.size, dtype=bool)
    soft = Structure(order, sparsest, sparsest.encoder, graph, 1.0 - graph, EXACT_METHOD, False, nobody)
    if not hard:
        return soft
    if paired := _paired_structure(scores, order):
        return paired
    counts, covariances = data.own_moments(order.targets)
    ancestors, level = closure(graph), ALARM_LEVEL / data.size
    # Under a hard intervention Vᵢ holds the true row, so only the rest of Vᵢ can be mixed in.
    freedom = parent_directions(spans)
    thorough = unmix(sparsest.encoder, covariances, freedom)
    if np.sum(order.targets >= 0) > order.targeted:
        # Pooled evenly, a noisy environment's error would look like a dependence in a quiet one.
        counts, covariances = data.own_moments(order.targets, thorough)
        thorough = unmix(sparsest.encoder, covariances, freedom)
    not_hard = dependence_on_parents(thorough, data, order.targets, graph) < HARDNESS_LEVEL / data.size
    if not_hard.any():
        return replace(soft, not_hard=not_hard)
    if sparsest.complete:
        encoder = unmix(sparsest.encoder, covariances, [sparsest.encoder[s] for s in surrounding(graph).T])
        # A linear model can pose as a sparser one that meets Assumption 3. Its latents then stay correlated.
        if leftover_correlation(encoder, covariances, counts, ancestors).min() > level:
            return replace(soft, encoder=encoder, unmixed=True)
        sparsest = ancestral_encoder(spans)
    bases = [basis @ order.basis for basis in spans.bases]
    p_values = edge_p_values(bases, thorough, covariances, counts, freedom, ancestors)
    p_values[reduction(ancestors)] = 0  # the exact ancestors already require these edges
    graph = p_values < edge_level(data.size)
    return Structure(order, sparsest, thorough, graph, p_values, REGRESSION_METHOD, True, nobody)
