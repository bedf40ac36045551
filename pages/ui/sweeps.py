"""One visitor's sweeps: the plan that she edits, the outcomes so far, and the job that adds to them."""

import re
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from threading import Event, Semaphore
from time import monotonic
from typing import Self

import streamlit as st

from crl_core.errors import InputError
from crl_core.experiments import TITLES, Outcome, Sweep, choices, presets, run_sweep
from crl_core.experiments.trials import run_trial
from crl_core.model.scenario import Scenario
from crl_core.progress import Progress
from pages.ui import jobs

OWN = "scenario"  # a start that is no preset
OPENING, OPENING_REPEATS = "score-noise", 4
MOST_RUNS = 5000
MOST_KEPT = 20  # sweeps for each visitor
MOST_AT_ONCE = 4  # sweeps on the whole server, since each has processes of its own
TURN = 10  # seconds, after which a sweep gives way to one that waits

Entry = str | tuple[str, ...]
"""An axis's values: numbers as they were typed, or choices."""

_places = Semaphore(MOST_AT_ONCE)
_crowded = Event()  # a sweep has found no place


def _numbers(name: str, text: str) -> list[float]:
    words = re.findall(r"[^\s,;]+", text.replace("−", "-"))
    mixed = re.search(r"\d,\d", text) and re.search(r"[\s;]", text.strip())
    if mixed or re.search(r",0\d", text):
        raise InputError(f"{TITLES[name]}: a comma within a number is ambiguous. Write 0.5, 1000 and so on.")
    try:
        return [float(word) for word in words]
    except ValueError:
        raise InputError(f"{TITLES[name]} takes numbers with commas between, not {text[:60]!r}.") from None


@dataclass(frozen=True)
class Plan:
    """What the controls say, which need not be a valid sweep."""

    start: str
    axes: tuple[tuple[str, Entry], ...]
    repeats: int
    scenario: Scenario | None = None  # a copy, since opening a run changes the current one

    @classmethod
    def of_preset(cls, name: str) -> Self:
        sweep = presets()[name].sweep
        axes = [
            (axis.name, ", ".join(map(str, axis.values)) if axis.numeric else tuple(map(str, axis.values)))
            for axis in sweep.axes
        ]
        return cls(name, tuple(axes), sweep.repeats)

    @cached_property
    def sweep(self) -> Sweep:
        axes = {name: entry if choices(name) else _numbers(name, str(entry)) for name, entry in self.axes}
        if empty := [TITLES[name] for name, values in axes.items() if not values]:
            raise InputError(f"{empty[0]} needs at least one value.")
        if self.scenario:
            start = {"scenario": self.scenario, "seed": self.scenario.seed}
        else:
            start = dict(presets()[self.start].sweep)
        sweep = Sweep.checked(start | {"axes": axes, "repeats": self.repeats})
        if sweep.size > MOST_RUNS:
            raise InputError(
                f"These are {sweep.size:,} runs, and the page takes {MOST_RUNS:,}. "
                "Use fewer values or repeats, or the command crl sweep."
            )
        return sweep


@dataclass(eq=False)
class Bench:
    plan: Plan
    running: Sweep | None = None
    waiting: bool = False  # for a place
    plans: dict[str, Plan] = field(default_factory=dict)  # as she left each start
    kept: dict[str, dict[int, Outcome]] = field(default_factory=dict)  # by fingerprint, the latest run last

    def outcomes(self, sweep: Sweep) -> list[Outcome]:
        finished = self.kept.get(sweep.fingerprint, {}).copy()  # the job adds to it meanwhile
        return [finished[number] for number in range(sweep.size) if number in finished]

    def adopt(self, plan: Plan) -> None:
        self.stop()
        self.plans[self.plan.start], self.plan = self.plan, plan

    def change(self, **changes: object) -> None:
        self.adopt(replace(self.plan, **changes))  # type: ignore[arg-type]

    def run(self, sweep: Sweep) -> None:
        jobs.forget()
        self.running, self.waiting = sweep, False
        self.kept[sweep.fingerprint] = self.kept.pop(sweep.fingerprint, {})
        if len(self.kept) > MOST_KEPT:
            del self.kept[next(iter(self.kept))]

    def stop(self) -> None:
        if self.running:
            self.running = None
            jobs.forget()

    def advance(self) -> None:
        """Keep the sweep going, also after it gave way or another page used the visitor's one job."""
        if (sweep := self.running) is None:
            return
        try:
            jobs.result(sweep, partial(self._extend, sweep, self.kept[sweep.fingerprint]), lasting=True)
        except jobs.Unfinished:
            return
        except Exception:
            self.stop()
            raise
        jobs.forget()
        self.waiting = len(self.outcomes(sweep)) < sweep.size
        self.running = sweep if self.waiting else None

    def _extend(self, sweep: Sweep, finished: dict[int, Outcome], progress: Progress) -> None:
        """Without a place this ends at once, since a job that waited would use up other jobs' turns."""

        def stop() -> bool:
            progress(0, "Running")  # a job that was stopped ends here
            return False

        if not _places.acquire(blocking=False):
            _crowded.set()
            return
        self.waiting, began = False, monotonic()
        try:
            with closing(run_sweep(sweep, list(finished.values()), jobs.AT_ONCE, stop=stop)) as outcomes:
                for outcome in outcomes:
                    finished[outcome.number] = outcome
                    if _crowded.is_set() and monotonic() - began > TURN:
                        _crowded.clear()
                        return
        finally:
            _places.release()


@st.cache_resource(show_spinner="Running a first sweep…")
def _opening() -> tuple[Plan, dict[int, Outcome]]:
    """Run once for all visitors, and in this process, which is quicker than starting another."""
    plan = replace(Plan.of_preset(OPENING), repeats=OPENING_REPEATS)
    return plan, {trial.number: run_trial(trial) for trial in plan.sweep.trials()}


def current() -> Bench:
    if "bench" not in st.session_state:
        plan, outcomes = _opening()
        st.session_state["bench"] = Bench(plan, kept={plan.sweep.fingerprint: dict(outcomes)})
    return st.session_state["bench"]
