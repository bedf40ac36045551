"""Score differences in closed form, from each environment's mean and covariance."""

import numpy as np

from crl_core.arrays import Array
from crl_core.scores.differences import ScoreDifferences, summarise
from crl_core.scores.sources import Problem, Source
from crl_core.whitened import Whitened


def gaussian_differences(data: Whitened, points: Array) -> Array:
    """A Gaussian's score is Σ⁻¹(μ − y). The mean stays in, or a shift would be invisible."""
    scores = (data.means[:, None] - points) @ np.linalg.inv(data.covariances)
    return scores[1:] - scores[0]


class Gaussian(Source):
    kind = "gaussian"
    label = "Gaussian"
    summary = "From means and covariances, in closed form. Right for linear mechanisms."

    def estimate(self, problem: Problem) -> ScoreDifferences:
        values = gaussian_differences(problem.data, problem.data.samples[0][:500])
        return summarise(values, self.kind, "Gaussian scores were asked for.")
