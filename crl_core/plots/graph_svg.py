"""A graph as one SVG picture, which needs no script and prints sharply."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from crl_core.plots.graph import EDGE_STYLES, GraphView, drawing
from crl_core.plots.layout import RADIUS
from crl_core.plots.palette import NEUTRAL

ALONG = np.linspace(0, 1, 120)
GAP = 4  # pixels between a node and an edge's end
MARGIN = 16


def _curve(source: Mapping[str, Any], target: Mapping[str, Any], bend: tuple[float, float]) -> np.ndarray:
    """An edge's points, as complex numbers, from the rim of one node to that of the other."""
    start, end, t = complex(*source["position"]), complex(*target["position"]), ALONG
    sideways = 3 * t * (1 - t) * ((1 - t) * bend[0] + t * bend[1])
    points = start + (end - start) * t + sideways * 1j * np.exp(1j * np.angle(end - start))
    clear = np.ones(len(points), dtype=bool)
    for centre, node in ((start, source), (end, target)):
        beyond = np.maximum(np.abs((points - centre).real) - node["half"] + RADIUS, 0)
        clear &= np.hypot(beyond, (points - centre).imag) > RADIUS + GAP
    return points[clear] if clear.sum() > 1 else points


def _edge(points: np.ndarray, style: Mapping[str, Any], note: str) -> str:
    path = " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in [*points[:-1:4], points[-1]])
    spot = points[int(0.55 * len(points))]
    return (
        f'<polyline points="{path}" fill="none" stroke="{style["colour"]}" stroke-width="2" '
        f'stroke-dasharray="{" ".join(map(str, style["dash"])) or "none"}" marker-end="url(#arrow)"/>'
        f'<text class="note" x="{spot.real:.0f}" y="{spot.imag:.0f}">{escape(note)}</text>'
    )


def _node(node: Mapping[str, Any]) -> str:
    (x, y), half = node["position"], node["half"]
    return (
        f'<g><title>{escape(node["name"])}</title><rect x="{x - half:.1f}" y="{y - RADIUS}" '
        f'width="{2 * half:.1f}" height="{2 * RADIUS}" rx="{RADIUS}" fill="{node["colour"]}"/>'
        f'<text x="{x}" y="{y}" fill="{node["ink"]}">{escape(node["label"])}</text></g>'
    )


def graph_svg(view: GraphView, notes: Mapping[tuple[str, str], str]) -> str:
    """`notes` are written on their edges. The page styles them, as `text.note`."""
    shapes = drawing(view)
    nodes = {node["name"]: node for node in shapes["nodes"]}
    curves = [_curve(nodes[edge["source"]], nodes[edge["target"]], edge["bend"]) for edge in shapes["edges"]]
    corners = [
        complex(*node["position"]) + np.array([1, -1]) * complex(node["half"], RADIUS)
        for node in nodes.values()
    ]
    points = np.concatenate([*corners, *curves])
    left, top = points.real.min() - MARGIN, points.imag.min() - MARGIN
    width, height = np.ptp(points.real) + 2 * MARGIN, np.ptp(points.imag) + 2 * MARGIN
    edges = [
        _edge(curve, EDGE_STYLES[edge.status], notes.get((edge.source, edge.target), ""))
        for edge, curve in zip(view.edges, curves, strict=True)
    ]
    return (
        f'<svg role="img" aria-label="The graph" viewBox="{left:.0f} {top:.0f} {width:.0f} {height:.0f}" '
        f'width="{width:.0f}" font-size="14" text-anchor="middle" dominant-baseline="central">'
        '<marker id="arrow" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" '
        f'orient="auto"><path d="M0,0L10,5L0,10Z" fill="{NEUTRAL}"/></marker>'
        f"{''.join(edges)}{''.join(map(_node, nodes.values()))}</svg>"
    )
