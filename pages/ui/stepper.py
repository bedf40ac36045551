"""Previous and Next through the six steps. The current one lives in the URL, as `?step=4`.

Every step is on the page and the browser shows one of them, so taking a step costs the server nothing.
"""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

STEPS = {1: "Scores", 2: "Sparsest", 3: "Order", 4: "Graph", 5: "Unmix", 6: "Latents"}
LEARNING_STEPS = {1: "Data", 2: "Pairs", 3: "Objective", 4: "Train", 5: "Graph", 6: "Latents"}

_HERE = Path(__file__)
_component = st.components.v2.component(
    "crl_stepper",
    css=_HERE.with_suffix(".css").read_text(encoding="utf-8"),
    js=_HERE.with_suffix(".js").read_text(encoding="utf-8"),
)


def step_places(heading: DeltaGenerator, names: dict[int, str]) -> dict[int, DeltaGenerator]:
    """Add the controls to the page's heading, and give each step's container."""
    with heading:
        _component(key="stepper", data={"names": list(names.values())}, width="content")
    with st.container(gap=None):
        return {step: st.container(key=f"walk_step_{step}") for step in names}
