"""Learn an unknown transform's inverse from samples alone.

A classifier of the environments finds rough latents, the pairing and a causal order. Maximum likelihood in
that order then sharpens the latents.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from crl_core.arrays import Array, Indices
from crl_core.encoders import unit_rows
from crl_core.environments import thinned
from crl_core.general import poster
from crl_core.general.chart import Chart
from crl_core.general.densities import BATCH, contrast_loss, influences, initial_weights, likelihood_loss
from crl_core.general.flow import FlowLink, Weights, between_pair_changes, forward
from crl_core.general.pairs import cheapest_pairs, require_distinct, require_even, unshared
from crl_core.general.ratios import Contrasts
from crl_core.general.records import Pairing, Pairs, Snapshot, Straightened, Training
from crl_core.general.straighten import Request
from crl_core.general.training import Loss, descend
from crl_core.progress import Progress, portion

CONTRAST_STEPS, LIKELIHOOD_STEPS, RATE = 2000, 10_000, 0.01
SNAPSHOTS = 6  # in each stage
SAME_LEVEL = 1e-3
RIVALS, RIVAL_MARGIN = 4, 1.5  # other pairings that get a trial, if their log spills add up to little more
CLEARLY_WORSE = 0.02  # in the classifier's loss
ERROR = 0.12  # of a typical trained encoder, which sets how weak an edge can be told from it
POSTER_ROWS, FITTING_SHARE = 500, 0.65
METHOD = (
    "Within a true pair the density ratio depends on one latent, so a classifier needs only one direction. "
    "The cheapest matching was found, and its close rivals were judged by training."
)


@dataclass(eq=False)
class _Learner:
    pairs: Pairs
    tables: list[Array]  # the observational one, then each pair's two
    weights: Weights
    rng: np.random.Generator
    loss: float = np.inf
    history: list[tuple[int, str, Weights]] = field(default_factory=list)

    def _draw(self, count: int) -> Array:
        drawn = [rows[self.rng.integers(len(rows), size=(count, BATCH))] for rows in self.tables]
        return np.concatenate(drawn, axis=1).mT

    def train(self, loss: Loss, allowed: Array, steps: int, stage: str, progress: Progress) -> None:
        self.history = self.history or [(0, "A linear start", self.weights)]
        before, marks, values = self.history[-1][0], np.geomspace(0.05, 0.999, SNAPSHOTS), []
        progress(0, stage)
        for share, weights, value in descend(loss, self.weights, self._draw, allowed, steps, RATE):
            progress(share, stage)
            self.weights = weights
            values.append(value)
            if marks[0] <= share:
                self.history.append((before + round(share * steps), stage, weights))
                marks = np.append(marks[marks > share], np.inf)
        self.loss = float(np.mean(values[-3:]))


def _rough(
    pairs: Pairs, tables: list[Array], contrasts: Contrasts, seed: int, progress: Progress
) -> _Learner:
    rows, rng = np.array([contrasts.directions[pair] for pair in pairs]), np.random.default_rng(seed)
    # Two directions can nearly coincide, and the flow must start invertible.
    left, values, right = np.linalg.svd(unit_rows(rows))
    ordered = [tables[0], *(tables[1 + member] for member in np.ravel(pairs))]
    learner = _Learner(pairs, ordered, initial_weights(left * values.clip(0.1) @ right, ordered, rng), rng)
    others = 1 - np.eye(len(pairs), dtype=np.float32)
    learner.train(contrast_loss, others, CONTRAST_STEPS, "Telling the environments apart", progress)
    return learner


def _candidates(contrasts: Contrasts) -> list[Pairs]:
    """The cheapest pairing, and the cheapest without each of its pairs."""
    costs = contrasts.costs
    best = cheapest_pairs(costs)
    # Two similar interventions differ too little for a share to be measured, and less than any others do.
    found = dict.fromkeys([best, cheapest_pairs(contrasts.missed), cheapest_pairs(contrasts.whole)])
    for pair in best:
        barred = costs.copy()
        barred[pair] = 1e3
        other = cheapest_pairs(barred)
        if sum(costs[p] for p in other) < sum(costs[p] for p in best) + RIVAL_MARGIN:
            found[other] = None
    return list(found)[: 1 + RIVALS]


def _places(influence: Array) -> Indices:
    """An order with little influence running backwards: each latent moves to its best place in turn."""
    weights, order = influence**2, np.argsort(influence.sum(axis=0) - influence.sum(axis=1)).tolist()
    for latent in order * 3:
        order.remove(latent)
        place = np.argmin(np.cumsum([0, *(weights[latent, order] - weights[order, latent])]))
        order.insert(int(place), latent)
    return np.argsort(order)


def _training(learner: _Learner, chart: Chart, points: Array) -> Training:
    links = [FlowLink(chart, weights) for *_, weights in learner.history]
    # Within a pair, the fitted scores differ along the gradient of that pair's final latent.
    differences = links[-1].jacobians(points)
    snapshots = (
        Snapshot(steps, stage, link, between_pair_changes(link.jacobians(points), differences))
        for (steps, stage, _), link in zip(learner.history, links, strict=True)
    )
    return Training("likelihood", tuple(snapshots), independent=False)


def _by_poster(request: Request, fitted: FlowLink, straight: Straightened) -> Straightened:
    """A fresh encoder, trained on the fitted model's score differences within each pair."""
    points = np.vstack([thinned(samples, POSTER_ROWS) for samples in request.data])
    means, log_spreads = fitted.weights["own"][..., 0]
    slopes = (means - fitted(points).repeat(2, axis=1)) * np.exp(-2 * log_spreads)
    between = (slopes[:, ::2] - slopes[:, 1::2])[:, :, None] * fitted.jacobians(points)
    progress = portion(request.progress, FITTING_SHARE, 1)
    link, training = poster.poster_encoder(fitted.chart, points, between, request.seed, progress)
    reason = f"{poster.REASON} Its scores came from one model fitted to all environments."
    return replace(straight, link=link, reason=reason, training=training, error=poster.ERROR)


