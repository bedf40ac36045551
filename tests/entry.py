"""The app as AppTest can run it: given `st.App`, AppTest renders nothing."""

from app import main

main()
