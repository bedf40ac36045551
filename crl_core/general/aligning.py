"""Train an encoder on the score differences within pairs, which point along each latent's gradient."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from crl_core.arrays import Array
from crl_core.general.chart import Chart
from crl_core.general.flow import FlowLink, Weights, between_pair_changes, forward, straight_flow
from crl_core.general.gradients import unit
from crl_core.general.records import Snapshot, Training
from crl_core.general.training import RUN, Loss, descend
from crl_core.progress import Progress

BATCH, STEPS, RATE = 64, 3000, 0.01
SNAPSHOTS, SHOWN_POINTS = 8, 300
EVEN_SLOPES = 0.02
STAGES = {"directions": "Following the gradients", "poster": "Minimising the poster's loss"}


def linear_start(between: Array, rng: np.random.Generator) -> Weights:
    """Each row is the main direction of its pair's differences, tilted if the rows are nearly dependent."""
    directions = unit(between).swapaxes(0, 1)
    left, values, right = np.linalg.svd(np.linalg.eigh(directions.mT @ directions)[1][:, :, -1])
    return straight_flow(left * values.clip(0.05) @ right, rng)


def train_on_pairs(
    objective: Literal["directions", "poster"],
    loss: Loss,
    weights: Weights,
    chart: Chart,
    points: Array,
    between: Array,
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[FlowLink, Training]:
    """A batch is coordinates (n, B) and differences (B, n pairs, n). Snapshots use the first points."""
    coordinates, differences = chart(points).astype(np.float32), between.astype(np.float32)
    stage = STAGES[objective]

    def draw(count: int) -> tuple[Array, Array]:
        rows = rng.integers(len(points), size=(count, BATCH))
        return coordinates[rows].mT, differences[rows]

    def snapshot(done: int, weights: Weights) -> Snapshot:
        link = FlowLink(chart, weights)
        changes = between_pair_changes(link.jacobians(points[:SHOWN_POINTS]), between[:SHOWN_POINTS])
        return Snapshot(done, stage if done else "A linear start", link, changes)

    snapshots, marks = [snapshot(0, weights)], np.geomspace(1, steps // RUN, SNAPSHOTS).round()
    progress(0, stage)
    for run, (share, trained, _) in enumerate(descend(loss, weights, draw, (), steps, RATE), 1):
        progress(share, stage)
        if run in marks:
            snapshots.append(snapshot(run * RUN, trained))
    return FlowLink(chart, trained), Training(objective, tuple(snapshots), independent=True)


def _direction_loss(weights: Weights, batch: Any, _: Any) -> jax.Array:
    points, directions = batch
    _, slope = jax.linearize(lambda moved: forward(weights, moved, jnp)[0], points)
    moves = jnp.broadcast_to(jnp.eye(len(points))[:, :, None], (len(points), *points.shape))
    gradients, directions = jax.vmap(slope)(moves), directions.T  # both coordinate × latent × sample
    squares = jnp.sum(gradients**2, axis=0) + 1e-8
    astray = gradients - jnp.sum(gradients * directions, axis=0) * directions
    sines = jnp.sqrt(jnp.sum(astray**2, axis=0) / squares + 1e-4)
    # Any increasing function of a latent has the same directions. Prefer one that never flattens.
    return jnp.mean(sines + EVEN_SLOPES * jnp.log(squares) ** 2 / 4)


def aligned_encoder(
    chart: Chart, points: Array, between: Array, seed: int, progress: Progress
) -> tuple[FlowLink, Training]:
    """An encoder whose Jacobian's rows are parallel to the differences (N, n pairs, n) at these points."""
    rng = np.random.default_rng(seed)
    start = linear_start(between, rng)
    return train_on_pairs(
        "directions", _direction_loss, start, chart, points, unit(between), STEPS, rng, progress
    )
