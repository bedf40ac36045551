"""Hand-built datasets, whose truth owes nothing to the simulator."""

from functools import cache

import numpy as np
import pandas as pd

from crl_core.data.analysis import Settings, analyse
from crl_core.data.records import Dataset

AWKWARD = ("=1+1", "../x", "<script>alert(1)</script>")
AWKWARD_COLUMNS = ("@a", "</script><b>", "<img src=x>", "$x$ %{y}", '"; &amp;')
MIXING = np.random.default_rng(1).normal(size=(3, 5))


def chain(seed, rows=2000, cut=(), wide=(), shift=(), bend=()):
    """0 → 1 → 2. Nodes in `cut` lose their parent and most noise; `bend` keeps a curved dependence."""
    latents = np.random.default_rng(seed).normal(size=(rows, 3))
    for node in range(3):
        parent = latents[:, node - 1] * bool(node)
        if node in cut:
            latents[:, node] *= 0.4
        elif node in bend:
            latents[:, node] = 0.4 * latents[:, node] + 1.5 * np.abs(parent)
        else:
            latents[:, node] = (
                latents[:, node] * (1 + 2 * (node in wide)) + 0.8 * parent + 4 * (node in shift)
            )
    return latents


def dataset(control, others, columns=tuple("abcde"), **fields):
    def table(latents):
        return pd.DataFrame(latents @ MIXING, columns=columns)

    return Dataset(
        table(control), {name: table(z) for name, z in others.items()}, "control", columns, **fields
    )


def hard_environments(names=("A", "B", "C"), rows=2000):
    return {name: chain(1 + node, rows, cut=[node]) for node, name in enumerate(names)}


@cache
def awkward_analysis():
    data = dataset(
        chain(0),
        hard_environments(AWKWARD),
        AWKWARD_COLUMNS,
        truth_columns=("z0", "z1", "<i>z2"),
        truth={"control": chain(0)},
    )
    return analyse(data, Settings("hard", seed=7, resamples=3))
