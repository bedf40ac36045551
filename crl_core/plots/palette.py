"""Colours that colour-blind readers can tell apart, on light and dark backgrounds alike."""

# From the Okabe–Ito and Paul Tol schemes, ordered so that the first few differ most.
NODE_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#999933",
    "#AA4499",
    "#44AA99",
    "#DDCC77",
)
NEUTRAL = "#7D8696"
HIGHLIGHT = "#E69F00"


def node_colour(key: int) -> str:
    return NODE_COLOURS[key % len(NODE_COLOURS)]


def ink_on(colour: str) -> str:
    """Black or white, whichever has more contrast on this "#rrggbb" colour."""
    red, green, blue = ((byte / 255) ** 2.2 for byte in bytes.fromhex(colour[1:]))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#FFFFFF"
