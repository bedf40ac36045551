"""How does the algorithm get from X back to Z and the graph?"""

from pages.ui import cached, state
from pages.ui.stepper import choose_step
from pages.ui.walk import show_step

step = choose_step("Steps")
show_step(step, cached.walk(state.scenario()), state.scenario())
