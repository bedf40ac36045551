"""Several panels in one Plotly figure, which a browser draws much faster than several figures.

Text and backgrounds are left to the theme, and greys are translucent, so a figure suits light and dark pages.
"""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go

Spec = dict[str, Any]

FAINT = "rgba(138,143,152,0.16)"
BLUE = "#2f80c9"
VERMILION = "#d55e00"
CLEAR = "rgba(0,0,0,0)"

MOST_POINTS = 400  # per cloud: enough to show a shape, few enough to draw at once
MOST_TICKS = 16
LONGEST_LABEL = 14
ROW_GAP = 80  # pixels, for one row's axis and the next one's titles
MARGINS = 85  # pixels, roughly, above and below the panels


def literal(text: str, longest: int | None = LONGEST_LABEL) -> str:
    """Text that Plotly shows as it is, reading no tag, template or TeX into it."""
    if longest and len(text) > longest:
        kept = longest // 2
        text = f"{text[:kept]}…{text[kept + 1 - longest :]}"
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%", "&#37;")


@dataclass(frozen=True)
class Label:
    """The name of a node, column or environment. A node also has its colour."""

    text: str
    colour: str | None = None

    @property
    def tick(self) -> str:
        dot = f'<span style="color:{self.colour}">●</span> ' if self.colour else ""
        return dot + literal(self.text)

    @property
    def hover(self) -> str:
        return literal(self.text, None)


def column_labels(count: int) -> list[Label]:
    return [Label(f"X{column}") for column in range(1, count + 1)]


def ticks(labels: Sequence[Label], most: int = MOST_TICKS) -> Spec:
    """An axis with a label at 0, 1, 2, …, thinned where they would collide."""
    places = range(0, len(labels), max(1, math.ceil(len(labels) / most)))
    return {
        "tickvals": list(places),
        "ticktext": [labels[place].tick for place in places],
        "range": [-0.5, len(labels) - 0.5],
        "showgrid": False,
    }


def titled(text: str) -> Spec:
    return {"title": {"text": text, "standoff": 6}}


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


@dataclass
class Panel:
    """Traces and shapes on one pair of axes."""

    title: str
    traces: list[Spec]
    x: Spec = field(default_factory=dict)
    y: Spec = field(default_factory=dict)
    shapes: list[Spec] = field(default_factory=list)


def figure(
    panels: Sequence[Panel],
    height: int,
    columns: int | None = None,
    gap: float = 0.09,
    shares: Sequence[float] = (),
) -> go.Figure:
    """Lay panels out in rows. `gap` is the part of the width between neighbours; rows have equal `shares`."""
    columns = columns or len(panels)
    rows = math.ceil(len(panels) / columns)
    row_gap = ROW_GAP / (height - MARGINS)
    wide = (1 - gap * (columns - 1)) / columns
    talls = [share * (1 - row_gap * (rows - 1)) for share in shares or [1 / rows] * rows]
    traces: list[Spec] = []
    layout: Spec = {"annotations": [], "shapes": []}
    for index, panel in enumerate(panels):
        suffix = str(index + 1) if index else ""
        x, y = f"x{suffix}", f"y{suffix}"
        row, column = divmod(index, columns)
        left, top, tall = column * (wide + gap), 1 - sum(talls[:row]) - row * row_gap, talls[row]
        axis = {"zeroline": False, "gridcolor": FAINT, "automargin": True}
        layout[f"xaxis{suffix}"] = {**axis, "anchor": y, "domain": [left, min(1, left + wide)], **panel.x}
        layout[f"yaxis{suffix}"] = {**axis, "anchor": x, "domain": [max(0, top - tall), top], **panel.y}
        traces += [{"showlegend": False, **trace, "xaxis": x, "yaxis": y} for trace in panel.traces]
        layout["shapes"] += [{"xref": x, "yref": y, **shape} for shape in panel.shapes]
        heading = {"text": panel.title, "showarrow": False, "font": {"size": 14}, "yshift": 4}
        place = {"xref": "paper", "yref": "paper", "x": left + wide / 2, "y": top}
        layout["annotations"].append({**heading, **place, "xanchor": "center", "yanchor": "bottom"})
    legend = any(trace["showlegend"] for trace in traces)
    layout |= {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 58 if legend else 30, "b": 10},
        "showlegend": legend,
        "legend": {
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "yanchor": "bottom",
            "y": 1 + 26 / (height - MARGINS),
        },
        "plot_bgcolor": CLEAR,
        "barmode": "overlay",
        "hovermode": "closest",
    }
    # Validation costs more than everything else in a click, so the tests do it instead.
    return go.Figure({"data": traces, "layout": layout}, _validate=False)
