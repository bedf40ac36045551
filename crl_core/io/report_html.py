"""One HTML page that holds an analysis, its figures and Plotly itself, so that it opens offline."""

from functools import cache

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from crl_core.data.analysis import Analysis
from crl_core.data.stability import STABLE
from crl_core.io.analysis_results import describe_analysis
from crl_core.plots.analysis import (
    MOST_PANELS,
    claimed_view,
    environments_figure,
    loadings_figure,
    stability_figure,
)
from crl_core.plots.diagnosis import item_figure
from crl_core.plots.general import pairing_figure
from crl_core.plots.general_narration import pairing
from crl_core.plots.graph_svg import graph_svg
from crl_core.plots.narration import Caption
from crl_core.plots.walk import Walk

WIDTH = 1080  # pixels
ITEM_WIDTH = 620
MOST_NOTES = 24  # edges; on more, the notes would hide the graph


def _figure_json(figure: go.Figure) -> str:
    # The page colours figures to suit its theme, which Plotly's own template would override.
    spec = figure.to_plotly_json()
    spec["layout"].pop("template", None)
    return str(to_json_plotly(spec))


@cache
def _template() -> Template:
    pages = Environment(loader=PackageLoader("crl_core.io", "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["figure_json"] = _figure_json
    return pages.get_template("report.html.jinja")


def _graph(analysis: Analysis) -> str:
    edges = analysis.graph.edges(data="stability")
    notes = {
        (j, i): f"{share:.0%}" for j, i, share in edges if share is not None and len(edges) <= MOST_NOTES
    }
    return graph_svg(claimed_view(analysis), notes)


def _pairing(analysis: Analysis) -> tuple[go.Figure, Caption] | None:
    if not (analysis.recovery and analysis.recovery.pairing):
        return None
    walk = Walk(analysis.recovery, analysis.dataset.observational.to_numpy())
    return pairing_figure(walk), pairing(walk)


def report_html(analysis: Analysis) -> str:
    loadings = analysis.loadings
    firsts = range(0, len(loadings.latents) if loadings else 0, MOST_PANELS)
    return _template().render(
        result=describe_analysis(analysis),
        analysis=analysis,
        items=[(item, item_figure(item, ITEM_WIDTH)) for item in analysis.diagnosis.items],
        graph=_graph(analysis) if analysis.diagnosis.claimed else None,
        pairing=_pairing(analysis),
        stable=STABLE,
        stability=stability_figure(analysis, WIDTH),
        loadings=[loadings_figure(loadings, WIDTH, first) for first in firsts if loadings],
        latents=[environments_figure(analysis, WIDTH, first) for first in firsts],
        plotly=get_plotlyjs(),
    )