def learned_from_samples(request: Request) -> Straightened:
    data, progress, names = request.data, request.progress, request.data.names
    progress = portion(progress, 0, FITTING_SHARE if request.objective == "poster" else 1)
    chart = Chart.of(data, request.latents or (len(names) + 1) // 2, np.random.default_rng(request.seed))
    tables = [chart(samples).astype(np.float32) for samples in data]
    contrasts = Contrasts.of(tables[1:], portion(progress, 0, 0.05))
    require_even(names, contrasts.costs)
    require_distinct(names, contrasts.p_values > SAME_LEVEL)
    candidates = _candidates(contrasts)
    given = request.pairs and tuple(sorted((min(pair), max(pair)) for pair in request.pairs))
    if given:
        candidates = list(dict.fromkeys([given, candidates[0]]))
    shares = np.linspace(0.05, 0.3, len(candidates) + 1)
    learners = [
        _rough(pairs, tables, contrasts, request.seed, portion(progress, start, stop))
        for pairs, start, stop in zip(candidates, shares, shares[1:], strict=False)
    ]
    best = min(learners, key=lambda learner: learner.loss)
    if given and learners[0].loss > best.loss + CLEARLY_WORSE:
        raise unshared(names, given, best.pairs)
    best = learners[0] if given else best
    latents = forward(best.weights, thinned(tables[0], 1000).T)[0]
    places = _places(np.asarray(influences(best.weights, latents, 1 - np.eye(len(latents)))))
    earlier = (places[:, None] > places).astype(np.float32)
    best.train(
        likelihood_loss, earlier, LIKELIHOOD_STEPS, "Maximising the likelihood", portion(progress, 0.3, 1)
    )
    link = FlowLink(chart, best.weights)
    straight = Straightened(
        link,
        "An invertible network was trained on the samples, with one model for all environments.",
        pairing=Pairing(best.pairs, bool(given), contrasts.spills, METHOD),
        training=_training(best, chart, thinned(data.observational, 300)),
        places=places,
        error=ERROR,
        faults=chart.faults,
    )
    return _by_poster(request, link, straight) if request.objective == "poster" else straight
