"""Score differences in closed form, from each environment's mean and covariance."""

import numpy as np

from crl_core.arrays import Array
from crl_core.fitting.fit import fit_model
from crl_core.scores.differences import ScoreDifferences
from crl_core.scores.fitted import probe_points, with_fit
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

    def estimate(self, problem: Problem, reason: str = "Gaussian scores were asked for.") -> ScoreDifferences:
        data = problem.data
        _, fit = fit_model(data, problem.hard, True, problem.seed, problem.progress, problem.start)
        # The largest singular value that sampling error alone gives a difference of two precisions.
        precisions = 1 / np.linalg.eigvalsh(data.covariances[1:])[:, 0]
        cuts = 2.5 * np.sqrt(data.size * (1 / data.counts[0] + precisions**2 / data.counts[1:]))
        return with_fit(gaussian_differences(data, probe_points(data)), cuts, fit, self.kind, reason)
