"""Each feature through Python, the command and the page, on a small and a large input. No targets apply."""

import json
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

import crl_core as crl
from crl_core.io.graph_files import parse_graph, write_graph
from crl_core.io.report import analysis_files
from crl_core.io.scenario_files import scenario_to_json
from crl_core.model.presets import KNOWN_TANH, WARPED_PLANE, nonlinear_presets
from speed.harness import APP, ROOT, Row, chromium, link, serve, world

Features = Iterator[tuple[str, Callable[[], object]]]


def _crl(*words: object) -> None:
    command = [sys.executable, "-m", "crl_core.cli", *map(str, words)]
    subprocess.run(command, cwd=ROOT, capture_output=True, check=True)


def _simulated(scenario: crl.Scenario, folder: Path) -> Features:
    yield "Python: simulate", partial(crl.simulate, scenario)
    yield "Python: run", partial(crl.run, scenario)
    yield "Python: assess", partial(crl.assess, scenario)
    yield (
        "Python: write and read a graph",
        lambda: parse_graph(write_graph(scenario.graph, "dot").encode(), "a.dot"),
    )
    (saved := folder / "scenario.json").write_text(scenario_to_json(scenario), encoding="utf-8")
    yield "Command: crl run", partial(_crl, "run", saved)


def _own_data(scenario: crl.Scenario, folder: Path, page: Page, address: str) -> Features:
    files = {folder / name: data for name, data in crl.export_files(crl.simulate(scenario)).items()}
    for path, data in files.items():
        path.write_bytes(data)
    datasets, analyses = [], []
    yield "Python: read_data", lambda: datasets.append(crl.read_data(list(files)))
    yield "Python: analyse", lambda: analyses.append(crl.analyse(datasets[0], crl.Settings()))
    yield "Python: the report and result files", lambda: analysis_files(analyses[0])
    yield "Command: crl recover", partial(_crl, "recover", *files, "--out", folder / "out")

    def upload() -> None:
        page.locator(".stMain input[type=file]").set_input_files(list(files))
        page.get_by_role("button", name="Analyse").click()
        page.get_by_text("Choose a question").wait_for(timeout=120_000)

    page.goto(f"{address}/data")
    page.locator(".stMain input[type=file]").wait_for(state="attached")
    yield "Page: upload and analyse", upload


def _trained(scenario: crl.Scenario, folder: Path, page: Page, address: str) -> Features:
    def steps() -> None:
        page.goto(f"{address}/steps?{link(scenario)}")
        page.locator(".main-svg").first.wait_for(timeout=120_000)

    (saved := folder / "scenario.json").write_text(scenario_to_json(scenario), encoding="utf-8")
    yield "Python: run", partial(crl.run, scenario)
    yield "Command: crl run", partial(_crl, "run", saved)
    yield "Page: load Steps", steps


def _swept(latents: int, folder: Path) -> Features:
    spec = {"base": {"latents": latents}, "axes": {"samples": [1000, 3000]}, "repeats": 10}
    (saved := folder / "sweep.json").write_text(json.dumps(spec), encoding="utf-8")
    yield "Python: run_sweep", lambda: list(crl.run_sweep(crl.Sweep.checked(spec)))
    yield "Command: crl sweep", partial(_crl, "sweep", saved, "--out", folder / f"sweep-{latents}")


def _opening_sweep(page: Page, address: str) -> Features:
    def experiments() -> None:
        page.goto(f"{address}/experiments")
        page.locator(".main-svg").first.wait_for(timeout=120_000)

    yield "Page: load Experiments", experiments


def measure(options: Namespace) -> Iterator[Row]:
    def linear(nodes: int, samples: int) -> crl.Scenario:
        return world(nodes, options.seed).with_nodes(mechanism={"kind": "linear"}).replace(samples=samples)

    with tempfile.TemporaryDirectory() as name, serve(APP) as server, chromium() as window:
        folder, presets = Path(name), nonlinear_presets()
        places = folder, window(), server.address
        inputs = {
            "Exact scores, n = 8": _simulated(world(8, options.seed), folder),
            "Exact scores, n = 50": _simulated(world(50, options.seed), folder),
            "Files: n = 4, 1,000 rows each": _own_data(linear(4, 1000), *places),
            "Files: n = 8, 10,000 rows each": _own_data(linear(8, 10_000), *places),
            "Estimated scores, n = 5": _trained(world(5, options.seed).replace(scores="auto"), *places),
            **{preset: _trained(presets[preset], *places) for preset in (KNOWN_TANH, WARPED_PLANE)},
            **{f"A sweep of 20 runs, n = {latents}": _swept(latents, folder) for latents in (4, 20)},
            "The opening sweep": _opening_sweep(*places[1:]),
        }
        for title, features in inputs.items():
            yield Row(title, "")
            for feature, do in features:
                began = time.perf_counter()
                do()
                yield Row(f"  {feature}", f"{time.perf_counter() - began:.2f} s")
