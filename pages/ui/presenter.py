"""The lecturer's tools: hide the truth, enlarge for a projector, download a figure.

Both switches live in the address, so a link carries them.
"""

from collections.abc import Hashable
from pathlib import Path

import streamlit as st

ENLARGED = 1.25  # presenter.css enlarges type by as much

_HERE = Path(__file__)
_downloads = st.components.v2.component(
    "crl_downloads", js=_HERE.with_suffix(".js").read_text(encoding="utf-8"), isolate_styles=False
)


def _switched() -> None:
    st.session_state.pop("revealed", None)
    st.rerun()


def menu() -> None:
    with st.popover("Present", icon=":material/co_present:", key="present"):
        for key, label, about in (
            ("hide", "Hide the truth", "In lessons and on Steps, until you press Reveal."),
            ("large", "Enlarge for a projector", "Larger figures and type, on every page."),
        ):
            st.toggle(label, key=key, bind="query-params", on_change=_switched)
            st.caption(about)
        st.markdown("**Download a figure**")
        _downloads(key="downloads", width=380)
        st.caption("To link to a step of a lesson, copy the browser's address. It keeps both switches.")


def scale() -> float:
    """How much larger than usual figures are drawn."""
    return ENLARGED if st.session_state.get("large") else 1.0


def enlarge_type() -> None:
    # The container is always there, so that the switch does not make the page below it remount.
    with st.container(key="enlarged"):
        if scale() > 1:
            st.html(_HERE.with_suffix(".css"))


def hidden(subject: Hashable) -> bool:
    """The truth about this lesson or scenario is to be kept from the class."""
    return bool(st.session_state.get("hide")) and st.session_state.get("revealed") != subject


def reveal_button(subject: Hashable, key: str = "reveal") -> None:
    if st.button("Reveal", key, type="primary", icon=":material/visibility:"):
        st.session_state["revealed"] = subject
        st.rerun()
