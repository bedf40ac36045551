"""Ready-made scenarios with nonlinear transforms."""

from functools import cache
from typing import Any

import networkx as nx

from crl_core import graphs
from crl_core.model.editing import with_two_hard
from crl_core.model.scenario import Scenario

WARPED_PLANE = "Warped plane"
KNOWN_TANH = "Known tanh"
UNKNOWN_TANH = "Tanh, treated as unknown"
NETWORK = "Unknown network"
CURVED_SURFACE = "Curved surface"


@cache
def nonlinear_presets() -> dict[str, Scenario]:
    pair = Scenario.from_graph(nx.DiGraph([("Z1", "Z2")]))
    diamond = Scenario.from_graph(graphs.presets()["Diamond (Figure 1a)"])

    def unknown(scenario: Scenario, **transform: Any) -> Scenario:
        return with_two_hard(scenario).replace(transform=transform)

    return {
        WARPED_PLANE: unknown(pair, kind="network", observed=2, condition=1.5, bend=1.5),
        KNOWN_TANH: diamond.replace(transform={"kind": "tanh", "bend": 5}),
        UNKNOWN_TANH: unknown(diamond, kind="tanh").replace(declared_mixing="nonlinear"),
        NETWORK: unknown(diamond, kind="network"),
        CURVED_SURFACE: unknown(pair, kind="polynomial", observed=3, condition=1.5),
    }
