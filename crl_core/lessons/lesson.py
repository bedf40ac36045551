"""What a lesson consists of: a world to look at, a question, an experiment and an explanation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

from crl_core.model.scenario import Scenario
from crl_core.plots.graph import GraphView

STEPS = ("Look", "Predict", "Try", "Explain")
HEIGHT = 260  # of a picture, so that it fits a projector together with its words


@dataclass(frozen=True)
class Picture:
    title: str  # above a graph; for a chart, what a screen reader says
    content: go.Figure | GraphView


@dataclass(frozen=True)
class Scene:
    """Pictures, a sentence in bold, and Markdown."""

    pictures: tuple[Picture, ...]
    lead: str
    text: str
    formula: str = ""


@dataclass(frozen=True)
class Question:
    pictures: tuple[Picture, ...]
    text: str
    options: Mapping[str, bool]  # whether the computation bears each one out
    evidence: str  # the numbers that decide it

    @property
    def answer(self) -> str:
        (right,) = (option for option, holds in self.options.items() if holds)
        return right


@dataclass(frozen=True)
class Control:
    """A choice among words, or a slider over numbers."""

    label: str
    options: tuple[Any, ...]
    start: Any


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str  # a question in everyday words, which does not give the answer away
    scenario: Scenario
    look: Callable[[], Scene]
    predict: Callable[[], Question]
    task: str
    controls: tuple[Control, ...]
    attempt: Callable[..., Scene]  # takes one value for each control
    explain: Callable[[], Scene]
    page: str = "steps"  # where its scenario is best explored


def amounts(most: float, step: float) -> tuple[float, ...]:
    """A slider's values, from −most to most."""
    count = round(most / step)
    return tuple(round(k * step, 2) for k in range(-count, count + 1))
