"""The blends that add no change are those of a surrounded node with what surrounds it (Theorem 13)."""

import numpy as np

from crl_core.arrays import Mask
from crl_core.errors import listed
from crl_core.graphs import presets
from crl_core.lessons.lesson import HEIGHT, Control, Lesson, Picture, Question, Scene
from crl_core.lessons.worlds import blend, change_count, change_panel, walked
from crl_core.model.scenario import Scenario
from crl_core.plots.graph import scenario_view
from crl_core.plots.latents import VISIBLE
from crl_core.plots.matrices import magnitudes
from crl_core.plots.panels import figure
from crl_core.plots.walk import hatted

SCENARIO = Scenario.from_graph(presets()["Diamond (Figure 1a)"], interventions=[{"kind": "mechanism"}])
NAMES = SCENARIO.names


def _count(source: str, into: str) -> int:
    return change_count(SCENARIO, (source, into, 1))


def unnoticed() -> Mask:
    """[j, i]: adding Zj to Ẑi adds no change. Found by trying every pair."""
    true = change_count(SCENARIO)
    return np.array([[source != into and _count(source, into) == true for into in NAMES] for source in NAMES])


def _world() -> tuple[Picture, ...]:
    matrix = figure([change_panel(SCENARIO, "True latents")], HEIGHT, width=600)
    return Picture("The true graph", scenario_view(SCENARIO)), Picture("The true change matrix", matrix)


def look() -> Scene:
    return Scene(
        _world(),
        "Counting changes has a blind spot.",
        "Here each latent gets one soft intervention: its parents' effect is halved and its noise doubled. "
        f"The true latents show {change_count(SCENARIO)} changes, and most wrong encoders show more.\n\nOne "
        "rule predicts the count. **Adding Z1 to the guess Ẑ3 copies the filled cells of row Z3 into row "
        "Z1** of the change matrix, and likewise for any pair. The copy runs backwards because raising Ẑ1 "
        "with Ẑ3 held fixed now means raising Z1 and lowering Z3.",
    )


def predict() -> Question:
    true = change_count(SCENARIO)
    counts = {f"{hatted(i)} = {i} + {j}": _count(j, i) for j, i in (("Z1", "Z2"), ("Z4", "Z2"), ("Z2", "Z4"))}
    shown = listed(f"{name} shows {count}" for name, count in counts.items())
    return Question(
        _world(),
        "Each of these encoders gets one latent wrong. Adding Z1 to Ẑ2 copies row Z2 into row Z1, "
        "and so on. Which mistake adds no cell to the change matrix?",
        {name: count == true for name, count in counts.items()}
        | {"None: every mistake shows": min(counts.values()) > true},
        f"The truth shows {true} changes; {shown}.",
    )


def attempt(source: str, guess: str) -> Scene:
    into = guess.replace("Ẑ", "Z")
    true, yours = change_count(SCENARIO), _count(source, into)
    if source == into:
        lead, text = (
            f"That only doubles {into}.",
            "A latent's units can never be known, so this is no mistake.",
        )
    elif yours > true:
        lead = f"Noticed: {yours} changes instead of {true}."
        text = f"Row {into} has cells that row {source} lacked. They were copied over, and are marked +1."
    else:
        lead = f"Unnoticed: still {yours} changes."
        text = f"{guess} is wrong, but row {source} already had every cell of row {into}."
    panel = change_panel(SCENARIO, f"{guess} = {into} + {source}", blend(SCENARIO, (source, into, 1)))
    graph = scenario_view(SCENARIO, highlighted=[source, into])
    return Scene(
        (Picture("The true graph", graph), Picture("Your change matrix", figure([panel], HEIGHT, width=600))),
        lead,
        text,
    )


def explain() -> Scene:
    truth, hidden = walked(SCENARIO).truth, unnoticed()
    assert truth
    comparison = truth.run.comparison
    mixed = [NAMES[node] for node in np.flatnonzero(hidden.any(axis=0))]
    pairs = listed(f"{NAMES[j]} into {hatted(NAMES[i])}" for j, i in np.argwhere(hidden))
    graph = scenario_view(SCENARIO, highlighted=mixed, notes=dict.fromkeys(mixed, "surrounded"))
    title, shown = "<b>The method's result</b>: what each Ẑ contains", np.abs(truth.mixed) >= VISIBLE
    panel = magnitudes(title, truth.mixed, shown, truth.estimates, truth.nodes, "True latent", linear=True)
    fits = listed(
        f"{value:.2f} for {name}" for name, value in zip(NAMES, comparison.correlations, strict=True)
    )
    return Scene(
        (
            Picture("The true graph", graph),
            Picture("What each guess contains", figure([panel], HEIGHT, width=600)),
        ),
        "A surrounded latent can stay mixed with the parents that surround it.",
        f"Of the {hidden.size - len(hidden)} possible blends, {hidden.sum()} go unnoticed: {pairs}. Z4 has "
        "no children, so its row has one cell, which its parents' rows have too. Z1 does not surround Z2, "
        f"because it has no arrow to Z2's child. The method still finds the graph, with {comparison.shd} "
        f"wrong arrows, but its guesses correlate with the truth at {fits}.",
    )


LESSON = Lesson(
    "Surrounded nodes: what soft interventions cannot unmix",
    "Which mistakes leave no trace?",
    SCENARIO,
    look,
    predict,
    "Add one latent to the guess at another. Find every blend that goes unnoticed.",
    (Control("Add", NAMES, "Z1"), Control("To the guess", tuple(map(hatted, NAMES)), "Ẑ3")),
    attempt,
    explain,
)
