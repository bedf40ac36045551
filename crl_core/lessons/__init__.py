"""The lessons. A module here named `lesson_<number>_<topic>` that defines `LESSON` appears in the app."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from crl_core.errors import InputError, listed
from crl_core.lessons.lesson import STEPS, Lesson


@cache
def lessons() -> dict[int, Lesson]:
    names = [module.name for module in iter_modules(__path__) if module.name.startswith("lesson_")]
    found = {int(name.split("_")[1]): import_module(f"{__name__}.{name}").LESSON for name in names}
    return dict(sorted(found.items()))


def locate(lesson: str, step: str) -> tuple[int, int]:
    """The lesson and the step that a link names. A step is given by its number or its name."""
    numbers = {str(number): number for number in lessons()}
    steps = {word: k for k, name in enumerate(STEPS, 1) for word in (str(k), name.lower())}
    lesson, step = lesson.strip(), step.strip().lower()
    if lesson not in numbers:
        raise InputError(f"There is no lesson {lesson[:20]!r}. The lessons run from 1 to {len(numbers)}.")
    if step not in steps:
        named = listed(f"{k} ({name})" for k, name in enumerate(STEPS, 1))
        raise InputError(f"Lesson {lesson} has no step {step[:20]!r}. Its steps are {named}.")
    return numbers[lesson], steps[step]
