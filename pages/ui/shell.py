"""What surrounds every page: the scenario's toolbar, and the one place where errors become messages."""

import logging
from pathlib import Path

import streamlit as st

from crl_core.errors import InputError
from pages.ui import sharing, state
from pages.ui.text import plain


def run_page(page: st.Page) -> None:
    logo = str(Path(__file__).with_name("logo.svg"))
    st.set_page_config(f"{page.title} · CRL Explorer", logo, layout="wide")
    st.logo(logo)
    st.html(Path(__file__).with_suffix(".css"))
    try:
        sharing.open_link()
        _toolbar()
        _refusal()
        page.run()
    except InputError as error:
        _way_back(plain(error))
    except Exception:
        logging.getLogger(__name__).exception("A page failed")
        _way_back(
            "This page could not be drawn. Your scenario is safe, and the server's log has the details."
        )


def _toolbar() -> None:
    with st.container(key="toolbar", horizontal=True, vertical_alignment="center"):
        for label, action, possible in (
            ("Undo", state.undo, state.can_undo()),
            ("Redo", state.redo, state.can_redo()),
        ):
            icon = f":material/{label.lower()}:"
            st.button(
                label, label.lower(), on_click=action, icon=icon, disabled=not possible, type="tertiary"
            )
        with st.popover("Save and share", icon=":material/ios_share:"):
            sharing.menu()


def _refusal() -> None:
    # The outer container is always there, so that a message does not make the page below it remount.
    with st.container(key="notices"):
        if refusal := state.take_refusal():
            with st.container(key="refusal", horizontal=True, vertical_alignment="center", wrap=False):
                st.error(f"**Nothing was changed.** {plain(refusal)}", icon=":material/block:")
                st.button("Dismiss", type="tertiary")


def _way_back(message: str) -> None:
    st.error(message, icon=":material/error:")
    with st.container(horizontal=True):
        st.button("Undo the last change", on_click=state.undo, disabled=not state.can_undo(), type="primary")
        st.button("Load the default scenario", on_click=state.set_scenario, args=(state.DEFAULT,))
