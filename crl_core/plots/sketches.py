"""The plain marks from which the lessons build their panels."""

from collections.abc import Sequence

import numpy as np

from crl_core.arrays import Array
from crl_core.plots.palette import NEUTRAL
from crl_core.plots.panels import BLUE, MOST_POINTS, Label, Panel, Spec, ticks, titled, translucent


def _named(name: str) -> Spec:
    return {"name": name, "showlegend": bool(name), "hoverinfo": "skip"}


def dots(points: Array, colour: str = NEUTRAL, name: str = "", symbol: str = "circle") -> Spec:
    x, y = points[:MOST_POINTS].T
    marker = {"color": translucent(colour, 0.6), "size": 5, "symbol": symbol}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, **_named(name)}


def line(x: Array, y: Array, colour: str = BLUE, name: str = "", dash: str = "solid") -> Spec:
    style = {"color": colour, "width": 3, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, **_named(name)}


def regression_line(points: Array, reach: Array, name: str = "") -> Spec:
    """The least-squares line of the second column on the first, drawn as far as the values of `reach` go."""
    ends = np.array([reach[:MOST_POINTS].min(), reach[:MOST_POINTS].max()])
    return line(ends, np.polyval(np.polyfit(points[:, 0], points[:, 1], 1), ends), name=name)


def plane(title: str, traces: list[Spec], across: str, up: str) -> Panel:
    return Panel(title, traces, titled(across), titled(up))


def bars(title: str, values: Array, labels: Sequence[Label], across: str = "", digits: int = 2) -> Panel:
    """Each bar with its value written above it, so that a zero shows too."""
    trace = {
        "type": "bar",
        "y": values,
        "marker": {"color": [label.colour or BLUE for label in labels]},
        "text": [f"{value:.{digits}f}" if value else "0" for value in values],
        "textposition": "outside",
        "hoverinfo": "skip",
    }
    up = {"range": [0, 1.25 * (values.max() or 1)], "tickvals": []}
    return Panel(title, [trace], ticks(labels) | (titled(across) if across else {}), up)
