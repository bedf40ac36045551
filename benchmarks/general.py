"""Nonlinear transforms, beside the authors' GSCALE-I. Times are CPU seconds on one thread.

Run `python benchmarks/general.py --authors PATH --folder SCRATCH`. Their MLP pipeline takes minutes, so its
result is kept in the folder and used again.
"""

import argparse
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import authors_general
import numpy as np
from exact import timed
from scipy.stats import rankdata

from crl_core.arrays import Array
from crl_core.graphs import random_graph
from crl_core.metrics import best_matching, compare, correlation_table, structural_distance
from crl_core.model.scenario import Scenario
from crl_core.model.simulation import simulate
from crl_core.recovery.pipeline import recover


def matched(truth: Array, estimate: Array) -> float:
    """The mean rank correlation under the best matching."""
    table = correlation_table(rankdata(truth, axis=0), rankdata(estimate, axis=0))
    return float(table[np.arange(len(table)), best_matching(table)].mean())


def known_link(checkout: Path, seed: int) -> None:
    """n = 8 and 500 samples, as in their script, with d = 25. Only our side is also timed on the scores."""
    plain = Scenario.from_graph(
        random_graph(8, 0.5, seed),
        mechanism={"kind": "quadratic"},
        interventions=[{"kind": "hard", "strength": -1}, {"kind": "hard", "strength": 1}],
    )
    simulation = simulate(plain.replace(transform={"kind": "tanh", "observed": 25}, samples=500, seed=seed))
    world, samples = simulation.world, simulation.observational
    pairs = [(first, second) for first, second in np.argsort(world.targets).reshape(-1, 2).tolist()]
    call = partial(
        recover, samples, simulation.interventional, "hard", "tanh", world.score_differences, pairs
    )
    result, _, ours = timed(call, 5)
    values = world.score_differences(samples)
    between = np.array([values[first] - values[second] for first, second in pairs])
    encoder, theirs = authors_general.glm_encoder(checkout, samples, between, simulation.latents)
    print(
        f"tanh, world {seed}: authors {theirs:.1f} s, rank correlation "
        f"{matched(simulation.latents, np.arctanh(samples) @ encoder.T):.3f}; ours {ours:.3f} s, "
        f"{matched(simulation.latents, result.transform(samples)):.3f}, "
        f"SHD {compare(result, simulation).shd}; {theirs / ours:.0f} times faster",
        flush=True,
    )


def _learned(folder: Path) -> tuple[float, str]:
    """In a fresh process, so the time includes imports and compilation."""
    world = np.load(folder / "world.npz")
    samples, size = world["samples"], len(world["graph"])
    result = recover(samples[0], samples[1:], "hard", "nonlinear", pairs=[(k, size + k) for k in range(size)])
    seconds, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    found = result.adjacency[np.ix_(result.targets[:size], result.targets[:size])]
    return seconds, (
        f"{matched(world['latents'], result.transform(samples[0])):.3f}, "
        f"SHD {structural_distance(found, world['graph'])}, claims {result.identified}, {peak:.0f} MB"
    )


def unknown_transform(checkout: Path, folder: Path) -> None:
    """Their generator's default world: n = 5, d = 10, three layers and 10,000 samples per environment."""
    record = folder / authors_general.RECORD
    if not record.is_file():
        subprocess.run([sys.executable, authors_general.__file__, checkout, folder], check=True)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        ours, outcome = pool.submit(_learned, folder).result()
    theirs, truth = np.load(record), np.load(folder / "world.npz")["latents"]
    print(
        f"network: authors {theirs['seconds']:.0f} s, rank correlation "
        f"{matched(truth, theirs['estimate']):.3f}; ours {ours:.1f} s, {outcome}; "
        f"{theirs['seconds'] / ours:.1f} times faster"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=Path, required=True, help="a checkout of score-based-crl")
    parser.add_argument("--folder", type=Path, help="for their MLP pipeline's files; without it, only tanh")
    parser.add_argument("--worlds", type=int, default=1, help="for the tanh case")
    options = parser.parse_args()
    if options.folder:  # first, since a child process inherits its parent's peak memory
        unknown_transform(options.authors, options.folder)
    for seed in range(options.worlds):
        known_link(options.authors, seed)


if __name__ == "__main__":
    main()
