"""A result in a few lines, for the terminal."""

from collections.abc import Mapping
from typing import Any

from crl_core.errors import listed

MOST_EDGES = 40
MOST_ENVIRONMENTS = 20
MOST_FINDINGS = 3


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
    lines = [*_scores(description["steps"]["scores"]), ""]
    lines += [f"Latents: {len(description['nodes'])}", f"Edges: {len(edges)}"]
    lines += [f"  {edge}" for edge in edges[:MOST_EDGES]]
    if len(edges) > MOST_EDGES:
        lines.append(f"  and {len(edges) - MOST_EDGES} more")
    lines += ["", description["claim"]]
    lines += [f"Assumes: {sentence}" for sentence in description["assumes"]]
    lines += [f"Warning: {sentence}" for sentence in description["warnings"]]
    if comparison:
        lines += ["", *_against_truth(comparison)]
    if assessment := description.get("assessment"):
        lines += ["", *_assumptions(assessment)]
    return "\n".join(lines)


def _assumptions(assessment: Mapping[str, Any]) -> list[str]:
    lines = ["Assumptions of the true model:"]
    for check in assessment["checks"].values():
        verdict = (check["verdict"] or "does not apply") + (
            "" if check["required"] else ", and is not claimed"
        )
        lines.append(f"  {check['title']} ({check['source']}): {verdict}")
        faults = [each for each in check["findings"] if each["verdict"] != "holds" and check["required"]]
        faults.sort(key=lambda each: each["verdict"] != "fails")
        lines += [f"    {each['sentence']} Repair: {each['repair']}." for each in faults[:MOST_FINDINGS]]
        if len(faults) > MOST_FINDINGS:
            lines.append(f"    and {len(faults) - MOST_FINDINGS} more")
    prediction = assessment["prediction"]
    lines += ["", f"Predicted: {prediction['identified']}. {prediction['sentence']}"]
    lines += [f"Doubt: {sentence}" for sentence in prediction["doubts"][:MOST_FINDINGS]]
    lines += [f"Rival: {rival['sentence']}" for rival in assessment["rivals"]]
    return [*lines, assessment["outcome"]["sentence"]]


def _scores(step: Mapping[str, Any]) -> list[str]:
    """The source, then each spectrum on either side of its cut."""
    lines = [f"Scores: {step['source']}. {step['reason']}"]
    for name, each in list(step["environments"].items())[:MOST_ENVIRONMENTS]:
        rank, values = each["rank"], [f"{value:.2g}" for value in each["spectrum"]]
        above = ["…", *values[rank - 3 : rank]] if rank > 4 else values[:rank]
        below = [*values[rank : rank + 2], "…"] if len(values) > rank + 3 else values[rank:]
        lines.append(
            " ".join([f"  {name}: rank {rank}, spectrum", *above, f"[cut {each['cut']:.2g}]", *below])
        )
    if (more := len(step["environments"]) - MOST_ENVIRONMENTS) > 0:
        lines.append(f"  and {more} more")
    return lines


def _against_truth(comparison: Mapping[str, Any]) -> list[str]:
    lines = [f"Wrong edges, against the true {comparison['against']}: {comparison['shd']}"]
    for fault in ("extra", "missing", "reversed"):
        if comparison[fault]:
            lines.append(f"  {fault}: {listed(' → '.join(edge) for edge in comparison[fault])}")
    if comparison["mcc"] is not None:
        lines.append(f"Mean correlation with the true latents: {comparison['mcc']:.4f}")
    return lines
