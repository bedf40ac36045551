"""The words under each picture of the walk. All are plain text, but for the LaTeX formulas."""

from dataclasses import dataclass

import numpy as np

from crl_core.arrays import Array
from crl_core.errors import listed
from crl_core.plots.evidence import MOST_PAIRS, decided_pairs
from crl_core.plots.latents import MOST_PANELS
from crl_core.plots.walk import Walk
from crl_core.recovery.records import ChangeMatrix
from crl_core.scores.sources import sources

MODELLED = {"gaussian", "fitted"}  # sources whose scores are those of one causal model


@dataclass(frozen=True)
class Caption:
    lead: str
    sentence: str
    formula: str
    known: str  # what this run has established so far


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def if_claimed(walk: Walk, sentence: str, otherwise: str = "") -> str:
    """A guarantee holds only where the run identifies something."""
    return otherwise if walk.recovery.identified == "nothing" else sentence


def _modelled(walk: Walk) -> bool:
    return walk.recovery.steps.scores.source in MODELLED


def _error(walk: Walk) -> str:
    return " and estimation error" if walk.estimated else ""


def origin(walk: Walk) -> tuple[str, str]:
    """Which estimator gave the scores and why, and what the steps are then worth."""
    step = walk.recovery.steps.scores
    caveat = (
        " The steps confirm the structure of the model fitted to the samples; they are not a second, "
        "independent test of it."
    )
    lead = "Scores of the encoded samples" if walk.learned else "Scores"
    return f"{lead}: {sources()[step.source].label}.", step.reason + caveat * _modelled(walk)


def scores(walk: Walk) -> Caption:
    step = walk.recovery.steps.scores
    return Caption(
        "Compare the scores.",
        "The score is the gradient of the log density. An intervention changes it only along its target and "
        "the target's parents, but X blends the latents, so the change smears over its columns.",
        r"\Delta_{j,m} = 1 \iff \big[s^m(x) - s(x)\big]_j \not\equiv 0, \qquad s = \nabla \log p",
        f"{step.raw.pattern.sum()} of {step.raw.pattern.size} entries change, yet no environment moves the "
        f"score in more than {_count(step.ranks.max(), 'direction')}. {step.latents_reason} "
        + (
            "Changes too small to tell from estimation error count as none."
            if walk.estimated
            else step.reason
        ),
    )


def spectra(walk: Walk) -> Caption:
    step = walk.recovery.steps.scores
    low, high = step.ranks.min(), step.ranks.max()
    known = f"Every rank is {low}." if low == high else f"The ranks run from {low} to {high}."
    margins = np.divide(
        step.spectra, step.cuts[:, None], out=np.zeros_like(step.spectra), where=step.cuts[:, None] > 0
    )
    if (kept := margins[margins > 1]).size:
        known += f" The weakest direction that counts is {kept.min():,.1f} times its cut."
    return Caption(
        "Count the directions of change.",
        "Each dot is the size of an environment's score difference along one direction. A target and its "
        "parents give one direction each at most, and what lies under the cut is taken for "
        f"{'estimation error' if walk.estimated else 'rounding'}.",
        r"\operatorname{rank}\, \mathbb E\big[(s^m - s)(s^m - s)^\top\big] \le 1 + |\mathrm{pa}(i_m)|",
        known,
    )


def beside_exact(walk: Walk) -> Caption:
    assert walk.truth
    obstacle = walk.truth.run.simulation.world.scenario.obstacle
    return Caption(
        "Check the estimate against the simulation.",
        "Both matrices use the encoder that the estimated scores gave. An exact entry where no change was "
        "decided shows an error in that encoder, or a missed change. Recovery never saw the exact one."
        + (f" It is that of the same world without {obstacle}." if obstacle else ""),
        r"\sqrt{\mathbb E\,\big[s^m(\hat z) - s(\hat z)\big]_j^2} \qquad \text{in row } j \text{, column } m",
        _size_error(walk),
    )


def _size_error(walk: Walk) -> str:
    assert walk.truth
    exact, estimated = (
        np.linalg.norm(factors, axis=(1, 2))
        for factors in (walk.truth.exact_factors, walk.recovery.steps.scores.factors)
    )
    if not (changed := exact > 0).any():
        return "The exact differences are all zero, so the estimate is noise alone."
    error = np.median(np.abs(estimated[changed] / exact[changed] - 1))
    return f"The overall size of an environment's estimated difference is off by {error:.1%} at the median."


def edge_evidence(walk: Walk) -> Caption:
    recovery, shown = walk.recovery, len(decided_pairs(walk))
    doubtful = (recovery.evidence.doubtful & recovery.adjacency).sum()
    known = f"{_count(recovery.adjacency.sum(), 'edge')}, {doubtful or 'none'} of them doubtful."
    if absent := len(walk.doubtful_absences()):
        known += f" {_count(absent, 'pair')} left out by a close decision."
    if shown > MOST_PAIRS:
        known += f" The picture shows the {MOST_PAIRS} least certain."
    return Caption(
        "Weigh each edge.",
        f"{recovery.evidence.method} An edge is doubtful, with a question mark in the graph, if its "
        "presence or its direction was a close decision.",
        r"p = \Pr\big(\text{evidence this strong} \mid \text{no edge } j \to i\big)",
        known,
    )


