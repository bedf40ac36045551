"""From a click to its result on screen, in Chromium at n = 8, against a text-only Streamlit rerun.

Run `python benchmarks/clicks.py`. The kinds of click take turns, so that other load slows all alike.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.request import urlopen

from playwright.sync_api import Page, sync_playwright

from crl_core.graphs import random_graph
from crl_core.io.scenario_files import scenario_to_link
from crl_core.model.scenario import Scenario

ROOT = Path(__file__).parents[1]
TARGET = 2.5
READING_MS = 3000  # spent on step 1, while the browser draws the hidden steps
TEXT_ONLY = """
import streamlit as st
st.session_state.count = st.session_state.get("count", 0) + st.button("Count")
st.write(f"Clicks: {st.session_state.count}.")
"""
# What shows that each step's figure, and not only its text, has been drawn.
STEP_MARKS = ["Directions spanned", "Encoded", "Unsorted", "Row → column", "Before", "|r|"]
EDGE = '.edge[data-source="Z1"][data-target="Z8"]'
BUSY = "svg[aria-busy=true]"
TIMER = """async ([label, selector, text, present]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const shadows = () => [...document.querySelectorAll(".stBidiComponent *")].map((each) => each.shadowRoot);
  const roots = () => [document, ...shadows().filter(Boolean)];
  const all = (query) => roots().flatMap((root) => [...root.querySelectorAll(query)]);
  const visible = (each) => each.checkVisibility({ visibilityProperty: true });
  const shown = () => all(selector).some((each) => each.textContent.includes(text) && visible(each));
  const fire = (element, type) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const place = { clientX: x + width / 2, clientY: y + height / 2 };
    element.dispatchEvent(new PointerEvent(type, { ...place, pointerId: 1, shiftKey: true, bubbles: true }));
  };
  const body = (name) => all(`.node[data-name=${name}] .body`)[0];
  const gestures = {
    Drag: () => {
      fire(body("Z1"), "pointerdown");
      for (const type of ["pointermove", "pointerup"]) fire(body("Z8"), type);
    },
    "Right-click": () => fire(all("[data-source=Z1][data-target=Z8]")[0], "contextmenu"),
  };
  const button = all("button").find((each) => each.innerText.trim() === label);
  const start = performance.now();
  if (button) button.click();
  else gestures[label]();
  while (shown() !== present) {
    if (performance.now() - start > 60000) throw new Error(`${label} had no effect`);
    await frame();
  }
  // A frame's callbacks run before it is painted, and the task after them runs once it is.
  await frame();
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


@contextmanager
def serve(script: Path, port: int) -> Iterator[str]:
    """Both apps run from the checkout, and so with its Streamlit settings."""
    options = [f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *options]
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while True:
                try:
                    urlopen(f"{address}/_stcore/health").close()
                    break
                except OSError:
                    if server.poll() is not None:
                        sys.exit(f"No server could start on port {port}. Choose another with --port.")
                    time.sleep(0.1)
            yield address
        finally:
            server.kill()


def click(page: Page, label: str, selector: str, text: str = "", present: bool = True) -> float:
    """Milliseconds from a button or gesture until the frame after `selector` shows, or loses, `text`."""
    elapsed = page.evaluate(TIMER, [label, selector, text, present])
    # What a page still does afterwards must not slow the next click, least of all the baseline's.
    page.wait_for_selector(BUSY, state="detached")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(150)
    return elapsed


def mouse_edits(page: Page, connect: bool) -> dict[str, float]:
    """The canvas draws an edge itself. The server then confirms it, with the surrounded nodes that follow."""
    if connect:
        drawn, confirmed = (
            click(page, "Drag", EDGE),
            click(page, "Right-click", f"{BUSY}, {EDGE}", present=False),
        )
    else:
        confirmed, drawn = (
            click(page, "Drag", f"svg:not({BUSY}) {EDGE}"),
            click(page, "Right-click", EDGE, present=False),
        )
    return {"Mouse edit, drawn": drawn, "Mouse edit, confirmed": confirmed}


def measure(text: Page, steps: Page, build: Page, canvas: Page, rounds: int) -> dict[str, list[float]]:
    times = defaultdict(list)
    path = [("Next", step) for step in range(2, 7)] + [("Previous", step) for step in range(5, 0, -1)]
    for turn, (label, step) in enumerate(path * (rounds + 1)):
        connect = turn % 2 == 0
        edit = "Connect" if connect else "Disconnect"
        taken = {
            "Text only": click(text, "Count", "p", f"Clicks: {turn + 1}."),
            "Any step": click(steps, label, ".annotation-text", STEP_MARKS[step - 1]),
            "Keyboard edit": click(build, edit, EDGE, present=connect),
            **mouse_edits(canvas, connect),
        }
        if turn >= len(path):  # the first walk loads scripts and fonts
            for name, elapsed in {**taken, f"To step {step}": taken["Any step"]}.items():
                times[name].append(elapsed)
        elif label == "Next":
            times["Step, first visit"].append(taken["Any step"])
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="walks to step 6 and back")
    parser.add_argument("--port", type=int, default=8631, help="this port and the next are used")
    parser.add_argument("--nodes", type=int, default=8, help="at least 8")
    arguments = parser.parse_args()
    graph = random_graph(arguments.nodes, 3.2 / arguments.nodes, seed=0)
    graph.remove_edges_from([("Z1", "Z8")])
    link = f"scenario={scenario_to_link(Scenario.from_graph(graph))}"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        (script := Path(folder, "text.py")).write_text(TEXT_ONLY)
        with serve(ROOT / "app.py", arguments.port) as app, serve(script, arguments.port + 1) as baseline:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            text, steps, build, canvas = (
                browser.new_page(viewport={"width": 1280, "height": 720}) for _ in range(4)
            )
            text.goto(baseline)
            steps.goto(f"{app}/steps?{link}")
            build.goto(f"{app}/build?{link}")
            canvas.goto(f"{app}/build?{link}")
            build.get_by_text("Edit by keyboard").click()
            for page, ready in ((text, "Clicks: 0."), (steps, STEP_MARKS[0]), (build, "Disconnect")):
                page.get_by_text(ready).filter(visible=True).first.wait_for()
            steps.wait_for_timeout(READING_MS)
            times = measure(text, steps, build, canvas, arguments.rounds)
    print(f"{'Click':<22}{'median ms':>10}{'ratio':>7}{'clicks':>8}   target: ratio ≤ {TARGET}")
    for name, each in sorted(times.items()):
        print(
            f"{name:<22}{median(each):>10.0f}{median(each) / median(times['Text only']):>7.1f}{len(each):>8}"
        )


if __name__ == "__main__":
    main()
