"""Whitened coordinates on the subspace that the latents occupy.

For d > n, X has no density in the ambient space, or one that is mostly noise, so scores have meaning only
here. Working in these coordinates also makes every later decision independent of units and offsets.
"""

from crl_core.frame.checks import outside_subspace
from crl_core.frame.choice import find_frame
from crl_core.frame.record import Frame

__all__ = ["Frame", "find_frame", "outside_subspace"]
