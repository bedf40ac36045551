"""No encoder shows fewer changes than the true one (Lemma 11)."""

import numpy as np

from crl_core.arrays import Indices
from crl_core.graphs import chain
from crl_core.lessons.lesson import HEIGHT, Control, Lesson, Picture, Question, Scene, amounts
from crl_core.lessons.worlds import (
    TARGETS,
    blend,
    blended_changes,
    change_count,
    change_panel,
    changes_along,
    simulated,
    walked,
)
from crl_core.model.scenario import Scenario
from crl_core.plots.environments import node_labels
from crl_core.plots.graph import scenario_view
from crl_core.plots.matrices import pattern
from crl_core.plots.panels import VERMILION, Label, column_labels, figure
from crl_core.plots.sketches import bars

SCENARIO = Scenario.from_graph(chain(3)).replace(transform={"kind": "linear", "observed": 3})
GRAPH = "The true graph"
BLENDS = (("Z3", "Z1"), ("Z1", "Z2"), ("Z3", "Z2"))  # (source, into); without a loop, so always invertible
RANDOM_ENCODERS = 300


def look() -> Scene:
    raw = changes_along(SCENARIO, np.linalg.inv(simulated(SCENARIO).world.decoder.matrix)).pattern
    title = f"<b>Measurements</b>: {raw.sum()} changes"
    panels = [
        change_panel(SCENARIO, "True latents"),
        pattern(title, raw, column_labels(3), node_labels(SCENARIO), TARGETS),
    ]
    return Scene(
        (
            Picture(GRAPH, scenario_view(SCENARIO)),
            Picture("Two change matrices", figure(panels, HEIGHT, width=850)),
        ),
        "The pattern that shows the graph is lost in the measurements.",
        "Along the true latents, an intervention changes the score only at its target and the target's "
        f"parents: {change_count(SCENARIO)} cells of the change matrix. Each measurement X blends all three "
        f"latents, and there {raw.sum()} of {raw.size} cells change.\n\nAn encoder tries to undo the "
        "blending. We can work out the change matrix of any encoder without seeing Z. Could that tell a "
        "good encoder from a bad one?",
    )


def predict() -> Question:
    true = change_count(SCENARIO)
    slight, bad = (change_count(SCENARIO, ("Z3", "Z1", amount)) for amount in (0.1, 0.9))
    matrix = figure([change_panel(SCENARIO, "True latents")], HEIGHT, width=600)
    return Question(
        (Picture(GRAPH, scenario_view(SCENARIO)), Picture("The true change matrix", matrix)),
        "Two encoders get Z2 and Z3 right. One is slightly wrong, with Ẑ1 = Z1 + 0.1 Z3, and one badly, "
        "with Ẑ1 = Z1 + 0.9 Z3. What do their change matrices show?",
        {
            f"Both still show {true} changes": true == slight == bad,
            "Only the bad one shows more": true == slight < bad,
            "Both show more, and the bad one most": true < slight < bad,
            "Both show more, and equally many": true < slight == bad,
        },
        f"The truth shows {true} changes, the slight mistake {slight} and the bad one {bad}.",
    )


def attempt(*weights: float) -> Scene:
    additions = [(*pair, weight) for pair, weight in zip(BLENDS, weights, strict=True)]
    true, yours = change_count(SCENARIO), change_count(SCENARIO, *additions)
    panels = [
        change_panel(SCENARIO, "True latents"),
        change_panel(SCENARIO, "Your encoder", blend(SCENARIO, *additions)),
    ]
    return Scene(
        (Picture("The true change matrix beside yours", figure(panels, HEIGHT, width=850)),),
        f"Your encoder shows {yours} changes, and the true one {true}.",
        "Each cell marked +1 is a change that your blend added. Does a smaller amount remove it?"
        if yours > true
        else "With every slider at 0, your guesses are the true latents.",
    )


def random_counts() -> Indices:
    """The changes of wrong encoders, each with a random set of stray weights."""
    rng = np.random.default_rng(SCENARIO.seed)
    shape = (RANDOM_ENCODERS, 3, 3)
    strays = rng.normal(size=shape) * (rng.random(shape) < 0.4) * (1 - np.eye(3))
    return np.array(
        [blended_changes(SCENARIO, np.eye(3) + stray).pattern.sum() for stray in strays if stray.any()]
    )


def explain() -> Scene:
    counts, true = random_counts(), change_count(SCENARIO)
    labels = [Label(f"{k} (true)", VERMILION) if k == true else Label(str(k)) for k in range(3, 10)]
    heights = np.bincount(counts, minlength=10)[3:].astype(float)
    panel = bars(
        f"<b>{len(counts)} wrong encoders</b>, drawn at random", heights, labels, "Number of changes", 0
    )
    found = walked(SCENARIO).recovery.steps.sparsest.changes.pattern.sum()
    return Scene(
        (Picture("How many changes wrong encoders show", figure([panel], HEIGHT)),),
        "No encoder shows fewer changes than the true one.",
        "Blending Z3 into Ẑ1 copies the filled cells of row Z1 into row Z3 of the change matrix. A cell is "
        f"zero or it is not, so the amount does not matter. Of {len(counts)} wrong encoders, "
        f"{np.sum(counts > true)} show more changes than the truth and {np.sum(counts < true)} show fewer. "
        "So the method **takes the encoder with the fewest changes**; from X and its scores alone, it "
        f"finds one with {found}. But {np.sum(counts == true)} wrong encoders tie with the truth, and "
        "lesson 4 is about those. Lesson 6 shows when the rule itself fails.",
    )


LESSON = Lesson(
    "A wrong encoder makes more changes",
    "How can you grade a guess at variables that you never see?",
    SCENARIO,
    look,
    predict,
    "Start from the true latents and spoil them. Can you get fewer changes?",
    tuple(Control(f"Add {source} to Ẑ{into[1:]}", amounts(0.9, 0.1), 0.0) for source, into in BLENDS),
    attempt,
    explain,
)
