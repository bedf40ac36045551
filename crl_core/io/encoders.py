"""encoder.csv: what takes new samples to the latents."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from crl_core.arrays import Array
from crl_core.environments import as_samples
from crl_core.errors import InputError
from crl_core.general.flow import FlowLink, forward
from crl_core.general.records import Link, Mixing
from crl_core.io.analysis_results import spare_names
from crl_core.io.spreadsheets import csv_text, unguard
from crl_core.recovery.result import Recovery

NETWORK = ["part", "shape", "values"]
AFTER_ARCTANH = "centre after arctanh"
RECIPES: dict[Mixing, str] = {
    "linear": "A latent is the sum over your columns of (value − centre) × weight.",
    "tanh": "A latent is the sum over your columns of (arctanh value − centre) × weight, unless a value is "
    "saturated at ±1.",
    "nonlinear": "The file holds a network's weights. `crl_core.io.encoders.read_encoder` applies them.",
}


def _network_rows(recovery: Recovery, link: FlowLink, weights: Array) -> list[list[Any]]:
    parts = {"chart centre": link.chart.centre, "chart projection": link.chart.projection, **link.weights}
    parts |= {"centre": recovery.frame.centre, "weights": weights}
    names = {"columns": recovery.columns, "latents": recovery.names}
    return [
        [*NETWORK],
        *([part, len(each), *each] for part, each in names.items()),
        *([part, "x".join(map(str, each.shape)), *each.ravel().tolist()] for part, each in parts.items()),
    ]


def encoder_files(recovery: Recovery) -> dict[str, str]:
    weights = recovery.frame.projection @ recovery.steps.latents.encoder.T
    if recovery.straightened and isinstance(link := recovery.straightened.link, FlowLink):
        return {"encoder.csv": csv_text(_network_rows(recovery, link, weights))}
    numbers = np.column_stack([recovery.frame.centre, weights]).tolist()
    rows = ([column, *row] for column, row in zip(recovery.columns, numbers, strict=True))
    headings = spare_names(("column", AFTER_ARCTANH if recovery.mixing == "tanh" else "centre"), recovery)
    return {"encoder.csv": csv_text([[*headings, *recovery.names], *rows])}


def _network(rows: list[list[str]]) -> tuple[list[str], Link]:
    parts = {
        part: np.array(values, dtype=float).reshape([int(side) for side in shape.split("x") if side])
        for part, shape, *values in rows[2:]
    }

    def encode(samples: Array) -> Array:
        points = (samples - parts["chart centre"]) @ parts["chart projection"]
        return (forward(parts, points.T)[0].T - parts["centre"]) @ parts["weights"]

    return rows[0][2:], encode


def _weighted_sum(rows: list[list[str]], link: Link) -> tuple[list[str], Link]:
    numbers = np.array([row[1:] for row in rows], dtype=float)
    centre, weights = numbers[:, 0], numbers[:, 1:]
    return [row[0] for row in rows], lambda samples: (link(samples) - centre) @ weights


def read_encoder(path: str | Path) -> Callable[[Any], Array]:
    """A function from samples (N, d) to the latents (N, n). A DataFrame's columns are matched by name."""
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        link = np.arctanh if header[1].startswith(AFTER_ARCTANH) else np.positive
        names, encode = _network(rows) if header == NETWORK else _weighted_sum(rows, link)
    except (OSError, ValueError, IndexError, csv.Error):
        raise InputError(f"Cannot read {path} as an encoder.csv that CRL Explorer wrote.") from None
    columns = [unguard(name) for name in names]
    return lambda samples: encode(as_samples(samples, "the samples to encode", columns, by_name=True))
