"""The words under each picture of the walk. All are plain text, but for the LaTeX formulas."""

from dataclasses import dataclass

import numpy as np

from crl_core.arrays import Array
from crl_core.errors import listed
from crl_core.plots.latents import MOST_PANELS
from crl_core.plots.walk import Walk
from crl_core.recovery.records import ChangeMatrix


@dataclass(frozen=True)
class Caption:
    lead: str
    sentence: str
    formula: str
    known: str  # what this run has established so far


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _if_claimed(walk: Walk, sentence: str) -> str:
    """A guarantee holds only where the run identifies something."""
    return "" if walk.recovery.identified == "nothing" else sentence


def scores(walk: Walk) -> Caption:
    step = walk.recovery.steps.scores
    return Caption(
        "Compare the scores.",
        "The score is the gradient of the log density. An intervention changes it only along its target and "
        "the target's parents, but X blends the latents, so the change smears over its columns.",
        r"\Delta_{j,m} = 1 \iff \big[s^m(x) - s(x)\big]_j \not\equiv 0, \qquad s = \nabla \log p",
        f"{step.raw.pattern.sum()} of {step.raw.pattern.size} entries change, yet no environment moves the "
        f"score in more than {_count(step.ranks.max(), 'direction')}. {step.latents_reason} {step.reason}",
    )


def sparsest(walk: Walk) -> Caption:
    changes = walk.recovery.steps.sparsest.changes.pattern.sum()
    if walk.ancestral:
        return Caption(
            "Take each encoder row from one environment.",
            "Here the scores change in too few directions to single out the sparsest encoder (Assumption 3 "
            "fails, as with linear mechanisms). LSCALE-I takes over: any direction in which an environment "
            "changes the score measures its target, mixed with the target's parents at most.",
            r"\hat Z_i = h_i^\top X, \qquad h_i \in \operatorname{span}\{\, s^{m_i}(x) - s(x) \,\}",
            f"An encoder with {_count(changes, 'change')}. "
            + _if_claimed(walk, "It is right up to mixing with ancestors."),
        )
    return Caption(
        "Find the encoder with the fewest changes.",
        "An encoder turns X into candidate latents Ẑ. A wrong one spreads each change over more coordinates, "
        "so none is sparser than the true one (Lemma 11). We get it without a search, by intersecting the "
        "spaces that the score differences span.",
        r"\hat T \in \arg\min_U \big\|\Delta_X(U^\top)\big\|_0, \qquad \hat Z = \hat T^{+} X",
        f"An encoder with only {_count(changes, 'change')}. Its rows are latents, in no order yet. "
        "In step 4 you can try to beat it by hand.",
    )


def order(walk: Walk) -> Caption:
    changes, recovery = walk.recovery.steps.order.changes, walk.recovery
    targets = [
        f"{recovery.environments[m]} changes {walk.latents[recovery.targets[m]].text}"
        for m in changes.columns
        if recovery.targets[m] >= 0
    ]
    return Caption(
        "Sort it into a triangle.",
        "Causes come before their effects, so rows and columns can be shuffled until nothing lies below the "
        "diagonal. The diagonal then pairs each environment with its target, which nobody told us.",
        r"K = P_1\, \Delta_X(\hat T^\top)\, P_2 \quad \text{is upper triangular}",
        f"A causal order: {listed(walk.named(changes.rows))}. The targets: {listed(targets) or 'none'}.",
    )


def graph(walk: Walk) -> Caption:
    edges = walk.adjacency(final=False).sum()
    if walk.ancestral:
        more = "Step 5 picks out the parents." if walk.recovery.steps.unmixing.applied else ""
        return Caption(
            "Read off the ancestors.",
            "Above the diagonal, a column lists latents upstream of its target. While the latents are mixed, "
            "a parent cannot be told from an earlier ancestor, so every ancestor gets an arrow.",
            r"\mathrm{an}(i) = \{\, j : \text{a path of ones in } K \text{ leads from } j \text{ to } i \,\}",
            f"{_count(edges, 'pair')} of ancestor and descendant. {more}",
        )
    return Caption(
        "Read off the graph.",
        "An environment changes the score at its target and the target's parents. So every entry above the "
        "diagonal is an arrow, from its row to its column.",
        r"\mathrm{pa}(i) = \{\, j \ne i : K_{j,i} = 1 \,\}",
        f"A graph with {_count(edges, 'edge')}. {_surrounded(walk)}",
    )


def _surrounded(walk: Walk) -> str:
    surrounding = walk.recovery.steps.graph.surrounding
    nodes = [
        f"{walk.latents[node].text} (by {listed(walk.named(np.flatnonzero(surrounding[:, node])), 3)})"
        for node in np.flatnonzero(surrounding.any(axis=0))
    ]
    return f"Surrounded: {listed(nodes, 5)}." if nodes else "No node is surrounded."


def _largest_mixing(weights: Array) -> float:
    return float(np.abs(weights - np.diag(weights.diagonal())).max())


def mixing(walk: Walk) -> Caption:
    found = ""
    if walk.truth:
        outside = np.abs(walk.truth.mixed[~walk.truth.run.comparison.allowed]).max(initial=0)
        found = f"Outside the allowed pattern, the largest weight is {outside:.3f}."
    if walk.ancestral:
        return Caption(
            "Latents may still contain their ancestors.",
            "Without Assumption 3 the scores cannot separate a latent from what lies upstream of it.",
            r"\hat Z_i = c_i Z_i + \sum\nolimits_{j \in \mathrm{an}(i)} b_{ij} Z_j",
            f"{_if_claimed(walk, 'Roots are recovered up to scale.') or 'No guarantee.'} {found}",
        )
    return Caption(
        "Only surrounded nodes stay mixed.",
        "A node j surrounds i if it is a parent of i and of every child of i. Wherever the score changes "
        "along i it already changes along j, so adding Zj to Ẑi leaves no trace in the change matrix.",
        r"\hat Z_i = c_i Z_i + \sum\nolimits_{j \in \mathrm{sur}(i)} b_{ij} Z_j \qquad \text{(Theorem 13)}",
        f"{_surrounded(walk)} {_if_claimed(walk, 'Any other latent is recovered up to scale.')} {found}",
    )


