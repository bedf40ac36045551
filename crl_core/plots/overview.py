"""The problem and the idea behind its solution, as three drawings of one small world."""

from dataclasses import replace

from crl_core.model.scenario import Scenario
from crl_core.plots.graph import EdgeView, GraphView, NodeView, scenario_view
from crl_core.plots.palette import NEUTRAL


def mixing_view(scenario: Scenario, columns: int) -> GraphView:
    """Every latent feeding every observed column."""
    nodes = scenario_view(scenario).nodes
    latents = [
        replace(node, position=(80.0 * (k - (len(nodes) - 1) / 2), 0.0)) for k, node in enumerate(nodes)
    ]
    observed = [
        NodeView(f"X{k + 1}", NEUTRAL, (76.0 * (k - (columns - 1) / 2), 125.0)) for k in range(columns)
    ]
    edges = tuple(EdgeView(latent.name, column.name) for latent in latents for column in observed)
    return GraphView((*latents, *observed), edges)


def intervention_view(scenario: Scenario, target: str) -> GraphView:
    """The nodes whose scores an intervention changes: its target and the target's parents (Lemma 4)."""
    notes = dict.fromkeys(scenario.graph.predecessors(target), "parent") | {target: "target"}
    return scenario_view(scenario, highlighted=notes, notes=notes)
