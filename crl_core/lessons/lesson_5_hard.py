"""A regression in a node's own hard environment removes what is mixed into it (Proposition 15)."""

import numpy as np

from crl_core.arrays import Array
from crl_core.errors import listed
from crl_core.graphs import chain
from crl_core.lessons.lesson import HEIGHT, Control, Lesson, Picture, Question, Scene, amounts
from crl_core.lessons.worlds import intervention_on, simulated, walked
from crl_core.metrics import correlation_table
from crl_core.model.scenario import Scenario
from crl_core.plots.graph import scenario_view
from crl_core.plots.palette import node_colour
from crl_core.plots.panels import Panel, figure
from crl_core.plots.sketches import dots, plane, regression_line

SCENARIO = Scenario.from_graph(chain(2))
TARGETS = {"Observational data": None, "Hard intervention on Z1": 0, "Hard intervention on Z2": 1}
WATCHED, _, OWN = TARGETS
RECOVERED = 0.995  # a correlation with the truth that reads 1.00
FLAT = 0.05


def guesses(data: str, subtracted: float = 0) -> Array:
    """Ẑ1 and Ẑ2 − subtracted · Ẑ1 in one data set, starting from the encoder with the fewest changes."""
    simulation, recovery, target = simulated(SCENARIO), walked(SCENARIO).recovery, TARGETS[data]
    table = simulation.observational
    if target is not None:
        table = simulation.interventional[intervention_on(simulation.world, target).name]
    encoder = recovery.steps.graph.encoder
    # Signs are arbitrary. Those of the truth spare the learner an upside-down picture.
    signs = np.sign(
        np.sum(recovery.transform(simulation.observational, encoder) * simulation.latents, axis=0)
    )
    return recovery.transform(table, encoder) * signs @ np.array([[1, -subtracted], [0, 1]])


def slope(data: str, subtracted: float = 0) -> float:
    cause, effect = guesses(data, subtracted).T
    return float(np.polyfit(cause, effect, 1)[0])


def _against_truth(subtracted: float) -> Array:
    return np.column_stack([simulated(SCENARIO).latents[:, 1], guesses(WATCHED, subtracted)[:, 1]])


def accuracy(subtracted: float) -> float:
    return correlation_table(*np.hsplit(_against_truth(subtracted), 2)).item()


def _regression(data: str, subtracted: float = 0) -> Panel:
    points = guesses(data, subtracted)
    title = f"<b>{data}</b>: slope {round(slope(data, subtracted), 2) + 0:.2f}"
    return plane(title, [dots(points), regression_line(points, points[:, 0])], "Ẑ1", "Ẑ2")


def _check(title: str, subtracted: float) -> Panel:
    traces = [dots(_against_truth(subtracted), node_colour(1))]
    return plane(f"<b>{title}</b>: correlation {accuracy(subtracted):.2f}", traces, "True Z2", "Ẑ2")


def look() -> Scene:
    graph = scenario_view(SCENARIO, highlighted=["Z2"], notes={"Z2": "surrounded"})
    chart = figure([_check("The guess against the truth", 0)], HEIGHT, width=600)
    return Scene(
        (Picture("The true graph", graph), Picture("The guess against the truth", chart)),
        "Counting changes has done all it can, and Ẑ2 is still a blend.",
        "Z2 is surrounded by Z1, so the best encoder finds Z1 but leaves an unknown amount of it in Ẑ2. A "
        "perfect guess would make this plot a straight line; the correlation is only "
        f"{accuracy(0):.2f}.\n\nWe want to subtract the right amount of Ẑ1, without seeing Z2. This time "
        "the interventions are hard.",
    )


def predict() -> Question:
    reached = {data: accuracy(slope(data)) for data in TARGETS}
    chart = figure([_regression(data) for data in TARGETS], HEIGHT)
    return Question(
        (Picture("The same regression in three data sets", chart),),
        "Z1 causes Z2, and some Z1 is also blended into the guess Ẑ2. You regress Ẑ2 on Ẑ1, and subtract "
        "slope × Ẑ1. Which data set gives the slope that leaves the true Z2?",
        {data: value > RECOVERED for data, value in reached.items()}
        | {"None of them": max(reached.values()) <= RECOVERED},
        "The result's correlation with Z2 is "
        + listed(f"{value:.2f} from the {data[0].lower()}{data[1:]}" for data, value in reached.items())
        + ".",
    )


def attempt(data: str, subtracted: float) -> Scene:
    left = slope(data, subtracted)
    if abs(left) > FLAT:
        lead, text = (
            f"The slope is {left:.2f}.",
            f"Move the slider {'right' if left > 0 else 'left'} to flatten it.",
        )
    elif accuracy(subtracted) > RECOVERED:
        lead, text = (
            "The line is flat, and Ẑ2 is now Z2.",
            "You needed only the left-hand plot, which uses no truth.",
        )
    else:
        lead = "The line is flat, yet Ẑ2 is not Z2."
        text = "In this data set Z1 really drives Z2, and a flat line removes that too. Try another data set."
    return Scene(
        (
            Picture("Your regression", figure([_regression(data, subtracted)], HEIGHT, width=430)),
            Picture(
                "Your guess against the truth",
                figure([_check("Check", subtracted)], HEIGHT, width=430),
            ),
        ),
        lead,
        text,
    )


def explain() -> Scene:
    amount = slope(OWN)
    chart = figure([_check("Before", 0), _regression(OWN), _check("After", amount)], HEIGHT)
    return Scene(
        (Picture("Before and after the regression", chart),),
        "Under its own hard intervention, any slope left is pure blending.",
        "Elsewhere the slope adds up two things, the real effect of Z1 and the blending, and regression "
        "cannot tell them apart; in the observational data they even cancel. A hard intervention on Z2 "
        f"switches the real effect off, as a randomised trial does. The slope there, {amount:.2f}, is the "
        f"amount to subtract: the correlation with Z2 rises from {accuracy(0):.2f} to "
        f"{accuracy(amount):.4f}. **The graph and every latent are now identified**, apart from units and "
        "sign.",
    )


LESSON = Lesson(
    "Hard interventions finish the job",
    "One regression removes the last mistake. On which data?",
    SCENARIO,
    look,
    predict,
    "In each data set, subtract Ẑ1 until the line is flat. When does Ẑ2 match the truth?",
    (Control("Data", tuple(TARGETS), WATCHED), Control("Amount of Ẑ1 to subtract", amounts(2, 0.05), 0.0)),
    attempt,
    explain,
)
