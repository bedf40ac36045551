"""The change matrix on its way from dense to sparsest to triangular: steps 1 to 4."""

import numpy as np
import plotly.graph_objects as go

from crl_core.plots.matrices import magnitudes, pattern, staircase
from crl_core.plots.panels import BLUE, Label, Panel, figure, ticks, titled
from crl_core.plots.walk import Walk
from crl_core.recovery.changes import permuted
from crl_core.recovery.records import ChangeMatrix

HEIGHT = 300
MOST_ROWS = 100  # of X, which can have thousands of columns
ACROSS = "Environment"


def _panels(walk: Walk, changes: ChangeMatrix, title: str, raw: bool = False) -> tuple[Panel, Panel]:
    """The magnitudes, then the 0/1 pattern."""
    heading = f"<b>{title}</b>: {changes.pattern.sum()} of {changes.pattern.size} change"
    if raw:
        changes = permuted(changes, np.arange(len(changes.rows))[:MOST_ROWS], np.arange(len(changes.columns)))
    rows = [(walk.columns if raw else walk.latents)[row] for row in changes.rows]
    columns = _environments(walk, changes)
    return (
        magnitudes("How much each changes", changes.magnitude, changes.pattern, rows, columns, ACROSS),
        pattern(heading, changes.pattern, rows, columns, ACROSS),
    )


def _environments(walk: Walk, changes: ChangeMatrix) -> list[Label]:
    return [Label(walk.recovery.environments[column]) for column in changes.columns]


def raw_figure(walk: Walk) -> go.Figure:
    """Step 1: the changes along the columns of X, and how many directions each environment spans."""
    step = walk.recovery.steps.scores
    sizes, ones = _panels(walk, step.raw, "Raw X", raw=True)
    columns = _environments(walk, step.raw)
    bars = {
        "type": "bar",
        "y": step.ranks[step.raw.columns],
        "marker": {"color": BLUE},
        "customdata": [column.hover for column in columns],
        "hovertemplate": "%{customdata}: rank %{y}<extra></extra>",
    }
    up = {"dtick": 1 + int(step.ranks.max()) // 8, "rangemode": "nonnegative"}
    ranks = Panel("Directions spanned (rank)", [bars], {**ticks(columns, 10), **titled(ACROSS)}, up)
    return figure([ones, sizes, ranks], HEIGHT)


def sparsest_figure(walk: Walk) -> go.Figure:
    """Step 2: from the raw pattern to the sparsest."""
    steps = walk.recovery.steps
    sizes, ones = _panels(walk, steps.sparsest.changes, "→ Encoded Ẑ")
    return figure([_panels(walk, steps.scores.raw, "Raw X", raw=True)[1], ones, sizes], HEIGHT)


def order_figure(walk: Walk) -> go.Figure:
    """Step 3: the same entries, permuted to be upper triangular."""
    steps = walk.recovery.steps
    changes = steps.order.changes
    sizes, ones = _panels(walk, changes, "→ Sorted")
    if len(changes.rows) == len(changes.columns):
        ones.shapes = sizes.shapes = [staircase(len(changes.rows))]
    return figure([_panels(walk, steps.sparsest.changes, "Unsorted")[1], ones, sizes], HEIGHT)


def reading_figure(walk: Walk, final: bool = False) -> go.Figure:
    """Step 4: each column's target, and above it the arrows into that target. `final` reads step 5's."""
    steps = walk.recovery.steps
    changes = steps.unmixing.changes if final else steps.order.changes
    targets = walk.recovery.targets[changes.columns]
    columns = [
        walk.latents[target] if target >= 0 else environment
        for target, environment in zip(targets, _environments(walk, changes), strict=True)
    ]
    rows, edges = [walk.latents[row] for row in changes.rows], changes.rows[:, None] != targets
    across = "The environment's target"
    return figure(
        [pattern("Row → column", changes.pattern, rows, columns, across, edges, "→")], HEIGHT, width=270
    )


def remix_figure(walk: Walk, mixed: ChangeMatrix) -> go.Figure:
    """The change matrix of an encoder mixed by hand, with the entries that it gained marked."""
    gained = mixed.pattern & ~walk.recovery.steps.order.changes.pattern
    sizes, ones = _panels(walk, mixed, "Your encoder")
    rows = [walk.latents[row] for row in mixed.rows]
    marked = pattern(ones.title, mixed.pattern, rows, _environments(walk, mixed), ACROSS, gained, "+1")
    return figure([marked, sizes], HEIGHT, width=800)