def _how_found(walk: Walk) -> str:
    if walk.by_pairs:
        return "Here the score difference within each pair of environments gives one row directly."
    if _modelled(walk):
        return "Here it comes with the model that was fitted to the samples."
    if walk.estimated:
        return (
            "Estimated scores have no exact zeros, so we look for the most entries that sink into the noise."
        )
    return "We get it without a search, by intersecting the spaces that the score differences span."


def sparsest(walk: Walk) -> Caption:
    changes = walk.recovery.steps.sparsest.changes.pattern.sum()
    if walk.ancestral:
        return Caption(
            "Take each encoder row from one environment.",
            f"Here the {'estimated ' * walk.estimated}scores change in too few directions to single out the "
            "sparsest encoder (Assumption 3 fails, as with linear mechanisms). LSCALE-I takes over: any "
            "direction in which an environment changes the score measures its target, "
            "mixed with the target's parents at most."
            + " Here the fitted model supplies the rows."
            * _modelled(walk),
            r"\hat Z_i = h_i^\top X, \qquad h_i \in \operatorname{span}\{\, s^{m_i}(x) - s(x) \,\}",
            f"An encoder with {_count(changes, 'change')}. "
            + if_claimed(walk, f"It is right up to mixing with ancestors{_error(walk)}."),
        )
    return Caption(
        "Find the encoder with the fewest changes.",
        "An encoder turns X into candidate latents Ẑ. A wrong one spreads each change over more coordinates, "
        "so none is sparser than the true one (Lemma 11). " + _how_found(walk),
        r"\hat T \in \arg\min_U \big\|\Delta_X(U^\top)\big\|_0, \qquad \hat Z = \hat T^{+} X",
        f"An encoder with {_count(changes, 'change')}. "
        + if_claimed(walk, "Its rows are latents, in no order yet.", "Its rows need not be latents here.")
        + " In step 4 you can try to beat it by hand.",
    )


def order(walk: Walk) -> Caption:
    changes, recovery = walk.recovery.steps.order.changes, walk.recovery
    targets = [
        f"{recovery.environments[m]} changes {walk.latents[recovery.targets[m]].text}"
        for m in changes.columns
        if recovery.targets[m] >= 0
    ]
    found = if_claimed(walk, "A causal order", "An order, which need not be causal here")
    return Caption(
        "Sort it into a triangle.",
        "Causes come before their effects, so rows and columns can be shuffled until nothing lies below the "
        "diagonal. The diagonal then pairs each environment with its target, which nobody told us.",
        r"K = P_1\, \Delta_X(\hat T^\top)\, P_2 \quad \text{is upper triangular}",
        f"{found}: {listed(walk.named(changes.rows))}. The targets found: {listed(targets) or 'none'}.",
    )


def graph_title(walk: Walk, final: bool) -> str:
    only_ancestors = walk.ancestral and not (final and walk.recovery.steps.unmixing.applied)
    return if_claimed(walk, f"Recovered {'ancestors' if only_ancestors else 'graph'}", "A guess, not a claim")


def graph_with(walk: Walk, edges: int) -> str:
    return f"{if_claimed(walk, 'A graph', 'Only a guess,')} with {_count(edges, 'edge')}."


