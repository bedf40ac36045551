"""What a fit of one model to all environments tells the steps."""

from dataclasses import dataclass

from crl_core.arrays import Array, Indices, Mask


@dataclass(frozen=True, eq=False)
class Fit:
    """Latents are in a causal order, and those that no environment changes come last."""

    encoder: Array
    targets: Indices
    adjacency: Mask
    p_values: Array
    hard: bool  # the interventions were fitted as hard
    not_hard: Mask  # latents that depend on their parents in their own environment, against the declaration
    misfit: Mask  # [environment, latent], the observational one first: the residuals contradict the model
    doubtful: Mask  # edges that fit almost as well backwards, and absent ones that no test could have seen
