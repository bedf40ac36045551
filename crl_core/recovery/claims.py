"""The strongest claim that the evidence supports, what it rests on, and what lowered it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from crl_core.arrays import Indices, Mask
from crl_core.errors import listed
from crl_core.fitting.result import Fit
from crl_core.fitting.screening import only_shifts
from crl_core.frame import Frame
from crl_core.general.records import Straightened
from crl_core.hardness import hardness_p_values
from crl_core.recovery.diagnostics import same_spans, side_effects
from crl_core.recovery.result import Claim
from crl_core.recovery.structure import Structure
from crl_core.scores.differences import ScoreDifferences
from crl_core.significance import ALARM_LEVEL
from crl_core.whitened import Whitened

ASSUMES: dict[Claim, tuple[str, ...]] = {
    "latents": (
        "The interventions really are hard: a soft one that leaves a nearly linear dependence on the parents "
        "gives all but the same data as a hard one on other latents.",
    ),
    "graph": (
        "No direction of an intervention's effect is lost (Assumption 3). A mechanism that sees its parents "
        "only through one weighted sum can give the same data as a sparser model that meets it: a linear or "
        "generalised linear triangle can look like a chain.",
        "No latent that looks like a root is a linear child whose intervention changes only its noise.",
    ),
    "ancestors": (
        "Each intervention changes how its target depends on its parents. A linear child whose intervention "
        "changes only its noise looks like a root.",
    ),
    "nothing": (),
}
TESTED_ASSUMES = (
    "Every edge is strong enough to show at these sample sizes. Who is whose ancestor is exact, but an edge "
    "that a longer path also explains was decided by a statistical test."
)
ESTIMATED_ASSUMES = (
    "Every edge is strong enough for its presence and its direction to show at these sample sizes: the "
    "scores were estimated, and each edge was decided by a statistical test."
)
SPARE_ASSUMES = "There are more environments than latents, and not because a latent is too faint to show."
ALWAYS_ASSUMES = "No hidden variable drives two latents, and the transform is the same in every environment."
LEARNED_ASSUMES = (
    "The transform is smooth and invertible, and the trained encoder is close to the best one. Both "
    "interventions on each latent really are hard: two soft ones that leave the same dependence on the "
    "parents look like hard ones on another latent."
)
NEEDS_HARD = (
    "An unknown transform needs hard interventions. Either these are not, or training left the encoder too "
    "far from the transform's inverse."
)
ONLY_SHIFTS = (
    "The interventions do little but shift means. With linear mechanisms, mean shifts cannot identify a "
    "graph: they give each latent's own noise, which is the latent itself only if it has no parents."
)


@dataclass(frozen=True)
class Verdict:
    identified: Claim
    assumes: tuple[str, ...]
    warnings: tuple[str, ...]


def enough_rows(latents: int) -> int:
    return 150 + 20 * latents


def _named(names: Sequence[str], chosen: ArrayLike) -> str:
    return listed(compress(names, np.ravel(chosen)))


def _coverage_faults(
    structure: Structure, scores: ScoreDifferences, environments: Sequence[str]
) -> list[str]:
    """Assumption 1: every latent has an environment of its own."""
    order = structure.order
    size = len(order.basis)
    faults = []
    if order.targeted < size:
        causes = (
            [f"{_named(environments, order.targets < 0)} changed nothing"]
            if (order.targets < 0).any()
            else []
        )
        causes += [
            f"{_named(environments, order.targets == node)} share a target"
            for node in range(order.targeted)
            if np.sum(order.targets == node) > 1
        ]
        faults.append(
            f"The data hold {size} latents, but only {order.targeted} have an intervention of their own: "
            f"{'; '.join(causes) or 'an environment is missing'}. Add one for each latent left out."
        )
    if order.forced.any():
        faults.append(
            f"{_named(environments, order.forced)} changed the score in more new directions than "
            "one target explains: there is a second target, or a parent with no intervention of its own."
        )
        faults += [
            f"{listed(environments[m] for m in group)} change the score in the same directions, so they "
            "probably share a target."
            for group in same_spans(scores, order.forced)
            if len(set(order.targets[group].tolist())) > 1
        ]
    return faults


def _second_targets(
    structure: Structure, data: Whitened, environments: Sequence[str], names: Sequence[str]
) -> list[str]:
    p_values, _ = side_effects(structure.encoder, data, structure.order.targets, structure.sparsest.adjacency)
    moved = p_values < ALARM_LEVEL / p_values.size
    return [
        f"Environment {environments[m]} also changes latent {_named(names, moved[m])}, "
        "which its target does not cause: it has more than one target."
        for m in np.flatnonzero(moved.any(axis=1)).tolist()
    ]


def _perhaps_soft(structure: Structure, data: Whitened) -> Mask:
    """Evidence too weak to overrule the caller's word can still be too strong to build a claim on."""
    p_values = hardness_p_values(structure.encoder, data, structure.order.targets, structure.adjacency)
    return p_values < ALARM_LEVEL / data.size


