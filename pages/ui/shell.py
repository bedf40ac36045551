"""What surrounds every page: the scenario's toolbar, and the one place where errors become messages."""

import logging
from collections.abc import Callable

import streamlit as st

from crl_core.errors import InputError
from pages.ui import state
from pages.ui.text import plain


def run_page(page: Callable[[], None]) -> None:
    try:
        page()
    except InputError as error:
        _way_back(plain(error))
    except Exception:
        logging.getLogger(__name__).exception("A page failed")
        _way_back(
            "This page could not be drawn. Your scenario is safe, and the server's log has the details."
        )


def _way_back(message: str) -> None:
    st.error(message, icon=":material/error:")
    with st.container(horizontal=True):
        st.button("Undo the last change", on_click=state.undo, disabled=not state.can_undo(), type="primary")
        st.button("Load the default scenario", on_click=state.set_scenario, args=(state.DEFAULT,))
