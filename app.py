"""CRL Explorer. Start it with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

PAGES = Path(__file__).parent / "pages"


def main() -> None:
    from pages.ui.shell import run_page

    st.set_page_config(page_title="CRL Explorer", layout="wide")
    pages = [
        st.Page(PAGES / "start.py", title="Start", icon=":material/home:", default=True),
        st.Page(PAGES / "build.py", title="Build", icon=":material/account_tree:"),
        st.Page(PAGES / "simulate.py", title="Simulate", icon=":material/scatter_plot:"),
        st.Page(PAGES / "steps.py", title="Steps", icon=":material/stairs:"),
    ]
    run_page(st.navigation(pages, position="top").run)


# Without st.App, a link straight to a page of a fresh server would bypass this file.
app = st.App(main)
