"""Steps 2 to 5 for scores that come from a fitted model.

Such scores hold the model's own structure, so reading it off them again would test nothing. The fit's
tests decide the graph, and the scores' ranks decide how much of it can be claimed.
"""

import numpy as np

from crl_core.encoders import unit_rows, unmix
from crl_core.fitting.result import Fit
from crl_core.graphs import closure, families, surrounding
from crl_core.recovery.order import Order
from crl_core.recovery.sparsest import Sparsest, latent_spans
from crl_core.recovery.structure import Structure
from crl_core.scores.differences import ScoreDifferences
from crl_core.significance import path_p_values

MEASURABLE = 0.7
FITTED_METHOD = (
    "Tests on one model fitted to all environments: a score test for each edge that is weak or absent, "
    "and the fit's reliance on each strong one."
)


def fitted_structure(scores: ScoreDifferences, fit: Fit) -> Structure:
    size, encoder = len(fit.encoder), unit_rows(fit.encoder)
    order = Order(np.linalg.qr(encoder.T)[0].T, fit.targets, np.zeros(len(fit.targets), dtype=bool))
    ranks = [len(basis) for basis in latent_spans(scores, order).bases]
    # A mechanism that sees its parents through one sum gives rank two. With many parents, the last few
    # directions of any other are too faint to measure.
    needed = families(fit.adjacency).sum(axis=0)
    complete = bool(np.all(ranks >= np.minimum(needed, np.maximum(3, needed * MEASURABLE))))
    graph = fit.adjacency if complete else closure(fit.adjacency)
    # As with exact scores, step 4 takes the member of its free set that is uncorrelated with the rest.
    mixed = unmix(encoder, np.tile(np.eye(size), (size, 1, 1)), [encoder[s] for s in surrounding(graph).T])
    sparsest = Sparsest(mixed, graph, complete)
    if fit.hard:
        return Structure(
            order, sparsest, encoder, fit.adjacency, fit.p_values, FITTED_METHOD, True, fit.not_hard
        )
    by_path = path_p_values(np.where(fit.adjacency, fit.p_values, 1))
    p_values = fit.p_values if complete else np.where(graph, by_path, fit.p_values)
    return Structure(order, sparsest, mixed, graph, p_values, FITTED_METHOD, False, fit.not_hard)
