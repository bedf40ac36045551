"""Train the network by Adam, in short compiled runs between which the caller can cancel."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jax
import numpy as np
import optax

from crl_core.arrays import Array, Indices
from crl_core.matching.network import Weights, gaussian_start, penalty, scores, sliced_losses
from crl_core.progress import Progress
from crl_core.whitened import Whitened

STEPS = 2400
BATCH = 64  # from each environment
RATE = 0.02
RUN_WORK = 12_000  # steps × environments × latents in one compiled run: about a tenth of a second
KEPT_SHAPES = 4

_ADAM = optax.chain(optax.clip_by_global_norm(3.0), optax.scale_by_adam(b2=0.99))


def _objective(weights: Weights, points: jax.Array, slices: jax.Array, counts: jax.Array) -> jax.Array:
    return (counts @ sliced_losses(weights, points, slices) + penalty(weights, counts)) / counts.sum()


@lru_cache(maxsize=KEPT_SHAPES)
def _compiled(environments: int, size: int) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """New functions for each shape, so that their compiled code is freed when the cache drops them."""

    def run(state: Any, batches: Any, counts: jax.Array) -> Any:
        def step(state: Any, batch: Any) -> tuple[Any, None]:
            (weights, moments), (points, signs, rate) = state, batch
            gradient = jax.grad(_objective)(weights, points, 2.0 * signs - 1, counts)
            updates, moments = _ADAM.update(gradient, moments)
            return (jax.tree.map(lambda old, update: old - rate * update, weights, updates), moments), None

        return jax.lax.scan(step, state, batches)[0]

    return jax.jit(run), jax.jit(lambda weights, points: scores(weights, points))


def _batches(data: Whitened, order: Indices, steps: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Samples and the signs of their slices. Drawn out here, so that no compiled shape depends on N."""
    drawn = [data.samples[e][rng.integers(data.counts[e], size=(steps, BATCH))].mT for e in order]
    points = np.stack(drawn, axis=1)
    return points, rng.integers(2, size=points.shape, dtype=np.int8).astype(np.float32)


def matched_differences(data: Whitened, points: Array, seed: int, progress: Progress) -> Array:
    """sᵐ − s at the points: environments × points × n."""
    rng = np.random.default_rng(seed)
    # Random numbers are dealt out in an order that the data set, whatever order the caller listed.
    order = np.array([0, *(1 + np.argsort(np.linalg.norm(data.covariances[1:], axis=(1, 2))))])
    run, evaluate = _compiled(len(order), data.size)
    weights = jax.tree.map(np.float32, gaussian_start(data.means[order], data.covariances[order], rng))
    state, counts = (weights, _ADAM.init(weights)), data.counts[order].astype(np.float32)
    steps = int(np.clip(RUN_WORK // (len(order) * data.size), 1, STEPS // 12))
    shares = np.linspace(0, 1, STEPS // steps * steps, endpoint=False, dtype=np.float32)
    for done in shares.reshape(-1, steps):
        progress(float(done[0]), "Matching scores")
        rates = RATE * np.minimum(20 * done, 1 - done)
        state = jax.block_until_ready(run(state, (*_batches(data, order, steps, rng), rates), counts))
    everywhere = np.tile(points.T.astype(np.float32), (len(order), 1, 1))
    values = np.asarray(evaluate(state[0], everywhere), dtype=float).mT[np.argsort(order)]
    return np.asarray(values[1:] - values[0])
