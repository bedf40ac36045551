"""Checks that an intervention shows at every parent (Assumption 2) and in every direction (Assumption 3)."""

import numpy as np

from crl_core.arrays import Array
from crl_core.checks.effects import CHANGE, ZERO, Effect, standardised_spectrum
from crl_core.checks.records import Bars, Check, Finding, Limits, Repair, Witness
from crl_core.errors import listed
from crl_core.model.interventions import Hard, MechanismChange
from crl_core.model.mechanisms import Network, Quadratic
from crl_core.model.scenario import Scenario
from crl_core.model.world import Stream, generator

RANK = Limits(marginal=1e-4, fails=ZERO)


def _curve(effect: Effect) -> Repair:
    """The square-root quadratic bends in every direction, at any scale of the parents."""
    scenario, name = effect.world.scenario, effect.name

    def build() -> Scenario:
        curved = scenario.with_nodes(name, mechanism=Quadratic())
        faint = CHANGE.verdict(effect.by_member[-1]) != "holds"
        return curved.with_nodes(name, interventions=(Hard(),)) if faint else curved

    return Repair(f"Give {name} a quadratic mechanism", build)


def _regularity(effect: Effect) -> Finding:
    name, parents, values = effect.name, effect.names[:-1], effect.by_member[:-1]
    bars = Bars(f"Score change at each parent of {name}", parents, values, CHANGE)
    if bars.verdict == "holds":
        return Finding(name, "holds", f"Intervening on {name} changes the score of each parent.", (bars,))
    weak = listed(
        p for p, value in zip(parents, values, strict=True) if CHANGE.verdict(value) == bars.verdict
    )
    if bars.verdict == "marginal":
        sentence = f"Intervening on {name} barely changes the score of {weak}."
        lost = f"The edge from {weak} is easily missed."
        return Finding(name, "marginal", sentence, (bars,), None, lost, _curve(effect))
    said = f"Moving {parents[values.argmin()]} never makes the intervention on {name} more or less likely."
    witness = Witness(effect.names, np.eye(len(effect.family))[values.argmin()], said)
    sentence = f"Intervening on {name} leaves the score of {weak} as it was."
    lost = f"The edge from {weak} to {name} cannot be seen."
    return Finding(name, "fails", sentence, (bars,), witness, lost, _curve(effect))


def regularity(effects: list[Effect]) -> Check:
    return Check(
        "regularity",
        "Every parent feels it",
        "Assumption 2",
        "An intervention changes the score of every parent of its node.",
        r"\frac{\partial}{\partial z_k} \frac{q(z_i \mid z_{\mathrm{pa}(i)})}{p(z_i \mid z_{\mathrm{pa}(i)})}"
        r" \not\equiv 0, \quad k \in \mathrm{pa}(i)",
        tuple(_regularity(effect) for effect in effects if effect.own and len(effect.family) > 1),
    )


def spectrum_bars(title: str, values: Array, limits: Limits, note: str) -> Bars:
    return Bars(title, tuple(str(place + 1) for place in range(len(values))), values, limits, note=note)


def _theorem_8(effect: Effect) -> list[Bars]:
    """V has a row (∇f, −1) for each point and each of the mechanisms. It covers additive noise only."""
    laws, parents = [effect.world.laws[effect.node], *effect.laws], effect.points[:, :-1]
    if laws[0].noise.multiplicative or not parents.size:
        return []
    gradients = np.vstack([law.function(parents)[1] for law in laws])
    values, _ = standardised_spectrum(np.column_stack([gradients, -np.ones(len(gradients))]))
    note = (
        "Full rank is necessary. It is not quite sufficient, so the verdict rests on the score differences."
    )
    return [spectrum_bars("Theorem 8: the gradient matrix V", values, RANK, note)]


def _lemma_9(effect: Effect) -> list[Bars]:
    """The first layer's rank, before the intervention or after it, whichever is larger."""
    scenario, count = effect.world.scenario, len(effect.family) - 1
    node = scenario.nodes[effect.node]
    if not count or not isinstance(node.mechanism, Network):
        return []
    layers = [node.mechanism.layers(count, generator(scenario, Stream.MECHANISM, node.key))[0]]
    for number, change in enumerate(node.interventions):
        if isinstance(change, MechanismChange) and change.redraw and change.strength:
            rng = generator(scenario, Stream.FRESH_MECHANISM, node.key, number)
            layers.append(node.mechanism.unpinned().layers(count, rng)[0])
    values, _ = standardised_spectrum(np.vstack([*layers, np.zeros((count, count))]))
    note = "Full rank is sufficient only if no hidden units cancel one another."
    return [spectrum_bars("Lemma 9: the network's weights W", values, RANK, note)]


def _directions(effect: Effect) -> Finding:
    name, needed = effect.name, len(effect.family)
    values, weakest = effect.spectrum
    note = "Singular values over the largest, with each coordinate scaled to the same size. None may be zero."
    bars = spectrum_bars(f"Score differences of {name}", values, RANK, note)
    evidence = (bars, *_theorem_8(effect), *_lemma_9(effect))
    sentence = f"The score differences of {name} have rank {effect.rank}, and need {needed}."
    if bars.verdict == "holds":
        return Finding(name, "holds", sentence, evidence)
    direction = weakest * effect.spreads
    how = "invisible" if bars.verdict == "fails" else "nearly invisible"
    said = f"The intervention on {name} is {how} along this direction: the score's component stays the same."
    witness = Witness(effect.names, direction / direction[np.abs(direction).argmax()], said)
    if bars.verdict == "marginal":
        sentence += " The last direction is very faint."
        lost = "A small error in the scores loses this direction, and an edge with it."
    else:
        lost = (
            "A wrong encoder can make as few score changes as the true one. Soft interventions then give "
            "ancestors at most; hard ones still give the graph, by a statistical test."
        )
    return Finding(name, bars.verdict, sentence, evidence, witness, lost, _curve(effect))


def directions(effects: list[Effect]) -> Check:
    return Check(
        "directions",
        "No lost direction",
        "Assumption 3",
        "The score changes along every direction among a node and its parents.",
        r"\operatorname{rank} \mathbb E\left[(s - s^{m_i})(s - s^{m_i})^\top\right] = |\mathrm{pa}(i)| + 1",
        tuple(_directions(effect) for effect in effects if effect.own),
    )
