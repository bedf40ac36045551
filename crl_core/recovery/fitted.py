"""Steps 2 to 5 for scores that come from a fitted model.

Such scores hold the model's own structure, so reading it off them again would test nothing. The fit's
tests decide the graph, and the scores' ranks decide how much of it can be claimed.
"""

import numpy as np

from crl_core.arrays import Array
from crl_core.fitting.result import Fit
from crl_core.graphs import closure, families, surrounding
from crl_core.recovery.changes import unit_rows
from crl_core.recovery.order import Order
from crl_core.recovery.sparsest import Sparsest, latent_spans
from crl_core.recovery.structure import Structure
from crl_core.recovery.unmixing import unmix
from crl_core.scores.differences import ScoreDifferences

FITTED_METHOD = (
    "Tests on one model fitted to all environments: a score test for each edge that is weak or absent, "
    "and the fit's reliance on each strong one."
)


def _path_p_values(fit: Fit) -> Array:
    """An ancestor is as certain as the weakest edge on its best path."""
    weakest = np.where(fit.adjacency, fit.p_values, np.inf)
    for node in range(len(weakest)):
        weakest = np.minimum(weakest, np.maximum.outer(weakest[:, node], weakest[node]))
    return np.where(np.isfinite(weakest), weakest, fit.p_values)


def fitted_structure(scores: ScoreDifferences, fit: Fit) -> Structure:
    size, encoder = len(fit.encoder), unit_rows(fit.encoder)
    order = Order(np.linalg.qr(encoder.T)[0].T, fit.targets, np.zeros(len(fit.targets), dtype=bool))
    ranks = [len(basis) for basis in latent_spans(scores, order).bases]
    complete = bool(np.all(ranks >= families(fit.adjacency).sum(axis=0)))
    graph = fit.adjacency if complete else closure(fit.adjacency)
    # As with exact scores, step 4 takes the member of its free set that is uncorrelated with the rest.
    mixed = unmix(encoder, np.tile(np.eye(size), (size, 1, 1)), [encoder[s] for s in surrounding(graph).T])
    sparsest = Sparsest(mixed, graph, complete)
    if fit.hard:
        return Structure(
            order, sparsest, encoder, fit.adjacency, fit.p_values, FITTED_METHOD, True, fit.not_hard
        )
    p_values = fit.p_values if complete else _path_p_values(fit)
    return Structure(order, sparsest, mixed, graph, p_values, FITTED_METHOD, False, fit.not_hard)
