"""The controls for a node's law, and for how the latents are observed."""

import streamlit as st

from crl_core.model import editing
from crl_core.model.interventions import Intervention
from crl_core.model.mechanisms import Mechanism
from crl_core.model.noises import Noise
from crl_core.model.parts import Part
from crl_core.model.transforms import Transform
from pages.ui import state
from pages.ui.controls import attempt, bound, field_controls, part_controls
from pages.ui.text import plain, sentence_list


def node_settings() -> None:
    name, parents = state.selected_with_parents()

    def select(chosen: str) -> None:
        state.select(chosen)
        st.rerun(["canvas", "node"])

    st.selectbox("Selected node", state.scenario().names, **bound("node_name", name, select))
    purposes: dict[type[Part], str] = {
        Mechanism: f"How {plain(name)} depends on {sentence_list(parents)}."
        if parents
        else f"{plain(name)} has no parents, so it is noise alone. A mechanism applies once it has one.",
        Noise: f"The randomness N that {plain(name)} has of its own.",
        Intervention: f"What one environment does to {plain(name)}, with strength s.",
    }
    tabs = st.tabs([family.__name__ for family in purposes], key="node_part", on_change="rerun")
    for tab, (family, purpose) in zip(tabs, purposes.items(), strict=True):
        if tab.open:
            with tab:
                st.caption(purpose)
                _slot(name, family.__name__.lower(), family)


def _slot(name: str, slot: str, family: type[Part]) -> None:
    part_controls(
        family,
        family.__name__,
        slot,
        lambda now: editing.part_of(now.node(name), slot),
        lambda now, part: editing.with_part(now, [name], slot, part),
    )
    parts = {editing.part_of(node, slot) for node in state.scenario().nodes}
    st.button(
        "All nodes have this" if len(parts) == 1 else "Apply to all nodes",
        key=f"{slot}_to_all",
        on_click=attempt,
        args=(editing.share_part, name, slot),
        icon=":material/done_all:",
        disabled=len(parts) == 1 or editing.part_of(state.scenario().node(name), slot) is None,
    )


def transform_settings() -> None:
    st.subheader("Transform", anchor=False)
    st.caption("How the latents Z are mixed into the columns X that recovery sees.")
    part_controls(
        Transform,
        "Transform",
        "transform",
        lambda now: now.transform,
        lambda now, new: now.replace(transform=new),
    )


def sampling_settings() -> None:
    st.subheader("Sampling", anchor=False)
    st.caption("The seed fixes every weight and every sample.")
    field_controls("sampling", lambda now: now, lambda _, new: new)
