"""A scenario from end to end: simulate it, recover it without the truth, and compare."""

from dataclasses import dataclass

from crl_core.metrics import Comparison, compare
from crl_core.model.scenario import Scenario
from crl_core.model.simulation import Simulation, simulate
from crl_core.recovery.pipeline import recover
from crl_core.recovery.result import Recovery


@dataclass(frozen=True, eq=False)
class Run:
    simulation: Simulation
    recovery: Recovery
    comparison: Comparison


def run(scenario: Scenario) -> Run:
    simulation = simulate(scenario)
    recovery = recover(
        simulation.observational,
        simulation.interventional,
        intervention=scenario.intervention,
        scores=simulation.world.score_differences,
    )
    return Run(simulation, recovery, compare(recovery, simulation))
