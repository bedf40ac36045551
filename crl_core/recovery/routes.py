"""Which computation of steps 2 to 5 suits the scores, and what a trained link hands on to it."""

from dataclasses import replace

import numpy as np

from crl_core.arrays import Indices
from crl_core.encoders import unit_rows
from crl_core.fitting.result import Flag
from crl_core.frame import Frame
from crl_core.general.records import Pairing, Straightened
from crl_core.recovery.fitted import fitted_structure
from crl_core.recovery.noisy import noisy_structure
from crl_core.recovery.order import Order
from crl_core.recovery.structure import Structure, find_structure
from crl_core.scores.differences import ScoreDifferences
from crl_core.scores.sources import Problem

EXTRA_PRECISION = 2.5


def _targets(pairing: Pairing) -> Indices:
    return np.argsort(np.ravel(pairing.pairs)) // 2


def after_training(problem: Problem, straight: Straightened, frame: Frame) -> Problem:
    """Start from the order that training found, with no more evidence than the link's error allows."""
    # A fit can weigh its rows, so it gets more of them than a test does, and each counts for less.
    few, more = (problem.data.as_precise_as(straight.error / factor) for factor in (1, EXTRA_PRECISION))
    problem = replace(problem, data=replace(more, worth=few.counts.sum() / more.counts.sum()))
    if straight.pairing is None or straight.places is None:
        return problem
    earlier = straight.places[:, None] < straight.places
    return replace(problem, start=Flag.of(frame.basis.T, earlier, _targets(straight.pairing)))


def choose_structure(
    differences: ScoreDifferences, problem: Problem, frame: Frame, aligned: Pairing | None
) -> Structure:
    """With `aligned`, the link's coordinates are those pairs' latents in a causal order already."""
    if differences.fit:
        return fitted_structure(differences, differences.fit)
    if differences.exact:
        return find_structure(differences, problem.data, problem.hard)
    if aligned is None:
        return noisy_structure(differences, problem.data, problem.hard)
    encoder, targets = unit_rows(frame.basis.T), _targets(aligned)  # noise must not remix them
    order = Order(np.linalg.qr(encoder.T)[0].T, targets, np.zeros(len(targets), dtype=bool))
    return replace(noisy_structure(differences, problem.data, problem.hard, order), encoder=encoder)
