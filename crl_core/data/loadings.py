"""How the recovered latents relate to the user's columns: to the measurements, and to any truth."""

from dataclasses import dataclass

import numpy as np

from crl_core.arrays import Array, Indices
from crl_core.data.records import Dataset
from crl_core.environments import thinned
from crl_core.errors import InputError
from crl_core.metrics import best_matching, correlation_table, rank_correlation_table
from crl_core.recovery.result import Recovery

MOST_CELLS = 4_000_000  # loadings are regressed on about this many numbers


@dataclass(frozen=True, eq=False)
class Loadings:
    """[k, c]: how far column c moves when latent k alone rises by one, both in the control's spreads."""

    latents: tuple[str, ...]
    columns: tuple[str, ...]
    values: Array
    linear: bool = True  # otherwise they are the best straight summary of a curved transform

    @property
    def caveat(self) -> str:
        return "The transform may be curved, so these are its best straight summary." * (not self.linear)


@dataclass(frozen=True, eq=False)
class TruthScore:
    """Against the columns that were named as true latents, in the control. Recovery never sees them."""

    columns: tuple[str, ...]
    matching: Indices  # the recovered latent that stands for each; -1 if there are too few
    correlations: Array  # absolute; 0 without a match
    rank_correlations: Array

    @property
    def mcc(self) -> float:
        return float(self.correlations.mean())

    @property
    def rank_correlation(self) -> float:
        return float(self.rank_correlations.mean())


def find_loadings(dataset: Dataset, recovery: Recovery) -> Loadings:
    """By regression, so that under a nonlinear transform they are its best linear summary."""
    rows = thinned(dataset.observational.to_numpy(), max(2000, MOST_CELLS // len(dataset.columns)))
    latents = recovery.transform(rows)
    inverse = np.linalg.pinv((latents - latents.mean(axis=0)) / latents.std(axis=0))
    centred = rows - rows.mean(axis=0, dtype=float)
    spread = centred.std(axis=0)
    values = np.divide(inverse @ centred, spread, out=np.zeros((len(inverse), len(spread))), where=spread > 0)
    return Loadings(recovery.names, dataset.columns, values, recovery.mixing == "linear")


def usable_truth(dataset: Dataset) -> Indices:
    """The control's rows that have every true latent."""
    truth = dataset.truth[dataset.observational_name]
    rows = np.flatnonzero(np.isfinite(truth).all(axis=1))
    if len(rows) < 3 or not np.ptp(truth[rows], axis=0).all():
        raise InputError(
            "Every truth column must hold numbers that vary in the observational environment. Name others."
        )
    return rows


def score_truth(dataset: Dataset, recovery: Recovery, rows: Indices) -> TruthScore:
    truth = dataset.truth[dataset.observational_name][rows]
    latents = recovery.transform(dataset.observational)[rows]
    straight, ranked = correlation_table(truth, latents), rank_correlation_table(truth, latents)
    matching = best_matching(ranked if recovery.mixing == "nonlinear" else straight)
    cells, matched = (np.arange(len(matching)), matching), matching >= 0
    return TruthScore(dataset.truth_columns, matching, straight[cells] * matched, ranked[cells] * matched)
