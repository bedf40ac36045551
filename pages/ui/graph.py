"""The one component that draws graphs, read-only or as an editor."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from crl_core.plots.graph import GraphView, drawing
from pages.ui import presenter

_HERE = Path(__file__)
_component = st.components.v2.component(
    "crl_graph",
    css=_HERE.with_suffix(".css").read_text(encoding="utf-8"),
    js=_HERE.with_suffix(".js").read_text(encoding="utf-8"),
)

Action = dict[str, Any]
Act = Callable[[list[Action]], None]


def show_graph(
    view: GraphView,
    key: str,
    height: int = 320,
    selected: str | None = None,
    on_select: Callable[[str], None] | None = None,
) -> None:
    """Draw a graph. With `on_select`, a click on a node calls it with the node's name."""
    if on_select is None:
        _mount(view, key, height, "view", selected, lambda _: None)
    else:
        _mount(view, key, height, "select", selected, lambda actions: on_select(actions[-1]["name"]))


def edit_graph(view: GraphView, key: str, height: int, selected: str, act: Act) -> None:
    """Draw a graph whose gestures reach `act` in order, each with its `kind` and its arguments by name."""
    _mount(view, key, height, "edit", selected, act)


def _mount(view: GraphView, key: str, height: int, mode: str, selected: str | None, act: Act) -> None:
    # The browser repeats each action until it is acknowledged, so none is lost when reruns merge.
    done_key = f"{key}_done"

    def receive() -> None:
        sent, done = st.session_state[key].get("actions") or [], st.session_state.get(done_key, 0)
        if new := [action for number, action in sent if number > done]:
            st.session_state[done_key] = sent[-1][0]
            act(new)

    settings = {
        "height": round(height * presenter.scale()),
        "enlarged": presenter.scale(),
        "mode": mode,
        "selected": selected,
        "done": st.session_state.get(done_key, 0),
    }
    _component(key=key, data=drawing(view) | settings, on_actions_change=receive)
