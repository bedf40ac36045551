"""How does the algorithm get from X back to Z and the graph?"""

from pages.ui import cached, state
from pages.ui.walk import show_steps

show_steps("Steps", lambda: cached.walk(state.scenario()), state.scenario())
