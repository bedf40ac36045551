"""Learn an unknown transform's inverse from supplied scores."""

from functools import partial

import numpy as np

from crl_core.arrays import Array
from crl_core.environments import Environments, thinned
from crl_core.general import poster
from crl_core.general.aligning import aligned_encoder
from crl_core.general.chart import Chart
from crl_core.general.flow import FlowLink
from crl_core.general.gradients import POINTS, between_pairs, pairing_from_scores, unit
from crl_core.general.records import Pairs, Straightened
from crl_core.general.straighten import Request
from crl_core.progress import portion
from crl_core.scores.supplied import ScoreFunction, evaluate

REASON = (
    "An invertible network was trained until each latent's gradient followed its pair's score difference."
)
TRAINING_POINTS, BLOCK_CELLS = 5000, 2_000_000
SHARP = 0.02  # a sine: below it, the pairs know the gradients better than the network does
ASTRAY = 0.25  # a typical sine between a gradient and its pair's difference
ERROR = 0.15  # the network is least exact where an intervention widens its latent


def _charted(chart: Chart, points: Array, values: Array) -> Array:
    """Scores of X → scores of the chart's coordinates. Any part normal to the data drops out."""
    return (values.swapaxes(0, 1) @ chart.tangents(points).mT).swapaxes(0, 1)


def _differences(scores: ScoreFunction, data: Environments, chart: Chart, points: Array) -> Array:
    parts = np.array_split(points, min(len(points), 1 + len(data.names) * points.size // BLOCK_CELLS))
    return np.hstack([_charted(chart, part, evaluate(scores, data, part)) for part in parts])


def _pull_back(link: FlowLink, pairs: Pairs, sharp: bool, points: Array, values: Array) -> Array:
    values, gradients = _charted(link.chart, points, values), link.jacobians(points)
    if sharp:  # the pairs give each gradient's direction, so the network gives only its length
        between = between_pairs(values, pairs)
        directions, sizes = unit(between), np.linalg.norm(between, axis=2)
        lengths = np.linalg.norm(gradients, axis=2) * np.sign(np.sum(gradients * directions, axis=2))
        gradients = directions * lengths[:, :, None]
        # Where a pair's difference nearly vanishes, its direction is mostly noise.
        values = values * np.min(sizes / (np.median(sizes, axis=0) + 1e-300), axis=1, keepdims=True).clip(
            max=1
        )
    return (values.swapaxes(0, 1) @ np.linalg.pinv(gradients)).swapaxes(0, 1)


def learned_from_scores(request: Request) -> Straightened:
    data, scores, rng = request.data, request.scores, np.random.default_rng(request.seed)
    assert scores
    chart = Chart.of(data, request.latents or (len(data.names) + 1) // 2, rng)
    probes = thinned(data.observational, POINTS)
    pairing = pairing_from_scores(_differences(scores, data, chart, probes), data.names, request.pairs)
    # The encoder must hold wherever any environment goes.
    points = np.vstack([probes, *(thinned(rows, TRAINING_POINTS // len(data.places)) for rows in data)])
    between = between_pairs(_differences(scores, data, chart, points), pairing.pairs)
    learn = poster.poster_encoder if request.objective == "poster" else aligned_encoder
    link, training = learn(chart, points, between, request.seed, portion(request.progress, 0.03, 1))
    cosines = np.sum(unit(link.jacobians(probes)) * unit(between[: len(probes)]), axis=2)
    sines = np.median(np.sqrt(1 - (cosines**2).clip(max=1)), axis=0)
    faults = tuple(
        f"No latent's gradient follows the score difference between {data.names[a]} and {data.names[b]}. "
        "They share no target, one of them is not hard, the scores are too noisy, or the transform bends "
        "too much for the network."
        for (a, b), sine in zip(pairing.pairs, sines, strict=True)
        if sine > ASTRAY
    )
    sharp = all(pairing.spills[pair] < SHARP for pair in pairing.pairs)
    return Straightened(
        link,
        poster.REASON if request.objective == "poster" else REASON,
        pull_back=partial(_pull_back, link, pairing.pairs, sharp),
        pairing=pairing,
        training=training,
        error=ERROR,
        faults=(*chart.faults, *faults),
    )
