"""Adapters for the authors' code, https://github.com/acarturk-e/score-based-crl, in the user's own checkout.

Its imports need `torch` and `dcor`, which this project does not install.
"""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from crl_core.arrays import Array, Mask

EDGE_THRESHOLD = 1e-3  # this and the next two are the defaults of the authors' experiment script
RANK_THRESHOLD = 1e-2
EPOCHS = 20  # of sliced score matching, for quadratic mechanisms


def load_lscale_i(checkout: Path) -> Callable[..., Any]:
    folder = checkout.resolve() / "LSCALE-I"
    if not (folder / "l_scale_i.py").is_file():
        sys.exit(f"{checkout} has no LSCALE-I/l_scale_i.py. Pass a checkout of acarturk-e/score-based-crl.")
    sys.path.append(str(folder))
    # At abb5a09 `utils` imports a module that the repository lacks, and that LSCALE-I does not use.
    if not (checkout / "utils" / "util_analysis.py").is_file():
        sys.modules["utils.util_analysis"] = ModuleType("utils.util_analysis")
    try:
        return import_module("l_scale_i").l_scale_i
    except ModuleNotFoundError as error:
        sys.exit(f"The authors' code needs {error.name}. Install it in this environment.")


def as_columns(tables: Sequence[Array] | Array) -> Array:
    """The authors' layout: environments × samples × columns × 1."""
    return np.asarray(tables)[..., None]


def sliced_differences(samples: Array, seed: int) -> Array:
    """s − sᵐ as their experiment script estimates it: one network per environment, within the data's span.

    Call `load_lscale_i` first, which makes the checkout importable.
    """
    torch, estimator = import_module("torch"), import_module("score_estimators.ssm")
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # a waiting thread would spin, and count against their CPU time
    size, width = len(samples) - 1, samples.shape[2]
    basis = np.linalg.eigh(np.cov(samples[0, : size + width, :, 0].T))[1][:, -size:]
    tables = torch.from_numpy(basis.T @ samples).float()
    networks = [estimator.score_fn_from_data(table, epochs=EPOCHS) for table in tables]
    scores = as_columns([network(tables[0, ..., 0]).detach().numpy() @ basis.T for network in networks])
    return np.asarray(scores[0] - scores[1:])


def lscale_i_estimate(
    lscale_i: Callable[..., Any], samples: Array, differences: Array, hard: bool, threshold: float
) -> tuple[Mask, Array]:
    """The graph over the environments and the encoder, with the authors' settings for quadratic mechanisms.

    Their full-rank variant is the one that reads a graph from soft interventions, so only those pay for it.
    """
    _, unmixed, full_rank = lscale_i(
        samples,
        differences,
        hard_intervention=hard,
        hard_graph_postprocess=hard,
        soft_graph_postprocess=False,
        full_rank_scores=not hard,
        ATOL_EIGV=RANK_THRESHOLD,
        ATOL_EDGE=threshold,
    )
    return (unmixed if hard else full_rank)[:2]


def lscale_i_graph(
    lscale_i: Callable[..., Any], samples: Array, differences: Array, hard: bool, threshold: float
) -> Mask:
    return lscale_i_estimate(lscale_i, samples, differences, hard, threshold)[0]
