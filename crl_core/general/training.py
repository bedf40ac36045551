"""Adam in short compiled runs, between which the caller can cancel and look at the weights."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import jax
import numpy as np
import optax

from crl_core.arrays import Array
from crl_core.general.flow import Weights

RUN = 125  # steps in one compiled run
KEPT_SHAPES = 6
FIXED = ("backs",)

Loss = Callable[[Weights, Any, Any], jax.Array]
"""Weights, one batch and constants → a number. Define it at the top of a module, so it compiles once."""

_ADAM = optax.chain(optax.clip_by_global_norm(3.0), optax.scale_by_adam(b2=0.99))


@lru_cache(maxsize=KEPT_SHAPES)
def _compiled(loss: Loss, shapes: str) -> Callable[..., Any]:
    """A new function for each shape, so that its compiled code is freed when the cache drops it."""

    def run(
        weights: Weights, fixed: Weights, moments: Any, batches: Any, rates: Array, constants: Any
    ) -> Any:
        def step(state: Any, inputs: Any) -> tuple[Any, jax.Array]:
            (weights, moments), (batch, rate) = state, inputs
            value, gradient = jax.value_and_grad(lambda free: loss(free | fixed, batch, constants))(weights)
            updates, moments = _ADAM.update(gradient, moments)
            return (jax.tree.map(lambda old, update: old - rate * update, weights, updates), moments), value

        return jax.lax.scan(step, (weights, moments), (batches, rates))

    return jax.jit(run)


def descend(
    loss: Loss, weights: Weights, draw: Callable[[int], Any], constants: Any, steps: int, rate: float
) -> Iterator[tuple[float, Weights, float]]:
    """After each run: the share done, the weights in NumPy, and the run's mean loss.

    `draw(k)` gives k batches in single precision, stacked along a first axis.
    """
    free = {name: np.float32(value) for name, value in weights.items() if name not in FIXED}
    fixed = {name: np.float32(value) for name, value in weights.items() if name in FIXED}
    run = _compiled(loss, str(jax.tree.map(np.shape, (weights, constants))))
    moments, runs = _ADAM.init(free), max(1, steps // RUN)
    for number, done in enumerate(np.linspace(0, 1, runs * RUN, endpoint=False).reshape(runs, RUN), 1):
        rates = np.float32(rate * np.minimum(20 * done, 1 - done))
        (free, moments), values = run(free, fixed, moments, draw(RUN), rates, constants)
        yield number / runs, jax.tree.map(np.asarray, free | fixed), float(np.mean(values))
