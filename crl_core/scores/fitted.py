"""Score differences of one model fitted to all environments, each of which replaces one mechanism."""

import numpy as np

from crl_core.arrays import Array
from crl_core.environments import thinned
from crl_core.fitting.fit import fit_model
from crl_core.fitting.model import Model, input_rows
from crl_core.fitting.result import Fit
from crl_core.scores.differences import ScoreDifferences, moment_factors, probe_count, sketched
from crl_core.scores.sources import Problem, Source
from crl_core.whitened import Whitened

RANK_MARGIN = 1.5


def probe_points(data: Whitened) -> Array:
    return thinned(data.samples[0], probe_count(data.size)).astype(float)


def model_differences(model: Model, points: Array, environments: int) -> Array:
    """sᵐ − s at whitened points. Every mechanism but the target's cancels (Lemma 4)."""
    latents = np.vstack([np.ones(len(points)), model.encoder @ points.T], dtype=np.float32)
    values = np.zeros((environments, *points.shape))
    for index, node in enumerate(model.nodes):
        passes = [
            node.at(r, latents[input_rows(node.parents)], latents[1 + index]) for r in range(len(node.outer))
        ]
        usual, *altered = (each.score(each.pulls()) for each in passes)
        for environment, score in zip(node.environments, altered, strict=True):
            values[environment - 1] = (score - usual).T @ model.encoder[[*node.parents, index]]
    return values


def with_fit(values: Array, cuts: Array, fit: Fit, source: str, reason: str) -> ScoreDifferences:
    factors = moment_factors(values)
    spectra = np.linalg.svd(factors, compute_uv=False)
    return ScoreDifferences(
        source, reason, factors, spectra, cuts, exact=False, fit=fit, sketches=sketched(values)
    )


class Fitted(Source):
    kind = "fitted"
    label = "Fitted model"
    summary = "One model for all environments, with small networks as mechanisms. The most accurate."

    def estimate(self, problem: Problem, reason: str = "A fitted model was asked for.") -> ScoreDifferences:
        data = problem.data
        model, fit = fit_model(data, problem.hard, False, problem.seed, problem.progress, problem.start)
        values = model_differences(model, probe_points(data), len(fit.targets))
        cuts = RANK_MARGIN * np.sqrt(1 / data.counts[0] + 1 / data.counts[1:])
        return with_fit(values, cuts, fit, self.kind, reason)