def _misfit(fit: Fit, source: str, environments: Sequence[str], names: Sequence[str]) -> str:
    causes = "an environment has several targets, a cause is hidden or the transform is not linear"
    if source == "gaussian":
        causes = f"a mechanism is not linear (try fitted scores), {causes}"
    return (
        f"The best model found does not explain the data. What it leaves of latent "
        f"{_named(names, fit.misfit.any(axis=0))} should be independent noise, and is not in "
        f"{_named(['the observational environment', *environments], fit.misfit.any(axis=1))}. "
        f"This happens when {causes}."
    )


def _all_rank_one(scores: ScoreDifferences, targets: Indices) -> bool:
    if scores.fit:
        return len(scores.fit.adjacency) > 1 and not scores.fit.adjacency.any()
    ranks = np.sum(scores.spectra > scores.cuts[:, None], axis=1)
    return scores.spectra.shape[1] > 1 and bool(np.all(ranks[targets >= 0] == 1))


def judge(
    structure: Structure,
    scores: ScoreDifferences,
    data: Whitened,
    environments: Sequence[str],
    names: Sequence[str],
    frame: Frame,
    straight: Straightened | None,
) -> Verdict:
    targets = structure.order.targets
    faults = [
        *(straight.faults if straight else ()),
        *frame.warnings,
        *_coverage_faults(structure, scores, environments),
    ]
    if not faults and not structure.faults:
        faults += _second_targets(structure, data, environments, names)
    faults += structure.faults
    if scores.fit and scores.fit.misfit.any():
        faults.append(_misfit(scores.fit, scores.source, environments, names))
    if not scores.exact and len(names) > 1 and (typical := np.median(data.counts)) < enough_rows(len(names)):
        faults.append(
            f"A typical environment has {typical:.0f} rows. With fewer than {enough_rows(len(names))}, "
            "estimated scores too often miss an edge or turn it round. Collect more samples."
        )
    spare = len(targets) > len(names)
    if frame.faint and spare:
        faults.append(
            f"{len(targets)} environments show only {len(names)} latents, and the transform is so "
            "ill-conditioned that rounding may have erased others. Use more precise data."
        )
    if not faults and not structure.unmixed and _all_rank_one(scores, targets):
        faults.append(
            "Every score difference has rank one. Independent latents give that, but so do linear "
            "mechanisms on any graph when interventions only shift or rescale their noise, so no graph "
            "can be identified."
        )
    if faults and len(names) > 1 and only_shifts(data):
        faults.insert(0, ONLY_SHIFTS)
    notes = []
    if not faults and (targets < 0).any():
        notes.append(
            f"{_named(environments, targets < 0)} changed nothing, and played no part in the result."
        )
    if structure.not_hard.any():
        notes.append(
            f"The interventions were declared hard, but latent {_named(names, structure.not_hard)} "
            "still depends on its parents in its own environment. They were treated as soft."
        )
    identified: Claim = "graph" if structure.sparsest.complete else "ancestors"
    if faults:
        identified = "nothing"
    elif structure.unmixed or len(names) == 1:
        identified = "latents"
        if (scores.exact or scores.fit) and (unsure := _perhaps_soft(structure, data)).any():
            identified = "ancestors"
            notes.append(
                f"The interventions were declared hard, but latent {_named(names, unsure)} seems to depend "
                "on its parents in its own environment. They were treated as hard, but the claim is "
                "lowered."
            )
    learned = bool(straight and straight.training)
    if learned and identified in ("graph", "ancestors"):  # under an unknown transform, soft ones give nothing
        identified, notes = "nothing", [*notes, NEEDS_HARD]
    conditions = ASSUMES[identified] if len(names) > 1 else ()
    if learned and identified == "latents":
        conditions = (LEARNED_ASSUMES,)
    if not scores.exact and conditions:
        conditions = (*conditions, ESTIMATED_ASSUMES)
    elif identified == "latents" and not structure.sparsest.complete:
        conditions = (*conditions, TESTED_ASSUMES)
    if spare and not faults and not learned:
        conditions = (*conditions, SPARE_ASSUMES)
    return Verdict(identified, (*conditions, ALWAYS_ASSUMES), (*faults, *notes))
