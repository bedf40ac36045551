"""A real run, set beside what was predicted for it."""

import numpy as np

from crl_core.arrays import Array
from crl_core.checks.records import Outcome, Prediction
from crl_core.errors import listed
from crl_core.metrics import mixing_matrix
from crl_core.model.scenario import EXACT
from crl_core.runs import Run

ROUNDING_LEAK = 1e-8
SAMPLING_LEAK = 50  # times latents / samples: step 5's regressions are no more exact than that
TRAINED_LEAK = 0.05  # a rank correlation of 0.975


def _leaks(prediction: Prediction, run: Run) -> Array:
    if run.recovery.mixing == "nonlinear":
        return 1 - run.comparison.rank_correlations**2
    truth = run.simulation.latents - run.simulation.latents.mean(axis=0)
    estimates = run.recovery.transform(run.simulation.observational)
    size = truth.shape[1]
    # A triangular factor has the same regressions as the samples, in far fewer rows.
    columns = np.asarray(np.linalg.qr(np.column_stack([truth, estimates - estimates.mean(axis=0)]), mode="r"))
    leaks = np.ones(size)
    for node, match in enumerate(run.comparison.matching):
        if match >= 0:
            allowed, estimate = columns[:, :size][:, prediction.mixing[node]], columns[:, size + match]
            rest = estimate - allowed @ np.linalg.lstsq(allowed, estimate)[0]
            leaks[node] = rest @ rest / (estimate @ estimate)
    return leaks


def confront(prediction: Prediction, run: Run) -> Outcome:
    recovery, graph, scenario = run.recovery, run.comparison.adjacency, run.simulation.world.scenario
    leaks = _leaks(prediction, run)
    sampled = recovery.steps.unmixing.applied or scenario.source != EXACT or scenario.score_noise > 0
    tolerance = min(0.2, SAMPLING_LEAK * len(leaks) / scenario.samples) if sampled else ROUNDING_LEAK
    if recovery.mixing == "nonlinear":
        tolerance = max(tolerance, TRAINED_LEAK)
    same_claim = recovery.identified == prediction.identified
    same_graph = prediction.adjacency is None or np.array_equal(graph, prediction.adjacency)
    same_mixing = prediction.adjacency is None or bool(leaks.max() <= tolerance)
    parts = {"claim": same_claim, "graph": same_graph, "mixing": same_mixing}
    if differing := [part for part, same in parts.items() if not same]:
        sentence = f"Recovery differs from the prediction in its {listed(differing)}."
    elif prediction.adjacency is None:
        sentence = "As predicted, recovery claims nothing."
    elif prediction.rival:
        sentence = "As predicted, recovery found the rival model, not the true one."
    else:
        sentence = "The claim, the graph and the mixing are as predicted."
    mixing = mixing_matrix(recovery, run.simulation, run.comparison.matching)
    return Outcome(
        prediction, recovery.identified, graph, mixing, leaks, same_claim, same_graph, same_mixing, sentence
    )
