"""The two tables of the poster "Score-based CRL from Interventions" (Varıcı et al., 2023), beside ours."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from crl_core.experiments.records import Sweep
from crl_core.experiments.settings import PAIRED_TANH
from crl_core.experiments.summary import PointSummary, mean_band


@dataclass(frozen=True)
class Published:
    latent_error: float
    shd: float


PUBLISHED = {
    (PAIRED_TANH, 8, "exact"): Published(0.16, 1.56),
    (PAIRED_TANH, 25, "exact"): Published(0.20, 1.55),
    (PAIRED_TANH, 40, "exact"): Published(0.21, 1.14),
    (PAIRED_TANH, 8, "sliced"): Published(0.70, 11.9),
    (PAIRED_TANH, 25, "sliced"): Published(0.68, 10.5),
    (PAIRED_TANH, 40, "sliced"): Published(0.71, 11.8),
    ("linear", 8, "exact"): Published(0.50, 5.4),
    ("linear", 25, "exact"): Published(0.51, 6.0),
    ("linear", 40, "exact"): Published(0.50, 5.3),
    ("linear", 8, "sliced"): Published(0.75, 10.3),
    ("linear", 25, "sliced"): Published(0.78, 8.9),
    ("linear", 40, "sliced"): Published(0.61, 11.9),
}
"""By transform, d and scores."""

DIFFERENCES = (
    "The poster gives no sample size, edge probability or number of graphs. We take the edge probability "
    "from the authors' code, 0.5, at which an empty graph has an SHD of 14 on average.",
    "The poster does not define its latent error, and the authors' two code bases use different norms and "
    "scalings. Ours is ‖Ẑ − Z‖/‖Z‖ of the centred latents, each scaled at its best, which is the most "
    "lenient scaling. So the errors are not strictly comparable.",
    "The worlds are ours: the form of the mechanisms is the poster's, but not their weights, the noise "
    "scales, the strength of the interventions or the condition of T.",
    "In the tanh table recovery is told that the link is tanh, as in the authors' GSCALE-I-GLM, and works on "
    "arctanh(X). It is not told which two environments share a latent.",
    "The recovery is ours too, and so is the network behind sliced score matching. "
    "The poster has no counterpart to the automatic scores.",
    "We read the poster's tables from its text alone, so which is tanh and which linear, and which columns "
    "have exact scores, is inferred from the order of that text.",
)
"""Where the protocols differ, or may."""


@dataclass(frozen=True)
class PosterRow:
    transform: str
    observed: int
    scores: str
    ours: PointSummary  # its band of SHD is against the true graph, even where only ancestors were read
    published: Published | None


def is_poster(sweep: Sweep) -> bool:
    """It has the poster's model and axes, with any samples, seeds and values."""
    base, names = sweep.base, {axis.name for axis in sweep.axes}
    own = base.model_dump(exclude_none=True, exclude={"samples", "pairs"})
    model = sweep.scenario is None and own == {"latents": 8, "density": 0.5, "mechanism": "quadratic"}
    return model and names == {"transform", "observed", "scores"}


def poster_rows(summaries: Iterable[PointSummary]) -> list[PosterRow]:
    """Of a sweep that `is_poster`."""
    rows = []
    for each in summaries:
        key = str(each.point["transform"]), int(each.point["observed"]), str(each.point["scores"])
        distances = [outcome.strict_shd for outcome in each.outcomes if outcome.strict_shd is not None]
        ours = replace(each, bands={**each.bands, "shd": mean_band(distances)}) if distances else each
        rows.append(PosterRow(*key, ours, PUBLISHED.get(key)))
    return rows
