"""Several panels in one Plotly figure, which a browser draws much faster than several figures.

Text and backgrounds are left to the theme, and greys are translucent, so a figure suits light and dark pages.
"""

import html
import math
import re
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
LETTER = 7  # pixels: the width of a tick label's letter, with some to spare
TITLE = 24  # pixels: the room that an axis's title takes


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


def _label_width(axis: Spec) -> float:
    """Of the axis's longest tick label, in pixels."""
    shown = [html.unescape(re.sub("<.*?>", "", text)) for text in axis.get("ticktext", ["-0.5"])]
    return LETTER * max(map(len, shown), default=0)


def _slant(axis: Spec, room: float) -> int:
    """The angle of the labels along a panel `room` pixels wide."""
    return 45 if _label_width(axis) * len(axis.get("ticktext", ())) > room else 0


def figure(
    panels: Sequence[Panel],
    height: int,
    columns: int | None = None,
    shares: Sequence[float] = (),
    width: int = 1150,
    spare: int = 0,
) -> go.Figure:
    """Lay panels out in rows, of equal height unless given `shares`, for a page about `width` pixels wide.

    The room for labels is worked out here, since Plotly's automatic margins draw a figure several times.
    `spare` pixels stay free at the bottom.
    """
    columns = columns or len(panels)
    rows = math.ceil(len(panels) / columns)
    legend = any(trace.get("showlegend") for panel in panels for trace in panel.traces)
    beside = max(_label_width(panel.y) + 14 + TITLE * ("title" in panel.y) for panel in panels)
    slants = [_slant(panel.x, width / columns - beside) for panel in panels]
    below = [
        26 + TITLE * ("title" in panel.x) + 0.7 * _label_width(panel.x) * bool(slant)
        for panel, slant in zip(panels, slants, strict=True)
    ]
    margin = {
        "l": beside,
        "r": 16,
        "t": 58 if legend else 30,
        "b": spare + max(below[(rows - 1) * columns :]),
    }
    inner = height - margin["t"] - margin["b"]
    gap, row_gap = (beside + 16) / width, (max(below[:columns]) + 30) / inner
    wide = (1 - gap * (columns - 1)) / columns
    talls = [share * (1 - row_gap * (rows - 1)) for share in shares or [1 / rows] * rows]
    traces: list[Spec] = []
    layout: Spec = {"annotations": [], "shapes": []}
    for index, (panel, slant) in enumerate(zip(panels, slants, strict=True)):
        suffix = str(index + 1) if index else ""
        x, y = f"x{suffix}", f"y{suffix}"
        row, column = divmod(index, columns)
        left, top = column * (wide + gap), 1 - sum(talls[:row]) - row * row_gap
        axis = {"zeroline": False, "gridcolor": FAINT, "automargin": False, "fixedrange": True}
        across = {"anchor": y, "domain": [left, min(1, left + wide)], "tickangle": slant}
        layout[f"xaxis{suffix}"] = axis | across | panel.x
        layout[f"yaxis{suffix}"] = axis | {"anchor": x, "domain": [max(0, top - talls[row]), top]} | panel.y
        traces += [{"showlegend": False, **trace, "xaxis": x, "yaxis": y} for trace in panel.traces]
        layout["shapes"] += [{"xref": x, "yref": y, **shape} for shape in panel.shapes]
        heading = {"text": panel.title, "showarrow": False, "font": {"size": 14}, "yshift": 4}
        place = {"xref": "paper", "yref": "paper", "x": left + wide / 2, "y": top}
        layout["annotations"].append({**heading, **place, "xanchor": "center", "yanchor": "bottom"})
    layout |= {
        "height": height,
        "margin": {**margin, "pad": 3, "autoexpand": False},
        "showlegend": legend,
        "legend": {
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "yanchor": "bottom",
            "y": 1 + 28 / inner,
        },
        "plot_bgcolor": CLEAR,
        "barmode": "overlay",
        "hovermode": "closest",
        "template": {},  # copying Plotly's own would take longer than making the figure
    }
    # Validation costs more than everything else in a click, so the tests do it instead.
    return go.Figure({"data": traces, "layout": layout}, _validate=False)
