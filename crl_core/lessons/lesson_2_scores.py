"""Values move downstream of an intervention, but scores change at its target and the parents (Lemma 4)."""

from dataclasses import replace

import numpy as np

from crl_core.arrays import Array
from crl_core.errors import listed
from crl_core.graphs import presets
from crl_core.lessons.lesson import HEIGHT, Control, Lesson, Picture, Question, Scene
from crl_core.lessons.worlds import blend, blended_changes, change_panel, intervention_on, simulated
from crl_core.model.scenario import Scenario
from crl_core.plots.environments import node_labels
from crl_core.plots.graph import scenario_view
from crl_core.plots.palette import NEUTRAL
from crl_core.plots.panels import BLUE, figure
from crl_core.plots.sketches import bars, line, plane

SCENARIO = Scenario.from_graph(presets()["Diamond (Figure 1a)"])
ASKED = "Z2"


def score_change(target: str) -> Array:
    return blended_changes(SCENARIO, blend(SCENARIO)).magnitude[:, SCENARIO.names.index(target)]


def value_change(target: str) -> Array:
    """Root mean square, with the same noise drawn both times so that an untouched latent shows exactly 0."""
    simulation = simulated(SCENARIO)
    environment = replace(intervention_on(simulation.world, SCENARIO.names.index(target)), stream=())
    return np.sqrt(np.mean((simulation.latents_in(environment) - simulation.latents) ** 2, axis=0))


def _named(sizes: Array) -> list[str]:
    return [SCENARIO.names[node] for node in np.flatnonzero(sizes)]


def _graph(target: str) -> Picture:
    view = scenario_view(SCENARIO, highlighted=[target], notes={target: "target"})
    return Picture(f"An intervention on {target}", view)


def look() -> Scene:
    world = simulated(SCENARIO).world
    values, no_parents = np.linspace(-4, 4, 81), np.empty((81, 0))
    densities, scores = [], []
    for law, colour, name, dash in (
        (world.law(0), NEUTRAL, "Before", "dash"),
        (world.law(0, intervention_on(world, 0)), BLUE, "After an intervention on Z1", "solid"),
    ):
        densities.append(line(values, np.exp(law.log_density(values, no_parents)), colour, name, dash))
        scores.append(line(values, law.score(values, no_parents)[:, 0], colour, dash=dash))
    before, after = (np.interp(2, values, score["y"]) for score in scores)
    panels = [
        plane("<b>Density</b> of Z1 alone", densities, "Z1", "Density"),
        plane("<b>Its score</b>", scores, "Z1", "Slope of the log density"),
    ]
    return Scene(
        (
            Picture("Four latents", scenario_view(SCENARIO)),
            Picture("Density and score", figure(panels, HEIGHT, width=850)),
        ),
        "The score points towards more likely values.",
        f"Take Z1 alone. At Z1 = 2 its score is {before:.1f}: negative, as smaller values are more likely. "
        "An intervention that widens Z1 flattens the curve, and the score there becomes "
        f"{after:.1f}.\n\nFour latents have one joint density, and it has four slopes: one score along each "
        "latent, with the other three held fixed. We will ask which of the four an intervention changes.",
    )


def predict() -> Question:
    changed = _named(score_change(ASKED))
    options = {
        "Z2 only": ["Z2"],
        "Z2 and its child Z4": ["Z2", "Z4"],
        "Z2 and its parent Z1": ["Z1", "Z2"],
        "All four": list(SCENARIO.names),
    }
    sizes = listed(
        f"{size:.2f} along {name}" for name, size in zip(SCENARIO.names, score_change(ASKED), strict=True)
    )
    return Question(
        (_graph(ASKED),),
        f"An intervention sets {ASKED} at random, whatever Z1 is. Along which latents does the score change?",
        {option: names == changed for option, names in options.items()},
        f"The score changes by {sizes}.",
    )


def attempt(target: str) -> Scene:
    values, scores, nodes = value_change(target), score_change(target), node_labels(SCENARIO)
    panels = [bars("<b>Values</b> move by", values, nodes), bars("<b>Scores</b> change by", scores, nodes)]
    return Scene(
        (
            _graph(target),
            Picture("Changes in values and in scores", figure(panels, HEIGHT, width=620)),
        ),
        f"Values move at {listed(_named(values))}. The score changes along {listed(_named(scores))}.",
        "Each bar is a typical size (root mean square) over the samples. One kind of change follows the "
        "arrows. What does the other do?",
    )


def explain() -> Scene:
    matrix = figure([change_panel(SCENARIO, "Change matrix")], HEIGHT, width=600)
    return Scene(
        (_graph(ASKED), Picture("The change matrix", matrix)),
        "An intervention changes the score only along its target and the target's parents.",
        "The log density is a sum with one term per mechanism. The intervention replaces the term for Z2 "
        "and no other, so the rest cancel when we subtract. That term mentions only Z1 and Z2, so it has "
        f"no slope along the others. Z4's values do move, by {value_change(ASKED)[3]:.2f}, but its "
        "mechanism is the same. **Each column of the change matrix lists a target and its parents: it is "
        "the graph.**",
        r"\log p = \log p(z_1) + \boxed{\log p(z_2 \mid z_1)}"
        r" + \log p(z_3 \mid z_1) + \log p(z_4 \mid z_2, z_3)",
    )


LESSON = Lesson(
    "An intervention moves only a few scores",
    "What trace does an experiment leave, and where?",
    SCENARIO,
    look,
    predict,
    "Intervene on each latent in turn, and find the rule for which scores change.",
    (Control("Intervene on", SCENARIO.names, "Z1"),),
    attempt,
    explain,
    page="simulate",
)
