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
            return Fitted().estimate(
                problem,
                f"A fitted model was chosen, because skewness or kurtosis shows that the data are not Gaussian ({shown}).",
            )
        return Gaussian().estimate(
            problem,
            f"Gaussian scores were chosen, because skewness and kurtosis agree with Gaussian data ({shown}).",
        )
