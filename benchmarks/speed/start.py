"""From starting the server to the first picture, and what the lightest entries import."""

import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from speed.harness import APP, ROOT, TEXT_ONLY, Row, chromium, serve

ENTRIES = {"import crl_core": ["-c", "import crl_core"], "crl --help": ["-m", "crl_core.cli", "--help"]}


def _start(page: Page, script: Path, sign: str) -> float:
    with page:
        began = time.perf_counter()
        with serve(script) as server:
            page.goto(server.address)
            page.wait_for_function(f"() => {sign}")
            return time.perf_counter() - began


def measure(options: Namespace) -> Iterator[Row]:
    signs = {
        TEXT_ONLY: "document.body.innerText.includes('Clicks')",
        APP: "[...document.querySelectorAll('.stBidiComponent *')]"
        ".some((each) => each.shadowRoot?.querySelector('.node'))",
    }
    with chromium() as window:
        turns = [[_start(window(), *each) for each in signs.items()] for _ in range(options.rounds + 1)]
    empty, ours = map(median, zip(*turns, strict=True))
    yield Row("An empty Streamlit app", f"{empty:.2f} s")
    yield Row("First picture", f"{ours:.2f} s", ours <= 1.5 * empty + 1, f"≤ {1.5 * empty + 1:.2f} s")
    for name, words in ENTRIES.items():
        began = time.perf_counter()
        command = [sys.executable, "-X", "importtime", *words]
        log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
        light = not {"jax", "streamlit"} & set(log.split())
        yield Row(name, f"{time.perf_counter() - began:.2f} s", light, "neither JAX nor Streamlit")
