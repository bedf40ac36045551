"""What does an intervention do to Z, to X and to the scores?"""

from pages.ui import cached, state
from pages.ui.environments import show_environments

state.prefer_first_child()
show_environments(state.scenario(), cached.glimpse(state.scenario()))
