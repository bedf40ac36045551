"""The least that a Streamlit app can do, which starts and clicks are compared with."""

import streamlit as st

st.session_state.count = st.session_state.get("count", 0) + st.button("Count")
st.write(f"Clicks: {st.session_state.count}.")
