"""Results derived from a scenario, computed once and shared between visitors. Treat them as read-only.

The caches hold at most `SMALL_ENTRIES` results of `SMALL_BYTES` each, and the one latest larger result.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from crl_core.model.scenario import Scenario
from crl_core.model.simulation import Simulation, simulate
from crl_core.plots.walk import Walk
from crl_core.runs import run

SMALL_ENTRIES = 16
SMALL_BYTES = 16 * 2**20

Result = TypeVar("Result")


@st.cache_resource(max_entries=SMALL_ENTRIES, show_spinner="Computing…")
def _small(key: tuple[str, str], _compute: Callable[[], Any]) -> Any:
    return _compute()


@st.cache_resource(max_entries=1, show_spinner="Computing…")
def _large(key: tuple[str, str], _compute: Callable[[], Any]) -> Any:
    return _compute()


def _bytes(scenario: Scenario) -> int:
    """The size of the samples and the score factors, which is nearly all of a result."""
    latents, environments = len(scenario.nodes), 1 + sum(len(n.interventions) for n in scenario.nodes)
    samples = scenario.samples * (environments * scenario.transform.observed + latents)
    return 8 * (samples + environments * latents**2)


def _cached(kind: str, scenario: Scenario, compute: Callable[[], Result]) -> Result:
    # Dragging a node changes no number. Pages take positions from the current scenario.
    key = kind, scenario.model_dump_json(exclude={"nodes": {"__all__": {"position"}}})
    return (_small if _bytes(scenario) <= SMALL_BYTES else _large)(key, compute)


def simulation(scenario: Scenario) -> Simulation:
    """Samples alone, so that a scenario which recovery refuses can still be looked at."""
    return _cached("simulation", scenario, lambda: simulate(scenario))


def walk(scenario: Scenario) -> Walk:
    """The recovery, with the run that it came from as its truth."""
    return _cached("walk", scenario, lambda: Walk.of(run(scenario)))
