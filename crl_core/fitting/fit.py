"""Fit one model to all environments, and report it in a causal order."""

from dataclasses import replace

import numpy as np

from crl_core.errors import InputError
from crl_core.fitting.model import Model
from crl_core.fitting.residuals import idle_environments
from crl_core.fitting.result import Fit, Flag
from crl_core.fitting.search import search
from crl_core.fitting.task import Task
from crl_core.graphs import closure
from crl_core.progress import Progress
from crl_core.whitened import Whitened

MAX_LATENTS = 40  # the joint step's matrix has about n⁴ entries


def fit_model(
    data: Whitened, hard: bool, linear: bool, seed: int, progress: Progress, start: Flag | None = None
) -> tuple[Model, Fit]:
    if data.size > MAX_LATENTS:
        raise InputError(
            f"A model can be fitted to at most {MAX_LATENTS} latents, and the data hold {data.size}. "
            "Supply exact scores, or use sliced score matching."
        )
    # The search is greedy, so it gets the environments in an order that depends on their content alone.
    sizes = np.trace(data.covariances, axis1=1, axis2=2) + np.sum(data.means**2, axis=1)
    listing = np.append(0, 1 + np.argsort(sizes[1:], kind="stable"))
    task = Task.of(data.taken(listing), hard, linear, seed, progress)
    try:
        with np.errstate(all="ignore"):  # a trial step may overflow, and is then rejected
            found = search(task, start and replace(start, targets=start.targets[listing[1:] - 1]))
            idle = listing[idle_environments(found.selected.model, task.full)]
    except np.linalg.LinAlgError:
        raise InputError(
            "No model could be fitted: a few values lie so far out that they swamp the rest. "
            "Remove the outliers, or compress the columns' range."
        ) from None
    nodes = [
        replace(n, environments=tuple(listing[list(n.environments)].tolist()))
        for n in found.selected.model.nodes
    ]
    model = replace(found.selected.model, nodes=tuple(nodes))
    targets = model.targets(len(listing) - 1)
    targets[idle - 1] = -1
    untargeted = ~np.isin(np.arange(data.size), targets)
    order = np.lexsort((closure(model.adjacency).sum(axis=0), untargeted))
    grid = np.ix_(order, order)
    return model, Fit(
        model.encoder[order],
        np.where(targets < 0, -1, np.argsort(order)[targets]),
        np.triu(model.adjacency[grid], 1),
        found.selected.p_values[grid],
        found.hard,
        found.not_hard[order],
        found.misfit[np.ix_(np.argsort(listing), order)],
        found.undirected[grid] | np.triu((found.selected.blind | found.selected.blind.T)[grid], 1),
    )
