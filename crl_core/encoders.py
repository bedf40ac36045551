"""Operations on an encoder's rows that both the fit and the steps need."""

from collections.abc import Sequence

import numpy as np

from crl_core.arrays import Array


def unit_rows(encoder: Array) -> Array:
    """In whitened coordinates, a row of length one gives a latent of variance one."""
    return encoder / np.linalg.norm(encoder, axis=1, keepdims=True)


def unmix(encoder: Array, covariances: Array, freedom: Sequence[Array]) -> Array:
    """Regress each latent on the rows that it may be mixed with, in its own environment, and subtract."""
    encoder = encoder.copy()
    for node, (others, covariance) in enumerate(zip(freedom, covariances, strict=True)):
        if len(others) and covariance.any():
            reach = others @ covariance
            encoder[node] -= np.linalg.lstsq(reach @ others.T, reach @ encoder[node])[0] @ others
    return unit_rows(encoder)
