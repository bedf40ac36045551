"""`recover`: environments → score differences → steps → a claim."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from crl_core.arrays import Indices
from crl_core.environments import checked_environments
from crl_core.fitting.result import Fit
from crl_core.frame import find_frame
from crl_core.general.pairs import checked_pairs
from crl_core.general.records import Mixing, Objective
from crl_core.general.straighten import Request, straighten
from crl_core.progress import Progress, portion, silent
from crl_core.recovery.claims import judge
from crl_core.recovery.options import require_options
from crl_core.recovery.pairing import linear_pairing
from crl_core.recovery.records import Steps
from crl_core.recovery.result import Evidence, Recovery
from crl_core.recovery.routes import after_training, choose_structure
from crl_core.recovery.structure import Structure
from crl_core.recovery.trace import trace
from crl_core.scores.sources import Problem, sources
from crl_core.scores.supplied import ScoreFunction, supplied_differences
from crl_core.significance import DOUBT_FACTOR, edge_level
from crl_core.threads import single_threaded
from crl_core.whitened import Whitened

LEARNING_SHARE = 0.85  # of the progress bar, when an encoder is trained first


def _latent_names(targets: Indices, environments: Sequence[str], size: int) -> tuple[str, ...]:
    names: list[str] = []
    for node in range(size):
        name = " & ".join(sorted(environments[m] for m in np.flatnonzero(targets == node).tolist()))
        name = name or f"untargeted {node - targets.max()}"
        while name in names:
            name += "′"
        names.append(name)
    return tuple(names)


def _evidence(structure: Structure, steps: Steps, fit: Fit | None) -> Evidence:
    changes, size = steps.unmixing.changes, len(structure.adjacency)
    owners = structure.order.targets[changes.columns]
    magnitude = changes.magnitude @ (owners[:, None] == np.arange(size))
    strength = np.triu(magnitude / np.maximum(magnitude.diagonal(), 1e-300), 1)
    level = edge_level(size)
    doubtful = (structure.p_values > level / DOUBT_FACTOR) & (
        structure.p_values < min(0.005, level * DOUBT_FACTOR)
    )
    return Evidence(
        structure.method, strength, structure.p_values, doubtful | (fit.doubtful if fit else False)
    )


def recover(
    observational: Any,
    interventional: Any,
    intervention: Literal["hard", "soft"] = "soft",
    mixing: Mixing = "linear",
    scores: str | ScoreFunction = "auto",
    pairs: Sequence[tuple[int, int] | tuple[str, str]] | None = None,
    latents: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    objective: Objective = "fast",
) -> Recovery:
    """Recover latent variables and their causal graph from observational and interventional samples.

    observational: an (N, d) array or DataFrame.
    interventional: a list of such tables, or a dict of them by name, in any order and of any sizes.
    intervention: "hard" only if every intervention cuts its target off from its parents.
    mixing: "linear", "tanh" of a linear one, or "nonlinear", which needs two hard interventions per latent.
    scores: "auto", "gaussian", "fitted", "sliced", or a function x → (M, len(x), d) of sᵐ(x) − s(x).
    pairs: the two environments of each latent, by index or name. None finds them.
    latents: how many there are. None takes it from the data.
    progress: called with the share done and the activity. An exception from it ends the run.
    objective: what trains the encoder of a nonlinear mixing, "fast" or "poster".
    """
    require_options(intervention, mixing, scores, latents, seed, objective)
    given = checked_environments(observational, interventional)
    hard, supplied = intervention == "hard", scores if callable(scores) else None
    progress = progress or silent
    paired = None if pairs is None else checked_pairs(pairs, given.names)
    learning = LEARNING_SHARE * (mixing == "nonlinear")
    with single_threaded():
        request = Request(
            given, hard, supplied, paired, latents, objective, seed, portion(progress, 0, learning)
        )
        straight = straighten(mixing, request)
        data = given.through(straight.link) if straight else given
        frame = find_frame(data, len(data.columns) if mixing == "nonlinear" else latents)
        samples = Whitened.of(map(frame.whiten, data), frame.noise)
        problem = Problem(samples, hard, seed, portion(progress, learning, 1))
        if straight and straight.error:
            samples, problem = samples.as_precise_as(straight.error), after_training(problem, straight, frame)
        if callable(scores):
            differences = supplied_differences(scores, given, frame, straight)
        else:
            differences = sources()[scores].estimate(problem)
        pairing = straight.pairing if straight else None
        structure = choose_structure(differences, problem, frame, pairing if supplied else None)
        pairing = pairing or linear_pairing(differences, structure.order.targets, samples, data.names, paired)
        names = _latent_names(structure.order.targets, data.names, frame.size)
        verdict = judge(structure, differences, samples, data.names, names, frame, straight)
        steps = trace(structure, differences, frame, samples)
    return Recovery(
        adjacency=structure.adjacency,
        targets=structure.order.targets,
        identified=verdict.identified,
        assumes=verdict.assumes,
        warnings=verdict.warnings,
        evidence=_evidence(structure, steps, differences.fit),
        steps=steps,
        names=names,
        environments=data.names,
        columns=given.columns,
        intervention=intervention,
        frame=frame,
        by_name=given.by_name,
        mixing=mixing,
        straightened=straight,
        pairing=pairing,
    )
