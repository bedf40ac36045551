"""A result in a few lines, for the terminal."""

from collections.abc import Mapping
from typing import Any

from crl_core.errors import listed

MOST_EDGES = 40


def summarise(description: Mapping[str, Any]) -> str:
    """`description` is the content of result.json."""
    comparison = description.get("comparison")
    # Where the truth is known, its names say more than those of the environments.
    shown = {node["latent"]: node["name"] for node in comparison["nodes"]} if comparison else {}
    edges = [
        " → ".join(shown.get(edge[end], edge[end]) for end in ("source", "target"))
        + (" (doubtful)" if edge["doubtful"] else "")
        for edge in description["edges"]
    ]
    lines = [f"Latents: {len(description['nodes'])}", f"Edges: {len(edges)}"]
    lines += [f"  {edge}" for edge in edges[:MOST_EDGES]]
    if len(edges) > MOST_EDGES:
        lines.append(f"  and {len(edges) - MOST_EDGES} more")
    lines += ["", description["claim"]]
    lines += [f"Assumes: {sentence}" for sentence in description["assumes"]]
    lines += [f"Warning: {sentence}" for sentence in description["warnings"]]
    if comparison:
        lines += ["", *_against_truth(comparison)]
    return "\n".join(lines)


def _against_truth(comparison: Mapping[str, Any]) -> list[str]:
    lines = [f"Wrong edges, against the true {comparison['against']}: {comparison['shd']}"]
    for fault in ("extra", "missing", "reversed"):
        if comparison[fault]:
            lines.append(f"  {fault}: {listed(' → '.join(edge) for edge in comparison[fault])}")
    if comparison["mcc"] is not None:
        lines.append(f"Mean correlation with the true latents: {comparison['mcc']:.4f}")
    return lines
