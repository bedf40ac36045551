"""One button for each way to break the scenario."""

from functools import partial
from pathlib import Path

import streamlit as st

from crl_core.checks.breakages import breakages_for
from crl_core.checks.records import Breakage
from crl_core.model.scenario import Scenario
from pages.ui import state, verdicts
from pages.ui.controls import bound


def _break(breakage: Breakage) -> None:
    name = state.selected()
    verdicts.change_and_focus(lambda now: breakage.apply(now, name), breakage.check, None)


def _buttons(scenario: Scenario, per_node: bool) -> None:
    for each in breakages_for(scenario):
        if each.per_node == per_node:
            st.button(each.label, f"break_{each.key}", each.explanation, partial(_break, each))


def show_breakages(scenario: Scenario) -> None:
    row = partial(st.container, horizontal=True, vertical_alignment="center", gap="xsmall")
    st.html(Path(__file__).with_suffix(".css"))
    with st.container(key="breakages", gap="xsmall"):
        with row():
            st.markdown("**Break node**", width="content")
            choice = bound("break_node", state.selected(), state.select)
            st.selectbox("Node to break", scenario.names, label_visibility="collapsed", width=110, **choice)
            _buttons(scenario, per_node=True)
        with row():
            st.markdown("**Or the whole model**", width="content")
            _buttons(scenario, per_node=False)
