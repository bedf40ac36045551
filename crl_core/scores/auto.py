"""The default source, which chooses from the data."""

from crl_core.fitting.screening import gaussian_p_value
from crl_core.scores.differences import ScoreDifferences
from crl_core.scores.fitted import Fitted
from crl_core.scores.gaussian import Gaussian
from crl_core.scores.sources import Problem, Source

GAUSSIAN_LEVEL = 0.01  # a wrong rejection costs time only


class Auto(Source):
    kind = "auto"
    label = "Automatic"
    summary = "Gaussian scores if the data are Gaussian, and a fitted model if not."

    def estimate(self, problem: Problem) -> ScoreDifferences:
        p_value = gaussian_p_value(problem.data)
        shown = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
        if p_value < GAUSSIAN_LEVEL:
            reason = f"A fitted model was chosen: skewness or kurtosis rules out Gaussian data ({shown})."
            return Fitted().estimate(problem, reason)
        reason = f"Gaussian scores were chosen: skewness and kurtosis agree with Gaussian data ({shown})."
        return Gaussian().estimate(problem, reason)
