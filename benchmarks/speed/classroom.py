"""One server under a class that clicks at the same moment, and under a thousand changes of scenario."""

import asyncio
import re
from argparse import Namespace
from collections.abc import Awaitable, Callable, Iterator
from statistics import median

import networkx as nx

from crl_core.model.scenario import Scenario
from speed.harness import APP, Row, Server, link, serve, world
from speed.visitor import Visitor

PUPILS, LONGEST = 30, 1.5
TRAINERS = 6
CHANGES, GROWTH = 1000, 0.05

Click = Callable[[Visitor, int], Awaitable[float]]


def _own_world(pupil: int, seed: int) -> Scenario:
    """Its names give away whose it is."""
    graph = nx.relabel_nodes(world(8, seed + pupil).graph, lambda name: f"pupil{pupil:02}{name}")
    return Scenario.from_graph(graph)


def _clicks(seed: int) -> dict[str, Click]:
    links = [link(_own_world(pupil, seed)) for pupil in range(PUPILS + 1)]
    return {
        "Load a scenario in Build": lambda visitor, pupil: visitor.open("build", links[pupil]),
        "A tab of Build": lambda visitor, _: visitor.use("node_part", string_value="Noise"),
        "Open Simulate": lambda visitor, _: visitor.open("simulate"),
        "A tab of Simulate": lambda visitor, _: visitor.use(
            "simulate_view", string_value="Where the score changes"
        ),
        "Open Steps": lambda visitor, _: visitor.open("steps"),
        "A tab of Steps": lambda visitor, _: visitor.use("view_4", string_value="What stays mixed"),
        "Open Assumptions": lambda visitor, _: visitor.open("assumptions"),
        "The outcome": lambda visitor, _: visitor.use(
            "assumptions_view", string_value="Prediction and outcome"
        ),
        "Open a lesson": lambda visitor, _: visitor.open("", "lesson=3&step=3"),
        "A lesson's slider": lambda visitor, pupil: visitor.use(
            "try_3_0", string_array_value={"data": [str(pupil % 9 / 10)]}
        ),
    }


async def _together(server: Server, pupils: list[Visitor], seed: int, title: str) -> list[Row]:
    rows, every, private = [], [], True
    for name, click in _clicks(seed).items():
        cpu = server.cpu()
        times = await asyncio.gather(*(click(visitor, pupil) for pupil, visitor in enumerate(pupils)))
        rows.append(Row(f"  {name}", f"{median(times):.2f} s, CPU {server.cpu() - cpu:.2f} s"))
        every += times
        for pupil, visitor in enumerate(pupils):
            owners = set(map(int, re.findall(rb"pupil(\d\d)Z", visitor.seen)))
            private &= owners == (set() if "lesson" in name else {pupil})
    figure = f"{median(every):.2f} s, slowest {max(every):.2f} s"
    return [
        Row(title, figure, median(every) < LONGEST, f"median < {LONGEST} s"),
        *rows,
        Row("  Each sees their own scenario, and no other", f"{len(every)} answers", private),
    ]


async def _class(server: Server, seed: int) -> list[Row]:
    teacher, *pupils = [await Visitor.arrive(server) for _ in range(PUPILS + 1)]
    for click in _clicks(seed).values():
        await click(teacher, PUPILS)
    rows = await _together(server, pupils, seed, f"{PUPILS} click at once, each in their own world")
    trainers = [await Visitor.arrive(server) for _ in range(TRAINERS)]
    for number, trainer in enumerate(trainers):
        await trainer.open("steps", link(world(8, seed + number).replace(scores="sliced")))
    rows += await _together(server, pupils, seed + 100, f"The same, while {TRAINERS} others train")
    await trainers[-1].open("steps")
    busy = b"job_cancel" in trainers[-1].seen
    return [*rows, Row("  Training lasted throughout", "yes" if busy else "no")]


def measure_class(options: Namespace) -> Iterator[Row]:
    with serve(APP) as server:
        yield from asyncio.run(_class(server, options.seed))


async def _memory(server: Server, seed: int) -> list[float]:
    visitor, sizes = await Visitor.arrive(server), []
    for change in range(CHANGES):
        page = ("build", "simulate", "steps", "assumptions")[change % 4]
        await visitor.open(page, link(world(4, seed + change)))
        sizes.append(server.process.memory_info().rss / 2**20)
    return sizes


def measure_memory(options: Namespace) -> Iterator[Row]:
    with serve(APP) as server:
        sizes = asyncio.run(_memory(server, options.seed))
    fifths = [median(sizes[start : start + CHANGES // 5]) for start in range(0, CHANGES, CHANGES // 5)]
    yield Row(f"MB, in each fifth of {CHANGES:,} scenario changes", " ".join(f"{mb:.0f}" for mb in fifths))
    growth = fifths[-1] / fifths[2] - 1
    yield Row("From the middle fifth to the last", f"{growth:+.1%}", growth <= GROWTH, f"≤ {GROWTH:.0%}")
