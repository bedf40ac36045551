"""Sweeps over scenarios, and the published tables."""

from crl_core.experiments.presets import Preset, presets
from crl_core.experiments.records import METRICS, Axis, Outcome, Point, Sweep, Trial, point_label
from crl_core.experiments.running import run_sweep
from crl_core.experiments.settings import TITLES, Settings, choices, label
from crl_core.experiments.summary import Band, PointSummary, as_csv, results_rows, summarise, summary_rows

__all__ = [
    "METRICS",
    "TITLES",
    "Axis",
    "Band",
    "Outcome",
    "Point",
    "PointSummary",
    "Preset",
    "Settings",
    "Sweep",
    "Trial",
    "as_csv",
    "choices",
    "label",
    "point_label",
    "presets",
    "results_rows",
    "run_sweep",
    "summarise",
    "summary_rows",
]
