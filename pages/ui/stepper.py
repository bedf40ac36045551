"""Previous and Next through the six steps. The current one lives in the URL, as `?step=4`."""

import streamlit as st

STEPS = {1: "Scores", 2: "Sparsest", 3: "Order", 4: "Graph", 5: "Unmix", 6: "Latents"}


def _go(step: int) -> None:
    st.query_params["step"] = str(step)


def choose_step(title: str) -> int:
    """Draw the page's title beside the controls, and give the current step."""
    # Leaving the page clears the URL, so the step is remembered too.
    asked = {str(step): step for step in STEPS}.get(st.query_params.get("step", ""))
    step = asked or st.session_state.get("last_step", 1)
    st.session_state["last_step"] = st.session_state["step_choice"] = step
    if not asked:
        _go(step)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False, width="stretch")
        st.button("Previous", on_click=_go, args=(max(step - 1, 1),), disabled=step == 1)
        st.segmented_control(
            "Step",
            list(STEPS),
            format_func=lambda each: f"{each} {STEPS[each]}",
            key="step_choice",
            required=True,
            on_change=lambda: _go(st.session_state["step_choice"]),
            label_visibility="collapsed",
        )
        last = len(STEPS)
        st.button("Next", on_click=_go, args=(min(step + 1, last),), disabled=step == last, type="primary")
    return step
