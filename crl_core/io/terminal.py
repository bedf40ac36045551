"""A long computation's progress, on one line of a terminal."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from crl_core.progress import Progress, silent


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Writes to standard error, unless that is a file or a pipe, and leaves the line empty."""
    shown = ""

    def write(line: str) -> None:
        nonlocal shown
        if line != shown:
            print(f"\r{line:<{len(shown)}}\r", end="", file=sys.stderr, flush=True)
            shown = line

    def report(share: float, activity: str) -> None:
        write(f"{share:4.0%} {activity}"[: shutil.get_terminal_size().columns - 1])

    try:
        yield report if sys.stderr.isatty() else silent
    finally:
        write("")
