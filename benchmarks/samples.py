"""Recovery from samples alone: beside the authors' pipeline at n = 8, and alone on other sizes.

Run `python benchmarks/samples.py --authors PATH`; without the option only our side runs. Every side gets
the same samples, with hard interventions, and none is timed on the simulator.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from authors import EDGE_THRESHOLD, as_columns, load_lscale_i, lscale_i_estimate, sliced_differences
from exact import timed

from crl_core import Recovery, Scenario, recover, simulate
from crl_core.arrays import Array
from crl_core.graphs import random_graph
from crl_core.metrics import best_matching, compare, correlation_table, structural_distance
from crl_core.model.simulation import Simulation
from crl_core.threads import single_threaded

PARTS = ("growth", "large", "linear", "warm", "cold")
SIDES = ("authors", "auto", "sliced")
THRESHOLDS = np.geomspace(EDGE_THRESHOLD, 1, 7)  # the authors advise tuning it for estimated scores
WARM_UP_SAMPLES = 500  # nothing that is compiled depends on the number of samples

# Whole programs, so that a cold start imports only what its own side needs.
COLD_OURS = """
import sys, numpy, crl_core
tables = numpy.load(sys.argv[1])
crl_core.recover(tables[0], list(tables[1:]), "hard", scores=sys.argv[2])
"""
COLD_AUTHORS = """
import sys, numpy, pathlib, authors
lscale_i = authors.load_lscale_i(pathlib.Path(sys.argv[2]))
samples = authors.as_columns(numpy.load(sys.argv[1]))
differences = authors.sliced_differences(samples, 0)
authors.lscale_i_estimate(lscale_i, samples, differences, True, authors.EDGE_THRESHOLD)
"""


class Outcome(NamedTuple):
    wall: float
    cpu: float
    shd: int
    mcc: float
    claim: str


def simulated(
    samples: int, seed: int, nodes: int = 8, density: float = 0.5, mechanism: str = "quadratic"
) -> Simulation:
    scenario = Scenario.from_graph(random_graph(nodes, density, seed), mechanism={"kind": mechanism})
    return simulate(scenario.replace(samples=samples, seed=seed))


def stacked(simulation: Simulation) -> Array:
    return np.array([simulation.observational, *simulation.interventional.values()])


def mean_correlation(simulation: Simulation, latents: Array) -> float:
    table = correlation_table(simulation.latents, latents)
    matching = best_matching(table)
    return float(np.mean(table[np.arange(len(table)), matching] * (matching >= 0)))


def ours(simulation: Simulation, scores: str) -> Outcome:
    call = partial(recover, simulation.observational, simulation.interventional, "hard", scores=scores)
    recovery: Recovery
    recovery, wall, cpu = timed(call, 1)
    shd = structural_distance(compare(recovery, simulation).adjacency, simulation.world.adjacency)
    mcc = mean_correlation(simulation, recovery.transform(simulation.observational))
    return Outcome(wall, cpu, shd, mcc, recovery.identified)


def theirs(simulation: Simulation, lscale_i: Callable[..., Any]) -> Outcome:
    """Timed at one threshold, and judged at whichever the truth shows to be best for each measure."""
    world, samples = simulation.world, as_columns(stacked(simulation))

    def pipeline() -> Array:
        differences = sliced_differences(samples, world.scenario.seed)
        lscale_i_estimate(lscale_i, samples, differences, True, EDGE_THRESHOLD)
        return differences

    differences, wall, cpu = timed(pipeline, 1)
    estimates = [lscale_i_estimate(lscale_i, samples, differences, True, each) for each in THRESHOLDS]
    truth = world.adjacency[np.ix_(world.targets, world.targets)]
    shd = min(structural_distance(graph, truth) for graph, _ in estimates)
    mcc = max(mean_correlation(simulation, simulation.observational @ rows.T) for _, rows in estimates)
    return Outcome(wall, cpu, shd, mcc, "-")


def report(title: str, outcomes: list[Outcome]) -> Array:
    """Print median times and mean accuracy, and return the wall and CPU seconds."""
    walls, cpus, shds, mccs, claims = zip(*outcomes, strict=True)
    seconds = np.median([walls, cpus], axis=1)
    print(
        f"{title}: wall {seconds[0]:.2f} s, CPU {seconds[1]:.2f} s, SHD {np.mean(shds):.1f} {list(shds)}, "
        f"MCC {np.mean(mccs):.3f}, claims {' '.join(claims)}"
    )
    return np.asarray(seconds)


def report_speed_ups(seconds: dict[str, Array]) -> None:
    for side in seconds:
        if side != "authors" and "authors" in seconds:
            by_wall, by_cpu = seconds["authors"] / seconds[side]
            print(f"  {side} is {by_wall:.1f}x faster by wall, {by_cpu:.1f}x by CPU")


def warm(sides: list[str], worlds: list[Simulation], checkout: Path) -> None:
    print("Edges in each world:", [int(each.world.adjacency.sum()) for each in worlds])
    seconds = {}
    for side in sides:
        run = partial(ours, scores=side)
        if side == "authors":
            run = partial(theirs, lscale_i=load_lscale_i(checkout))
        run(simulated(WARM_UP_SAMPLES, 0))
        seconds[side] = report(f"warm, {side}", [run(each) for each in worlds])
    report_speed_ups(seconds)


def cold_seconds(side: str, samples: Path, checkout: Path) -> Array:
    program, last = (COLD_AUTHORS, checkout.resolve()) if side == "authors" else (COLD_OURS, side)
    folder = Path(__file__).resolve().parent
    variables = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [folder, folder.parent]))}
    wall, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-c", program, samples, last], env=variables, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return np.array([time.perf_counter() - wall, cpu])


def cold(sides: list[str], worlds: list[Simulation], checkout: Path) -> None:
    """From the interpreter's start to its exit: imports, reading the samples and any compilation."""
    seconds = {}
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.npy") for index in range(len(worlds))]
        for file, simulation in zip(files, worlds, strict=True):
            np.save(file, stacked(simulation))
        for side in sides:
            seconds[side] = np.median([cold_seconds(side, file, checkout) for file in files], axis=0)
            print("cold, {}: wall {:.2f} s, CPU {:.2f} s".format(side, *seconds[side]))
    report_speed_ups(seconds)


