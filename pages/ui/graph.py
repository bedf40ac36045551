"""The one component that draws graphs, read-only or as an editor."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from crl_core.plots.graph import GraphView, drawing

_HERE = Path(__file__)
_component = st.components.v2.component(
    "crl_graph",
    css=_HERE.with_suffix(".css").read_text(encoding="utf-8"),
    js=_HERE.with_suffix(".js").read_text(encoding="utf-8"),
)

Action = dict[str, Any]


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
        _mount(view, key, height, "select", selected, lambda action: on_select(action["name"]))


def edit_graph(view: GraphView, key: str, height: int, selected: str, act: Callable[[Action], None]) -> None:
    """Draw a graph whose every gesture reaches `act`, with its `kind` and its arguments by name."""
    _mount(view, key, height, "edit", selected, act)


def _mount(
    view: GraphView, key: str, height: int, mode: str, selected: str | None, act: Callable[[Action], None]
) -> None:
    # The browser repeats each action until it is acknowledged, so none is lost when reruns merge.
    done_key = f"{key}_done"

    def receive() -> None:
        for number, action in st.session_state[key].get("actions") or ():
            if number > st.session_state.get(done_key, 0):
                st.session_state[done_key] = number
                act(action)

    settings = {
        "height": height,
        "mode": mode,
        "selected": selected,
        "done": st.session_state.get(done_key, 0),
    }
    _component(key=key, data=drawing(view) | settings, on_actions_change=receive)