def by_hand(walk: Walk, mixed: ChangeMatrix, touched: bool) -> Caption:
    before, after = walk.recovery.steps.order.changes.pattern.sum(), mixed.pattern.sum()
    if not touched:
        known = f"The recovered encoder has {_count(before, 'change')}. Move a slider and try for fewer."
    elif after > before:
        known = (
            f"{after} changes instead of {before}: the matrix filled in, so the scores expose this mixing."
        )
    elif after == before:
        known = f"Still {_count(after, 'change')}: the count cannot tell your encoder from the recovered one."
    else:
        known = f"{after} changes instead of {before}."
    if walk.ancestral:
        known += " The lemmas promise nothing here, since Assumption 3 fails."
    return Caption(
        "Try to beat the encoder.",
        "Adding Ẑj to Ẑi copies the changes in row i into row j. The matrix fills in (Lemma 11), unless "
        "row j had them all already, which is what it means for j to surround i (Lemma 12).",
        r"\hat Z_i \to \hat Z_i + a \hat Z_j \quad \Longrightarrow \quad s_j \to s_j - a\, s_i",
        known,
    )


def markov(walk: Walk) -> Caption:
    evidence = walk.markov
    missing, present = evidence.dependent[~evidence.present], evidence.dependent[evidence.present]
    gaps = "No edge is missing, so the graph makes no claim of independence."
    if len(missing):
        gaps = f"Dependence found in {missing.sum()} of {_count(len(missing), 'pair')} without an edge."
    contrast = f"For contrast, in {present.sum()} of {_count(len(present), 'edge')} tested." * bool(
        len(present)
    )
    if walk.ancestral:
        contrast += " Mixing with ancestors can cancel an edge's dependence, which the graph allows."
    return Caption(
        "Ẑ shows a dependence that the graph lacks." if missing.any() else "Mixed or not, Ẑ obeys the graph.",
        "Once its parents are known, a latent should be independent of every other earlier one. Each point "
        "tests one pair for a nonlinear dependence in mean or spread, on the latents of step 4. Passing is "
        "evidence, not proof.",
        r"\hat Z_i \perp\!\!\!\perp \hat Z_j \mid \hat Z_{\mathrm{pa}(i)}"
        r"\quad \text{for every earlier } j \notin \mathrm{pa}(i)",
        f"{gaps} {contrast} From {evidence.samples:,} observational samples.",
    )


def unmixing(walk: Walk) -> Caption:
    recovery = walk.recovery
    others, symbol = ("ancestors", "an") if walk.ancestral else ("surrounding nodes", "sur")
    formula = (
        rf"\hat Z_i \leftarrow \hat Z_i - \beta^\top \hat Z_{{\mathrm{{{symbol}}}(i)}}, "
        r"\qquad \beta \text{ fitted in environment } m_i"
    )
    if not recovery.steps.unmixing.applied:
        why = "were declared hard but do not look it" if recovery.intervention == "hard" else "count as soft"
        return Caption(
            "This step needs hard interventions.",
            f"After a soft intervention a node may still depend on its parents, so a correlation with its "
            f"{others} can be real. Subtracting it, as below, would be a guess.",
            formula,
            f"The interventions {why}, so the step is skipped and any mixing stays.",
        )
    known = f"Each latent is uncorrelated with its {others} in its own environment."
    if walk.truth:
        before, after = _largest_mixing(walk.truth.mixed), _largest_mixing(walk.truth.unmixed)
        known += f" The largest weight off the diagonal went from {before:.2f} to {after:.2f}."
    return Caption(
        "Hard interventions remove the mixing.",
        f"In its own environment a node is cut off from its parents, so any correlation left with its "
        f"{others} is mixing. Regress it on them there and subtract. Only sampling error remains.",
        formula,
        known,
    )


def final_graph(walk: Walk) -> Caption:
    if not (walk.ancestral and walk.recovery.steps.unmixing.applied):
        return graph(walk)
    return Caption(
        "Read the graph again.",
        "With the mixing gone, an environment no longer changes the score at its target's earlier ancestors. "
        "What is left above the diagonal are the parents.",
        r"\mathrm{pa}(i) = \{\, j \ne i : K_{j,i} = 1 \,\}",
        f"A graph with {_count(walk.recovery.adjacency.sum(), 'edge')}. {walk.recovery.evidence.method}",
    )


def latents(walk: Walk) -> Caption:
    sentence = "The final encoder turns any observation into latents. Their scale and sign cannot be known."
    known = f"{_count(len(walk.latents), 'latent')}, each with mean 0 and variance 1."
    if walk.truth:
        comparison = walk.truth.run.comparison
        sentence += " So a straight line of any slope is a perfect recovery, and a cloud shows mixing."
        known = f"Mean correlation with the truth (MCC): {comparison.mcc:.4f}. Wrong edges: {comparison.shd}."
    if len(walk.latents) > MOST_PANELS:
        known += f" The picture shows the {'worst' if walk.truth else 'first'} {MOST_PANELS} latents."
    return Caption("Encode the observations.", sentence, r"\hat Z = \hat T^{+} X", known)
