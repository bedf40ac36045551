"""The one way in which a figure reaches a page."""

import plotly.graph_objects as go
import streamlit as st

# Streamlit's theme greys a chart's text, which is too faint inside a matrix or on a projector.
INK = """<style>.stPlotlyChart :is(.textpoint text, .annotation-text, .legendtext, .xaxislayer-above text,
.yaxislayer-above text) { fill: currentColor !important; fill-opacity: 1 !important; }</style>"""


def show(figure: go.Figure, key: str, alt: str | None = None) -> None:
    """Draw a figure. `alt` describes it for screen readers."""
    config = {
        "displaylogo": False,
        # A list of our own leaves out Plotly's button that uploads a chart to its cloud.
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"filename": key, "scale": 2},
    }
    st.html(INK)
    st.plotly_chart(figure, key=key, config=config, alt=alt)
