"""Every blend of the measurements is an equally good cause, until an experiment tests it."""

import numpy as np

from crl_core.arrays import Array
from crl_core.graphs import chain
from crl_core.lessons.lesson import HEIGHT, Control, Lesson, Picture, Question, Scene
from crl_core.lessons.worlds import intervention_on, simulated
from crl_core.model.scenario import Scenario
from crl_core.plots.graph import scenario_view
from crl_core.plots.panels import VERMILION, figure
from crl_core.plots.sketches import dots, line, plane, regression_line

SCENARIO = Scenario.from_graph(
    chain(2), mechanism={"kind": "linear", "weights": [1]}, interventions=[{"kind": "hard", "strength": 1.5}]
).replace(transform={"kind": "linear", "observed": 2, "condition": 1.5})
ANGLES = tuple(range(0, 181, 5))
WATCHED, TESTED = "Observational only", "Add an intervention on Z1"
SURVIVES = 1.05  # a line's error may grow by this factor, since the slider's angles are coarse


def _data() -> tuple[Array, Array]:
    """X when watching, and under the intervention on the cause."""
    simulation = simulated(SCENARIO)
    return simulation.observational, simulation.interventional[intervention_on(simulation.world, 0).name]


def turned(degrees: float) -> Array:
    """The encoder whose cause lies at this angle from X1, and whose effect lies square to it."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _true_encoder() -> Array:
    return np.linalg.inv(simulated(SCENARIO).world.decoder.matrix)


def true_angle() -> float:
    across, up = _true_encoder()[0]
    return float(np.degrees(np.arctan2(up, across)) % 180)


def _errors(encoder: Array) -> list[float]:
    """Of the observational regression of effect on cause: where it was fitted, and in the experiment."""
    both = [(table @ encoder.T).T for table in _data()]
    fitted = np.polyfit(both[0][0], both[0][1], 1)
    return [float(np.sqrt(np.mean((effect - np.polyval(fitted, cause)) ** 2))) for cause, effect in both]


def fit(encoder: Array) -> float:
    """The log-likelihood per sample of X, for a normal cause and a regression with normal errors."""
    spread = np.std(_data()[0] @ encoder[0])
    return float(np.log(abs(np.linalg.det(encoder)) / (2 * np.pi * np.exp(1) * spread * _errors(encoder)[0])))


def error_growth(encoder: Array) -> float:
    before, after = _errors(encoder)
    return after / before


def _world() -> tuple[Picture, ...]:
    simulation = simulated(SCENARIO)
    panels = [
        plane("<b>Hidden</b>: the latents", [dots(simulation.latents)], "Z1", "Z2"),
        plane("<b>Measured</b>: two blends of them", [dots(simulation.observational)], "X1", "X2"),
    ]
    return (
        Picture("Z1 causes Z2", scenario_view(SCENARIO)),
        Picture("The latents beside the measurements", figure(panels, HEIGHT, width=850)),
    )


def look() -> Scene:
    first, second = (
        f"{a:.2f} Z1 {'+' if b > 0 else '−'} {abs(b):.2f} Z2" for a, b in np.linalg.inv(_true_encoder())
    )
    return Scene(
        _world(),
        "Two latents, and two instruments that each pick up both.",
        "Think of Z1 as a hormone level and Z2 as the growth that it drives: Z2 = Z1 + noise. Nobody can "
        f"measure either. The instruments report X1 = {first} and X2 = {second}, and an analyst does not "
        f"know those weights.\n\nThe analyst gets only the right-hand cloud, {SCENARIO.samples:,} rows of "
        "observational data, and wants the cause and the effect back.",
    )


def predict() -> Question:
    fits = {
        "The true one, Z1 → Z2": fit(_true_encoder()),
        "X1 → X2": fit(turned(0)),
        "X2 → X1": fit(turned(90)),
    }
    best = [name for name, value in fits.items() if np.isclose(value, max(fits.values()))]
    true, forwards, backwards = fits.values()
    return Question(
        _world(),
        "Three analysts each name a cause and regress an effect on it. One has guessed the true latents. "
        "Whose whole model, cause and regression together, fits the observational data best?",
        {name: best == [name] for name in fits} | {"All three fit equally well": len(best) == len(fits)},
        f"The log-likelihood per row is {true:.4f} for Z1 → Z2, {forwards:.4f} for X1 → X2 "
        f"and {backwards:.4f} for X2 → X1.",
    )


def attempt(degrees: int, data: str) -> Scene:
    encoder = turned(degrees)
    watched, tested = _data()
    cause = np.outer([-3, 3], encoder[0]) * watched.std()
    measured = [dots(watched, name="Observational"), line(cause[:, 0], cause[:, 1], VERMILION, "Your cause")]
    guessed, moved = watched @ encoder.T, tested @ encoder.T
    traces = [
        dots(guessed),
        regression_line(guessed, (moved if data == TESTED else guessed)[:, 0], "Observational fit"),
    ]
    lead = f"Log-likelihood per row: {fit(encoder):.4f}."
    text = f"Your cause is Ẑ1 = {encoder[0, 0]:.2f} X1 + {encoder[0, 1]:.2f} X2. Can another angle do better?"
    if data == TESTED:
        traces.insert(0, dots(moved, "#009E73", "Intervention on Z1", "diamond"))
        growth = error_growth(encoder)
        lead = f"On the new data, your observational line's error is {growth:.2f} times what it was."
        text = (
            "The line survives the intervention: you have found the cause."
            if growth < SURVIVES
            else "The intervention spreads Z1 out and leaves the rule for Z2 alone, so a line from the true "
            "cause would predict as well as before. Turn the angle until this is about 1."
        )
    panels = [
        plane("<b>Measured</b>", measured, "X1", "X2"),
        plane("<b>Your regression</b>", traces, "Your cause Ẑ1", "Your effect Ẑ2"),
    ]
    return Scene(
        (Picture("Your cause and its regression", figure(panels, HEIGHT + 30, width=850)),), lead, text
    )


def explain() -> Scene:
    angles, across = np.array(ANGLES), "Angle of the supposed cause, in degrees"
    fits, growths = (
        np.array([measure(turned(angle)) for angle in ANGLES]) for measure in (fit, error_growth)
    )
    truth = line(
        np.full(2, true_angle()), np.array([0.8, growths.max()]), VERMILION, "The true cause", "dash"
    )
    panels = [
        plane("<b>Watching</b>: fit to the data", [line(angles, fits.round(6))], across, "Log-likelihood"),
        plane(
            "<b>Intervening</b>: error of the observational line",
            [line(angles, growths), truth],
            across,
            "Times larger",
        ),
    ]
    return Scene(
        (Picture("Fit and error at every angle", figure(panels, HEIGHT)),),
        "Watching cannot choose between explanations. An intervention can.",
        "An oval cloud can be described by a regression from any direction, so no amount of observational "
        "data identifies this cause. An intervention on Z1 leaves the mechanism of Z2 as it was, and only "
        f"the true regression is that mechanism. Its error is least at {ANGLES[growths.argmin()]}°, where "
        f"the true cause lies at {true_angle():.0f}°; elsewhere it gets up to {growths.max():.1f} times as "
        "large. The method builds on this: **look for the variables in which an experiment changes "
        "little.**",
    )


LESSON = Lesson(
    "Why observational data is not enough",
    "Can the best-fitting regression tell cause from effect?",
    SCENARIO,
    look,
    predict,
    "Pick any blend as the cause, and try for a better fit. Then add the intervention and search again.",
    (
        Control("Angle of your cause (0° is X1, 90° is X2)", ANGLES, 0),
        Control("Data", (WATCHED, TESTED), WATCHED),
    ),
    attempt,
    explain,
    page="simulate",
)
