"""From an order to a sparse fitted model: fit every edge, drop the weak ones, and test them back in."""

from dataclasses import dataclass, replace

import numpy as np

from crl_core.arrays import Array, Mask
from crl_core.fitting.batches import Batch
from crl_core.fitting.conditional import Conditional
from crl_core.fitting.edges import missing_edges
from crl_core.fitting.joint import refine
from crl_core.fitting.model import Model
from crl_core.fitting.peeling import Flag
from crl_core.fitting.sparsity import reliance, sparsest_mixing
from crl_core.fitting.task import Task
from crl_core.fitting.training import grow, train
from crl_core.recovery.unmixing import unmix
from crl_core.significance import chi_square_tail, edge_level

# An edge is kept untested only above a χ² plus a χ² per sample. The rest must pass a score test.
STRONG, STRONG_PER_SAMPLE = 40.0, 0.002
PROVEN = 10.0  # the χ² that keeps an edge which has passed one
ROUNDS = 6
EDGE_PRICE = 7.0  # in log likelihood: about what an edge must gain to pass its test


@dataclass(frozen=True, eq=False)
class Selected:
    model: Model
    likelihood: float
    p_values: Array

    @property
    def merit(self) -> float:
        """An information criterion: the likelihood, less a price for each edge and each hidden weight."""
        hidden = sum(
            node.inner.size + node.outer[..., node.width :].astype(bool).sum() for node in self.model.nodes
        )
        return float(self.likelihood - EDGE_PRICE * self.model.adjacency.sum() - hidden)


def fit_nodes(
    task: Task,
    model: Model,
    batch: Batch,
    steps: int,
    units: int,
    only: Mask | None = None,
    tails: bool = False,
) -> Model:
    """Give each node up to `units` new hidden units, and train it while the encoder stands still."""
    latents, nodes = model.latents(batch), list(model.nodes)
    for index in range(model.size) if only is None else np.flatnonzero(only).tolist():
        task.tick()
        slices = model.slices(index, latents, batch)
        node = nodes[index] if task.linear or not units else grow(nodes[index], slices, units, task.rng)
        nodes[index] = train(node, slices, 1 if task.linear else steps, tails and not task.linear)
    return replace(model, nodes=tuple(nodes))


def fitted_afresh(task: Task, model: Model, chosen: Mask) -> Model:
    """Fit the chosen nodes from a straight line upwards, on few samples."""
    nodes = [
        Conditional.linear(node.parents, node.environments, task.hard) if fresh else node
        for node, fresh in zip(model.nodes, chosen, strict=True)
    ]
    model = fit_nodes(task, replace(model, nodes=tuple(nodes)), task.rough, 1, 0, chosen)
    if not task.linear:
        model = refine(fit_nodes(task, model, task.rough, 4, 6, chosen), task.rough, 1)[0]
        model = fit_nodes(task, model, task.rough, 5, 5, chosen, tails=True)
    return refine(model, task.rough, 4 if task.linear else 2)[0]


def dense_model(task: Task, flag: Flag) -> Model:
    """Every latent depends on all those before it."""
    size, encoder = len(flag.basis), flag.basis
    if task.hard:
        encoder = unmix(encoder, task.data.own_moments(flag.targets)[1], [encoder[:k] for k in range(size)])
    own = [tuple((1 + np.flatnonzero(flag.targets == k)).tolist()) for k in range(size)]
    model = Model(encoder, tuple(Conditional.linear(tuple(range(k)), own[k], task.hard) for k in range(size)))
    model = fitted_afresh(task, model, np.ones(size, dtype=bool))
    model = _pruned(model, task.rough)
    if task.rough.count < task.full.count:
        model = _pruned(refine(fit_nodes(task, model, task.rough, 4, 3), task.rough, 2)[0], task.rough)
    return model


def _pruned(model: Model, batch: Batch, proven: Mask | bool = False) -> Model:
    negligible = np.where(
        proven, PROVEN, np.full(model.encoder.shape, STRONG + STRONG_PER_SAMPLE * batch.count)
    )
    encoder, adjacency = sparsest_mixing(model, batch, negligible)
    return model if adjacency.sum() >= model.adjacency.sum() else model.rebased(batch, encoder, adjacency)


def polished(task: Task, model: Model, chosen: Mask | None = None) -> tuple[Model, float]:
    """Refit on all samples, for as long as the chosen nodes keep asking for more hidden units."""
    for _ in range(3):
        before = np.array([len(node.inner) for node in model.nodes])
        model, likelihood = refine(fit_nodes(task, model, task.full, 3, 4, chosen, tails=True), task.full, 3)
        chosen = np.array([len(node.inner) for node in model.nodes]) > before + 1
        if not chosen.any():
            break
    return model, likelihood


def select_edges(task: Task, model: Model, likelihood: float) -> Selected:
    """Drop the edges that are not plainly needed, and let a test bring each back, until none is missing."""
    size, full = model.size, task.full
    proven, p_values = np.zeros((size, size), dtype=bool), np.full((size, size), np.nan)
    for _ in range(ROUNDS):
        for _ in range(2):
            before, model = model.adjacency, _pruned(model, full, proven)
            if not (changed := (model.adjacency != before).any(axis=0)).any():
                break
            model, likelihood = refine(fit_nodes(task, model, full, 3, 2, changed), full, 3)
        found = missing_edges(model, full, edge_level(size), task.linear)
        p_values = np.where(model.adjacency, p_values, found.p_values)
        new = found.adjacency & ~model.adjacency
        if not new.any():
            break
        # Beside a gross omission, only the strongest test can be trusted.
        least = found.p_values[new].min()
        proven |= new & ((least > 1e-60) | (found.p_values == least))
        model = model.rebased(full, model.encoder, found.adjacency)
        nodes = [
            replace(node, varying=node.varying or bool(wide))
            for node, wide in zip(model.nodes, found.by_spread, strict=True)
        ]
        model = fit_nodes(task, replace(model, nodes=tuple(nodes)), full, 1, 0, new.any(axis=0))
        model, likelihood = polished(task, model, new.any(axis=0))
    untested = model.adjacency & ~proven
    p_values[untested] = chi_square_tail(reliance(model, full), 1)[untested]
    return Selected(model, likelihood, np.nan_to_num(p_values, nan=1.0))
