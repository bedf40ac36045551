"""A square grid over two latents, and what a transform or an encoder makes of it."""

import numpy as np

from crl_core.arrays import Array
from crl_core.plots.palette import NODE_COLOURS
from crl_core.plots.panels import Panel, Spec, titled

LINES, POINTS = 9, 30
REACH = (0.03, 0.97)  # quantiles; further out an encoder has seen too few samples


def square_grid(latents: Array) -> Array:
    """Rows of points: the lines on which the first latent is constant, then those of the second."""
    low, high = np.quantile(latents, REACH, axis=0)
    lines = np.stack(np.meshgrid(np.linspace(0, 1, LINES), np.linspace(0, 1, POINTS), indexing="ij"), axis=-1)
    return low + (high - low) * np.stack([lines, lines[..., ::-1]]).reshape(-1, 2)


def flattened(points: Array) -> tuple[Array, str, str]:
    """Two coordinates to draw samples of X in, and their names."""
    if points.shape[1] == 2:
        return points, "X1", "X2"
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    return centred @ axes.T, "Widest direction of X", "Second widest"


def bare_plane(title: str, traces: list[Spec], across: str, up: str) -> Panel:
    """Without numbers or grid lines of its own, which would compete with the grid that is drawn."""
    bare = {"tickvals": [], "ticktext": [], "showgrid": False}
    return Panel(title, traces, bare | titled(across), bare | titled(up))


def grid_panel(
    title: str, points: Array, across: str, up: str, colours: tuple[str | None, ...] = NODE_COLOURS[:2]
) -> Panel:
    """For the image of a `square_grid`. A line has the colour of the latent that is fixed on it."""
    families = np.pad(
        points.reshape(2, LINES, POINTS, 2), [(0, 0), (0, 0), (0, 1), (0, 0)], constant_values=np.nan
    )
    traces: list[Spec] = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": np.float32(lines[..., 0].ravel()),
            "y": np.float32(lines[..., 1].ravel()),
            "line": {"color": colour, "width": 1.6},
            "hoverinfo": "skip",
        }
        for lines, colour in zip(families, colours, strict=True)
    ]
    return bare_plane(title, traces, across, up)
