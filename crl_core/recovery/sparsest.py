"""Steps 2 to 4 by linear algebra: the sparsest encoder, and the graph that its change matrix shows.

The work is done in the order's basis, where encoders are lower triangular; results leave it.
"""

from dataclasses import dataclass

import numpy as np

from crl_core.arrays import Array, Mask
from crl_core.encoders import unit_rows
from crl_core.graphs import closure, families, surrounding
from crl_core.recovery.changes import latent_changes
from crl_core.recovery.order import Order
from crl_core.scores.differences import ScoreDifferences


@dataclass(frozen=True, eq=False)
class Spans:
    """Each latent's score differences, from all its environments together, in the order's basis."""

    factors: Array  # (n, n, n)
    cuts: Array
    bases: list[Array]  # orthonormal rows spanning Vᵢ
    axes: Array  # the order's basis


@dataclass(frozen=True, eq=False)
class Sparsest:
    encoder: Array
    adjacency: Mask
    complete: bool  # Assumption 3 holds, so this is the graph and not only its ancestors


def latent_spans(scores: ScoreDifferences, order: Order) -> Spans:
    size = len(order.basis)
    factors, cuts, bases = np.zeros((size, size, size)), np.ones(size), []
    for node in range(size):
        own = order.targets == node
        if own.any():
            stacked = np.concatenate(scores.factors[own]) @ order.basis.T
            factors[node] = stacked if len(stacked) == size else np.linalg.qr(stacked, mode="r")
            cuts[node] = np.linalg.norm(scores.cuts[own])
            _, values, vectors = np.linalg.svd(factors[node, :, : node + 1], full_matrices=False)
            basis = np.zeros((max(1, np.sum(values > cuts[node])), size))
            basis[:, : node + 1] = vectors[: len(basis)]
            bases.append(basis)
        else:
            bases.append(np.eye(size)[[node]])
    return Spans(factors, cuts, bases, order.basis)


def _without(basis: Array, column: int) -> Array:
    """An orthonormal basis of the vectors in the span whose given coordinate is zero."""
    normal = basis[:, column].copy()  # a Householder reflection gathers that coordinate in the first row
    normal[0] += np.copysign(np.linalg.norm(normal), normal[0])
    return basis[1:] - np.outer(normal[1:], normal @ basis) * (2 / (normal @ normal + 1e-300))


def parents_by_rank(spans: Spans) -> Mask:
    """Going from a node's own coordinate back to the first, the rank of Vᵢ grows exactly at its parents."""
    size = len(spans.bases)
    adjacency = np.zeros((size, size), dtype=bool)
    for node, basis in enumerate(spans.bases):
        columns = spans.factors[node] @ basis.T @ basis
        # Vᵢ's weakest direction sets how precisely it is known.
        tolerance = spans.cuts[node] / max(np.linalg.norm(columns @ basis[-1]), spans.cuts[node])
        remaining = basis.copy()
        for column in range(node, -1, -1):
            if len(remaining) and np.linalg.norm(remaining[:, column]) > min(tolerance, 0.5):
                adjacency[column, node] = column != node
                remaining = _without(remaining, column)
    return adjacency


def intersect_spans(spans: Spans, adjacency: Mask) -> Array:
    """Row i lies in Vₖ for i and each of its children k: a space of dimension 1 + |sur(i)| (Theorem 13).

    Of its members we take the one uncorrelated with the surrounding nodes. The paper picks at random.
    """
    freedom = 1 + surrounding(adjacency).sum(axis=0)
    encoder = np.zeros(adjacency.shape)
    for node, own in enumerate(spans.bases):
        outside = [own - own @ spans.bases[k].T @ spans.bases[k] for k in np.flatnonzero(adjacency[node])]
        shared = (
            np.linalg.svd(np.hstack(outside), full_matrices=False)[0][:, -freedom[node] :].T @ own
            if outside
            else own
        )
        encoder[node] = shared[:, node] @ shared
    return encoder


def any_member(spans: Spans) -> Array:
    """LSCALE-I: any vector of Vᵢ with an own coordinate is row i, up to mixing with parents."""
    return np.stack([basis[:, node] @ basis for node, basis in enumerate(spans.bases)])


def parent_directions(spans: Spans) -> list[Array]:
    """For each node, the part of Vᵢ that has no own coordinate."""
    return [_without(basis, node) @ spans.axes for node, basis in enumerate(spans.bases)]


def _graph_of(spans: Spans, encoder: Array) -> Mask:
    """Eq. 51, without the diagonal that would make every node its own parent."""
    return np.triu(latent_changes(spans.factors, spans.cuts, encoder).pattern, 1)


def ancestral_encoder(spans: Spans) -> Sparsest:
    encoder = any_member(spans)
    return Sparsest(unit_rows(encoder) @ spans.axes, closure(_graph_of(spans, encoder)), complete=False)


def sparsest_encoder(spans: Spans) -> Sparsest:
    """SCALE-I where each Vᵢ is spanned by the rows of its family (Assumption 3), and LSCALE-I otherwise."""
    adjacency = parents_by_rank(spans)
    encoder = intersect_spans(spans, adjacency)
    spanned = np.array_equal(families(adjacency).sum(axis=0), [len(basis) for basis in spans.bases])
    if (
        spanned
        and np.all(encoder.diagonal() > 1e-12)
        and np.array_equal(_graph_of(spans, encoder), adjacency)
    ):
        return Sparsest(unit_rows(encoder) @ spans.axes, adjacency, complete=True)
    return ancestral_encoder(spans)
