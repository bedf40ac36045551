"""What the parts share: servers, a browser, scenarios and a line of the report."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import Page, sync_playwright

from crl_core.graphs import random_graph
from crl_core.io.scenario_files import scenario_to_link
from crl_core.model.scenario import Scenario

ROOT = Path(__file__).parents[2]
APP, TEXT_ONLY = ROOT / "app.py", Path(__file__).with_name("text_only.py")


class Row(NamedTuple):
    name: str
    figure: str
    met: bool | None = None  # without a target, neither
    target: str = ""


class Server(NamedTuple):
    address: str
    process: psutil.Process

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def serve(script: Path) -> Iterator[Server]:
    """Every app runs from the checkout, and so with its Streamlit settings."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if server.poll() is not None:
                    sys.exit(f"`streamlit run {script.name}` did not start.")
                time.sleep(0.02)
            yield Server(f"http://127.0.0.1:{port}", psutil.Process(server.pid))
        finally:
            server.kill()


@contextmanager
def chromium() -> Iterator[Callable[[], Page]]:
    """Gives a way to open a page. Each has its own window, since a background tab is hardly painted."""

    def window() -> Page:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.add_init_script(path=Path(__file__).with_name("stopwatch.js"))
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield window


def world(nodes: int, seed: int) -> Scenario:
    """About three neighbours to a node, and room for an edge from Z1 to Z8."""
    graph = random_graph(nodes, 3.2 / nodes, seed)
    graph.remove_edges_from([("Z1", "Z8")])
    return Scenario.from_graph(graph).replace(seed=seed)


def link(scenario: Scenario) -> str:
    return f"scenario={scenario_to_link(scenario)}"