def graph(walk: Walk) -> Caption:
    edges = walk.adjacency(final=False).sum()
    if walk.ancestral:
        more = "Step 5 picks out the parents." if walk.recovery.steps.unmixing.applied else ""
        return Caption(
            "Read off the ancestors.",
            "Above the diagonal, a column lists latents upstream of its target. While the latents are mixed, "
            "a parent cannot be told from an earlier ancestor, so every ancestor gets an arrow.",
            r"\mathrm{an}(i) = \{\, j : \text{a path of ones in } K \text{ leads from } j \text{ to } i \,\}",
            f"{_count(edges, 'pair')} of ancestor and descendant{if_claimed(walk, '', ', as a guess')}. "
            + more,
        )
    return Caption(
        "Read off the graph.",
        "An environment changes the score at its target and the target's parents. So every entry above the "
        "diagonal is an arrow, from its row to its column."
        + " With estimated scores, a statistical test decides each entry."
        * walk.estimated,
        r"\mathrm{pa}(i) = \{\, j \ne i : K_{j,i} = 1 \,\}",
        f"{graph_with(walk, edges)} {_surrounded(walk)}",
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
    found, scale = "", f"up to scale{_error(walk)}."
    if walk.truth:
        outside = np.abs(walk.truth.mixed[~walk.truth.run.comparison.allowed]).max(initial=0)
        found = f"Outside the allowed pattern, the largest weight is {outside:.3f}."
    if walk.ancestral:
        return Caption(
            if_claimed(
                walk, "Latents may still contain their ancestors.", "Any latent may stay mixed in this run."
            ),
            "Without Assumption 3 the scores cannot separate a latent from what lies upstream of it.",
            r"\hat Z_i = c_i Z_i + \sum\nolimits_{j \in \mathrm{an}(i)} b_{ij} Z_j",
            f"{if_claimed(walk, f'Roots are recovered {scale}', 'No guarantee.')} {found}",
        )
    lead = "Only surrounded nodes stay mixed."
    if walk.by_pairs:
        lead = "Surrounded nodes could stay mixed, but here the pairs rule it out."
    return Caption(
        if_claimed(walk, lead, "Any latent may stay mixed in this run."),
        "A node j surrounds i if it is a parent of i and of every child of i. Wherever the score changes "
        "along i it already changes along j, so adding Zj to Ẑi leaves no trace in the change matrix.",
        r"\hat Z_i = c_i Z_i + \sum\nolimits_{j \in \mathrm{sur}(i)} b_{ij} Z_j \qquad \text{(Theorem 13)}",
        f"{_surrounded(walk)} {if_claimed(walk, f'Any other latent is recovered {scale}')} {found}",
    )


def by_hand(walk: Walk, mixed: ChangeMatrix, touched: bool) -> Caption:
    before, after = walk.untouched.pattern.sum(), mixed.pattern.sum()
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
    elif walk.recovery.identified == "nothing":
        known += " The lemmas promise nothing here, since this run identifies nothing."
    if walk.estimated:
        known += " This count takes every entry above the cut, so it can differ from what the tests decided."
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
    if walk.by_pairs:
        return Caption(
            "The pairs left no mixing to remove.",
            "Two hard interventions on a latent differ along that latent alone, so step 2 already had its "
            "own row. With one intervention each, the regression below would be needed.",
            formula,
            "Nothing is subtracted. Any correlation that shows is sampling error.",
        )
    which = "latent" if recovery.targets.max() + 1 == len(walk.latents) else "latent that has an intervention"
    known = (
        f"Each {which} is {'nearly ' * walk.estimated}uncorrelated with its {others} in its own environment."
    )
    doubt = if_claimed(walk, "", " Here an assumption fails, so other mixing can remain.")
    if walk.truth and not doubt:
        scenario = walk.truth.run.simulation.world.scenario
        if scenario.replace(declared="truthful").intervention == "soft":
            doubt = " Here soft interventions were declared hard, so a real dependence may be subtracted too."
    if walk.truth:
        before, after = _largest_mixing(walk.truth.mixed), _largest_mixing(walk.truth.unmixed)
        known += f" The largest weight off the diagonal went from {before:.2f} to {after:.2f}."
    return Caption(
        "Subtract what looks like mixing." if doubt else "Hard interventions remove the mixing.",
        f"A hard intervention cuts a node off from its parents, so in that environment any correlation with "
        f"its {others} is mixing. Regress it on them there and subtract."
        + (doubt or f" Only {'estimation' if walk.estimated else 'sampling'} error remains.")
        + " Here the fit imposed that independence itself." * _modelled(walk),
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
        f"{graph_with(walk, walk.recovery.adjacency.sum())} {walk.recovery.evidence.method}",
    )


def latents(walk: Walk) -> Caption:
    mixing = walk.recovery.mixing
    sentence = "The final encoder turns any observation into latents. " + (
        "An invertible function of each would fit the data as well, so it cannot be known."
        if walk.learned
        else "Their scale and sign cannot be known."
    )
    known = f"{_count(len(walk.latents), 'latent')}, each with mean 0 and variance 1."
    if walk.truth:
        comparison = walk.truth.run.comparison
        perfect = (
            "any curve that only rises or only falls" if walk.learned else "a straight line of any slope"
        )
        sentence += f" So {perfect} is a perfect recovery, and a cloud shows mixing."
        sentence += " Rank correlation gives such a curve 1; MCC asks for a straight line." * walk.learned
        known = f"Mean correlation with the truth (MCC): {comparison.mcc:.4f}."
        known += f" Rank correlation: {comparison.rank_correlation:.4f}." * (mixing != "linear")
        known += f" Wrong edges: {comparison.shd}."
    if len(walk.latents) > MOST_PANELS:
        known += f" The picture shows the {'worst' if walk.truth else 'first'} {MOST_PANELS} latents."
    formula = {
        "linear": r"\hat Z = \hat T^{+} X",
        "tanh": r"\hat Z = \hat T^{+} \operatorname{arctanh} X",
        "nonlinear": r"\hat Z = h(X), \qquad \text{at best } \hat Z_i = \varphi_i(Z_i)",
    }
    return Caption("Encode the observations.", sentence, formula[mixing], known)
