"""What every source of scores hands to the steps."""

from dataclasses import dataclass

import numpy as np

from crl_core.arrays import Array
from crl_core.fitting.result import Fit

PROBE_POINTS = 500
OUTLIER_LENGTH = 20  # times the median: longer differences are shortened, so that none swamps the rest
NO_CHANGE = 1e-9  # in whitened units, where a score is of order one
EXACT_FLOOR = 1e-5  # noise this far below the signal is rounding
ROUNDING_MARGIN = 100  # errors grow by up to this much as the order is built


@dataclass(frozen=True, eq=False)
class ScoreDifferences:
    """sᵐ − s in whitened coordinates, summarised by its second moments at observational samples."""

    source: str
    reason: str
    factors: Array  # (M, n, n): FᵀF is the second moment, uncentred because a mean shift's is constant
    spectra: Array  # (M, n)
    cuts: Array  # (M,): magnitudes at or below it are noise
    exact: bool  # the only noise is rounding
    fit: Fit | None = None  # the model that they come from, whose tests then decide the structure


def probe_count(latents: int) -> int:
    return max(PROBE_POINTS, 4 * latents)


def moment_factors(values: Array) -> Array:
    """Differences (M, P, n) → triangular factors (M, n, n). QR keeps the digits that squaring would lose."""
    lengths = np.linalg.norm(values, axis=2, keepdims=True)
    longest = OUTLIER_LENGTH * np.median(lengths, axis=1, keepdims=True)
    shrink = np.divide(longest, lengths, out=np.ones_like(lengths), where=(lengths > longest) & (longest > 0))
    return np.asarray(np.linalg.qr(values * (shrink / np.sqrt(values.shape[1])), mode="r"))


def _root_rounding(spectra: Array) -> float:
    """The second singular value of a root's difference, over its first; 0 if none has rank one.

    Ill-conditioned data round far worse in one direction than in the rest, which the last value misses.
    """
    ratios = spectra[:, 1:2] / spectra[:, :1]
    least = np.min(ratios, initial=1)
    # Roots differ, so the worst counts, among those too small to be taken for a weak edge.
    worst = np.max(ratios[ratios < EXACT_FLOOR / ROUNDING_MARGIN], initial=least)
    return float(worst) if least < EXACT_FLOOR else 0.0


def summarise(values: Array, source: str, reason: str) -> ScoreDifferences:
    """Find the noise floor from the spectra themselves.

    A root's difference has rank one, so the rest of its spectrum is pure noise. If that is tiny, the
    cut goes halfway to it on a log scale; if not, just above it.
    """
    factors = moment_factors(values)
    spectra = np.linalg.svd(factors, compute_uv=False)
    top = spectra[:, 0]
    changed = top > NO_CHANGE
    floor = np.finfo(float).eps
    if spectra.shape[1] > 1 and changed.any():
        floor = max(floor, np.min(spectra[changed, -1] / top[changed]))
    exact = bool(floor < EXACT_FLOOR)
    cuts = (
        max(0.1 * np.sqrt(floor), ROUNDING_MARGIN * _root_rounding(spectra[changed])) * top
        if exact
        else 2 * np.min(spectra[:, 1] / np.sqrt(top + NO_CHANGE)) * np.sqrt(top)
    )
    return ScoreDifferences(source, reason, factors, spectra, np.where(changed, cuts, NO_CHANGE), exact)
