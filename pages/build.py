"""Build: the graph, each node's law and intervention, and the transform."""

import streamlit as st

from pages.ui import editor, settings, state, structure
from pages.ui.paths import page_path

scenario = state.scenario()
view = structure.surrounded_view(scenario)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Build a world", anchor=False)
    st.page_link(
        page_path("simulate"), label="Simulate it", icon=":material/arrow_forward:", icon_position="right"
    )

if len(scenario.nodes) > editor.LARGE_GRAPH:
    drawing = st.container()
    facts, node = st.columns([2, 1], gap="medium")
else:
    drawing, node = st.columns([2, 1], gap="medium")
    facts = st.container()

with drawing:
    by_keyboard = editor.tools(view)
    editor.canvas(view)
if by_keyboard:
    with node.container(border=True):
        editor.keyboard_forms(scenario)
with node.container(border=True, key="node_settings"):
    settings.node_settings()
with facts, st.grid(min_column_width=420, border=True):
    with st.container():
        structure.explain_surrounded(scenario)
    with st.container():
        structure.explain_orders(scenario)
with st.grid(min_column_width=420, border=True):
    with st.container():
        settings.transform_settings()
    with st.container():
        settings.sampling_settings()