def with_peak(side: str, *world: Any) -> tuple[Outcome, int, float]:
    """Meant for a fresh process, whose peak memory then covers the imports, the samples and the recovery."""
    simulation = simulated(*world)
    outcome = ours(simulation, side)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return outcome, int(simulation.world.adjacency.sum()), peak


def alone(side: str, samples: int, seed: int, nodes: int = 8, density: float = 0.5) -> Array:
    """CPU seconds and peak bytes of a first call."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        outcome, edges, peak = pool.submit(with_peak, side, samples, seed, nodes, density).result()
    report(f"n = {nodes}, {edges} edges, N = {samples:,}, {side}, peak {peak / 1e9:.2f} GB", [outcome])
    return np.array([outcome.cpu, peak])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=Path, help="a checkout of acarturk-e/score-based-crl")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="run only these")
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES, help="run only these")
    parser.add_argument("--worlds", type=int, default=3, help="random worlds; growth and large use one")
    parser.add_argument("--samples", type=int, default=10_000, help="per environment")
    parser.add_argument("--seed", type=int, default=0, help="of the first world")
    arguments = parser.parse_args()
    parts, samples, first = arguments.parts, arguments.samples, arguments.seed
    sides = [side for side in arguments.sides if side != "authors" or arguments.authors]
    print(
        "Targets: 5x faster warm, 2x cold; linear in 0.5 s; 10x the samples at 10x the cost; n = 20 in 60 s."
    )
    # These two go first, because a child process inherits its parent's peak memory.
    for side in (side for side in sides if side != "authors"):
        if "growth" in parts:
            few, many = (alone(side, count, first) for count in (samples, 10 * samples))
            print("  10x the samples: {:.1f}x the CPU time, {:.1f}x the memory".format(*many / few))
        if "large" in parts:
            alone(side, samples, first, nodes=20, density=0.2)
    seeds = range(first, first + arguments.worlds)
    if "linear" in parts:
        report("linear, auto", [ours(simulated(samples, seed, mechanism="linear"), "auto") for seed in seeds])
    worlds = [simulated(samples, seed) for seed in seeds]
    with single_threaded():
        if "warm" in parts:
            warm(sides, worlds, arguments.authors)
        if "cold" in parts:
            cold(sides, worlds, arguments.authors)


if __name__ == "__main__":
    main()
