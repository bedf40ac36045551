"""The interface of a score estimator, and the registry that offers each one everywhere."""

from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import ClassVar

from crl_core import scores
from crl_core.fitting.result import Flag
from crl_core.progress import Progress
from crl_core.scores.differences import ScoreDifferences
from crl_core.whitened import Whitened


@dataclass(frozen=True, eq=False)
class Problem:
    """All that an estimator may see."""

    data: Whitened
    hard: bool  # as declared
    seed: int
    progress: Progress
    start: Flag | None = None  # an order that is known already


class Source:
    """A subclass in any module of this package appears in `recover`, the command and the app."""

    kind: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]  # a sentence

    def estimate(self, problem: Problem) -> ScoreDifferences:
        raise NotImplementedError


def sources() -> dict[str, Source]:
    for module in iter_modules(scores.__path__, f"{scores.__name__}."):
        import_module(module.name)
    return {each.kind: each() for each in sorted(Source.__subclasses__(), key=lambda each: each.kind)}
