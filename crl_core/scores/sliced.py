"""Score differences by sliced score matching, which assumes no mechanism and no graph."""

import numpy as np

from crl_core.scores.differences import ScoreDifferences, probe_count, summarise
from crl_core.scores.sources import Problem, Source


class Sliced(Source):
    kind = "sliced"
    label = "Sliced score matching"
    summary = (
        "One neural network for every environment's score. Assumes no mechanisms, and needs many samples."
    )

    def estimate(self, problem: Problem) -> ScoreDifferences:
        from crl_core.matching.training import matched_differences  # imports JAX

        data = problem.data
        points = data.encoded(0, np.eye(data.size), 4 * probe_count(data.size)).T
        values = matched_differences(data, points, problem.seed, problem.progress)
        return summarise(values, self.kind, "Sliced score matching was asked for.", estimated=True)
