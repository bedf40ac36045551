"""Score differences from the caller's own function: exact ones, in a simulation."""

from collections.abc import Callable

import numpy as np

from crl_core.arrays import Array
from crl_core.environments import Environments, thinned
from crl_core.errors import InputError
from crl_core.frame import Frame
from crl_core.general.records import Straightened
from crl_core.scores.differences import ScoreDifferences, probe_count, summarise

ScoreFunction = Callable[[Array], Array]


def evaluate(function: ScoreFunction, data: Environments, points: Array) -> Array:
    """Call the function on a copy of the points, and check what it returns."""
    values = np.asarray(function(np.array(points, dtype=float)), dtype=float)
    expected = (len(data.names), *points.shape)
    if values.shape != expected:
        raise InputError(
            f"`scores` returned shape {values.shape} for {len(points)} points; expected {expected}: "
            "environments × points × columns."
        )
    if not np.isfinite(values).all():
        environment, _, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"`scores` returned NaN or infinity for environment {data.names[environment]!r}, "
            f"column {data.columns[column]}."
        )
    return values


def supplied_differences(
    function: ScoreFunction, data: Environments, frame: Frame, straight: Straightened | None
) -> ScoreDifferences:
    trusted = data.observational if straight is None or straight.probes is None else straight.probes
    points = thinned(trusted, probe_count(frame.size))
    values = evaluate(function, data, points)
    values = frame.pull_back(
        straight.pull_back(points, values) if straight and straight.pull_back else values
    )
    return summarise(values, "exact", "The score differences were supplied, not estimated from the samples.")
