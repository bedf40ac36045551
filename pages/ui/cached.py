"""Results derived from a scenario, computed once and shared between visitors. Treat them as read-only.

`SHELVES` bounds the simulations that are kept, by size. Assessments hold no simulation.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf

import streamlit as st

from crl_core.checks import observation
from crl_core.checks.assessment import assess
from crl_core.checks.outcome import confront
from crl_core.checks.records import Assessment, Check, Outcome
from crl_core.model.scenario import EXACT, Scenario
from crl_core.model.simulation import Simulation, simulate
from crl_core.plots.walk import Walk
from crl_core.runs import Run, recover_simulated
from pages.ui import jobs

CLASS = 48  # visitors, each with a scenario of their own
SHELVES = {5: CLASS, 32: 6, 128: 2, inf: 1}  # how many simulations are kept of up to so many MB
GLIMPSE_MB, GLIMPSE_SAMPLES = 32, 1000


@dataclass(frozen=True)
class _Entry:
    simulation: Simulation
    walks: dict[str, Walk] = field(default_factory=dict)  # by the scenario's `scores`


def _shelf(entries: int) -> Callable[[str, Scenario], _Entry]:
    def make(key: str, _scenario: Scenario) -> _Entry:
        return _Entry(simulate(_scenario))

    make.__qualname__ += str(entries)  # Streamlit tells caches apart by their function's name
    return st.cache_resource(max_entries=entries, show_spinner="Computing…")(make)


_shelves = {megabytes: _shelf(entries) for megabytes, entries in SHELVES.items()}


def _bytes(scenario: Scenario) -> int:
    """The size of the samples and the score factors, which is nearly all of a result."""
    latents, environments = len(scenario.nodes), 1 + sum(len(n.interventions) for n in scenario.nodes)
    samples = scenario.samples * (environments * scenario.transform.observed + latents)
    return 8 * (samples + environments * latents**2)


def _key(scenario: Scenario) -> str:
    # Dragging a node changes no number. Pages take positions from the current scenario.
    return scenario.model_dump_json(exclude={"scores": True, "nodes": {"__all__": {"position"}}})


def _entry(scenario: Scenario) -> _Entry:
    megabytes = min(each for each in SHELVES if _bytes(scenario) <= each * 2**20)
    return _shelves[megabytes](_key(scenario), scenario)


def simulation(scenario: Scenario) -> Simulation:
    """Samples alone, so that a scenario which recovery refuses can still be looked at."""
    return _entry(scenario).simulation


def glimpse(scenario: Scenario) -> Simulation:
    """Enough samples for a picture, which of a large scenario are far fewer than recovery gets."""
    if _bytes(scenario) > GLIMPSE_MB * 2**20:
        scenario = scenario.replace(samples=min(scenario.samples, GLIMPSE_SAMPLES))
    return simulation(scenario)


def walk(scenario: Scenario) -> Walk:
    """The recovery, with the run that it came from as its truth. Estimating or training is a job."""
    entry = _entry(scenario)
    if scenario.scores not in entry.walks:
        compute = partial(recover_simulated, scenario, entry.simulation)
        quick = scenario.source == EXACT and scenario.mixing != "nonlinear"
        recovery = compute() if quick else jobs.result((_key(scenario), scenario.scores), compute)
        entry.walks.setdefault(scenario.scores, Walk.of(Run.of(entry.simulation, recovery)))
    return entry.walks[scenario.scores]


@dataclass(frozen=True)
class Checked:
    """What a recovery adds to an assessment."""

    scores: Check
    outcome: Outcome
    warnings: tuple[str, ...]


@dataclass
class Assessed:
    assessment: Assessment
    checked: Checked | None = None  # until somebody asks for `checked`


@st.cache_resource(max_entries=CLASS, show_spinner="Checking…")
def _assessed(key: str, _scenario: Scenario) -> Assessed:
    return Assessed(assess(_scenario))


def assessed(scenario: Scenario) -> Assessed:
    # Positions are in the key, since a repair hands back the whole scenario.
    return _assessed(scenario.model_dump_json(), scenario)


def checked(scenario: Scenario) -> Checked:
    """Recover, as `walk` does, and set the result beside the assessment."""
    entry = assessed(scenario)
    if entry.checked is None:
        truth = walk(scenario).truth
        assert truth
        # The shared simulation may be of a scenario with other scores or positions.
        shared, recovery = truth.run.simulation, truth.run.recovery
        own = replace(shared, world=replace(shared.world, scenario=scenario))
        outcome = confront(entry.assessment.prediction, replace(truth.run, simulation=own))
        entry.checked = Checked(observation.scores(own, recovery), outcome, recovery.warnings)
    return entry.checked
