"""Recovery with exact scores: beside the authors' LSCALE-I at n = 8, and alone at n = 100.

Run `python benchmarks/exact.py --authors PATH`; without the option only our side runs. Both sides get the
same samples and, at n = 8, scores computed beforehand, so that neither is timed on the simulator.
"""

import argparse
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from authors import EDGE_THRESHOLD, as_columns, load_lscale_i, lscale_i_graph

from crl_core.arrays import Array, Mask
from crl_core.graphs import random_graph
from crl_core.metrics import compare, structural_distance
from crl_core.model.scenario import Scenario
from crl_core.model.simulation import Simulation, simulate
from crl_core.recovery.pipeline import recover
from crl_core.recovery.result import Recovery
from crl_core.threads import single_threaded

REPEATS = 3
INTERVENTIONS = {"hard": {"kind": "hard"}, "soft": {"kind": "mechanism"}}


def simulated(nodes: int, density: float, kind: str, samples: int, seed: int) -> Simulation:
    scenario = Scenario.from_graph(
        random_graph(nodes, density, seed),
        mechanism={"kind": "quadratic"},
        interventions=[INTERVENTIONS[kind]],
    )
    return simulate(scenario.replace(samples=samples, seed=seed))


def timed(call: Callable[[], Any], repeats: int) -> tuple[Any, float, float]:
    """The result, and the median wall and CPU seconds."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        result = call()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = np.median(times, axis=0)
    return result, wall, cpu


def ours(simulation: Simulation, scores: Callable[[Array], Array]) -> Recovery:
    kind = simulation.world.scenario.intervention
    return recover(simulation.observational, simulation.interventional, kind, scores=scores)


def precomputed(simulation: Simulation) -> Callable[[Array], Array]:
    """The scores at the points that `recover` asks for, which are the same on every call."""
    kept: list[Array] = []

    def scores(points: Array) -> Array:
        if not kept:
            kept.append(simulation.world.score_differences(points))
        return kept[0]

    ours(simulation, scores)
    return scores


def theirs(simulation: Simulation, lscale_i: Callable[..., Any]) -> Callable[[], Mask]:
    world = simulation.world
    samples = as_columns([simulation.observational, *simulation.interventional.values()])
    differences = as_columns(world.score_differences(simulation.observational))
    hard = world.scenario.intervention == "hard"
    return partial(lscale_i_graph, lscale_i, samples, differences, hard, EDGE_THRESHOLD)


def side_by_side(kind: str, worlds: int, samples: int, lscale_i: Callable[..., Any] | None) -> None:
    rows = defaultdict(list)
    for seed in range(worlds):
        simulation = simulated(8, 0.5, kind, samples, seed)
        world = simulation.world
        for side, scores in ("ours", precomputed(simulation)), ("ours + scores", world.score_differences):
            recovery, *seconds = timed(partial(ours, simulation, scores), REPEATS)
            rows[side].append([*seconds, compare(recovery, simulation).shd])
        if lscale_i:
            graph, *seconds = timed(theirs(simulation, lscale_i), REPEATS)
            truth = world.adjacency[np.ix_(world.targets, world.targets)]
            rows["authors"].append([*seconds, structural_distance(graph, truth)])
    medians = {side: np.median(each, axis=0)[:2] for side, each in rows.items()}
    for side, (wall, cpu) in medians.items():
        shd = np.mean(rows[side], axis=0)[2]
        line = f"n = 8, {kind}, {side:<14} wall {1e3 * wall:.1f} ms, CPU {1e3 * cpu:.1f} ms, SHD {shd:.1f}"
        if lscale_i and side != "authors":
            line += "; {:.0f}x faster by wall, {:.0f}x by CPU".format(*medians["authors"] / medians[side])
        print(line)


def large(kind: str, samples: int) -> str:
    """Meant for a fresh process, whose peak memory then covers the imports, the samples and the recovery."""
    simulation = simulated(100, 0.1, kind, samples, seed=0)
    recovery, wall, cpu = timed(partial(ours, simulation, simulation.world.score_differences), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"n = 100, {kind}, {simulation.world.adjacency.sum()} edges: wall {wall:.2f} s, CPU {cpu:.2f} s, "
        f"peak {peak / 1e9:.2f} GB, SHD {compare(recovery, simulation).shd}, claim {recovery.identified}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=Path, help="a checkout of acarturk-e/score-based-crl")
    parser.add_argument("--worlds", type=int, default=10, help="random worlds at n = 8")
    parser.add_argument("--samples", type=int, default=5000, help="per environment")
    arguments = parser.parse_args()
    print("Targets: 50x faster at n = 8; n = 100 within 5 s and 1 GB.")
    # First, because a child process inherits its parent's peak memory.
    for kind in INTERVENTIONS:
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            print(pool.submit(large, kind, arguments.samples).result())
    lscale_i = load_lscale_i(arguments.authors) if arguments.authors else None
    with single_threaded():
        for kind in INTERVENTIONS:
            side_by_side(kind, arguments.worlds, arguments.samples, lscale_i)


if __name__ == "__main__":
    main()
