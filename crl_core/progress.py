"""How long computations report, and how they are cancelled."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called often, with the share done so far and what is being done. An exception from it ends the run."""


def silent(share: float, activity: str) -> None:
    """For callers who do not watch."""


def portion(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of one stage, which takes up the range from `start` to `stop` of the whole."""
    return lambda share, activity: progress(start + (stop - start) * min(share, 1.0), activity)
