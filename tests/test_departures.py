"""Where the paper or the poster, read literally, goes wrong: each case is small enough to check by hand."""

import numpy as np
import pytest
from worlds import recover_gaussian, scenario

from crl_core import InputError, run, simulate
from crl_core.graphs import chain, presets, surrounding, valid_orders
from crl_core.model.mechanisms import Network, Quadratic
from crl_core.model.noises import Gaussian
from crl_core.model.world import build_world

PAIR = [[0, 1], [0, 0]]
TRIANGLE = [[0, 1, 1], [0, 0, 1], [0, 0, 0]]
COLLIDER = [[0, 0, 1], [0, 0, 1], [0, 0, 0]]
HARD = (0, 2)
RNG = np.random.default_rng(0)


def test_no_node_is_its_own_parent():
    result, graph, _ = recover_gaussian(PAIR, [HARD] * 2, "hard")
    assert result.steps.order.changes.pattern.tolist() == [[1, 1], [0, 1]]
    assert graph.tolist() == PAIR


@pytest.mark.parametrize(
    ("name", "orders", "surrounded"),
    [
        ("Diamond (Figure 1a)", [[0, 1, 2, 3], [0, 2, 1, 3]], [[1, 3], [2, 3]]),
        ("Triangle (Figure 1b)", [[0, 1, 2]], [[0, 1], [0, 2], [1, 2]]),
    ],
)
def test_the_figure_1_graphs_have_their_orders_and_surrounded_nodes(name, orders, surrounded):
    adjacency = scenario(presets()[name]).adjacency
    assert valid_orders(adjacency, 10) == orders
    assert np.argwhere(surrounding(adjacency)).tolist() == surrounded


def test_unmixing_needs_no_single_environment_that_decorrelates_every_pair():
    _, graph, mixing = recover_gaussian(TRIANGLE, [HARD] * 3, "hard")
    assert graph.tolist() == TRIANGLE
    np.testing.assert_allclose(mixing, np.eye(3), atol=0.05)


def test_independence_in_some_other_environment_does_not_end_the_unmixing():
    result, _, mixing = recover_gaussian(PAIR, [HARD] * 2, "hard")
    # Step 4 hands over Z₂ − Z₁, which is independent of Z₁ in two environments of the three.
    before = result.transform(np.eye(2), result.steps.graph.encoder) - result.transform(
        np.zeros((2, 2)), result.steps.graph.encoder
    )
    assert before[0, 1] / before[1, 1] == pytest.approx(-1, abs=0.05)
    np.testing.assert_allclose(mixing, np.eye(2), atol=0.05)


def test_a_linear_collider_is_not_taken_for_the_equally_sparse_chain():
    result, graph, _ = recover_gaussian(COLLIDER, [HARD] * 3, "hard")
    assert (result.identified, result.steps.sparsest.route) == ("latents", "LSCALE-I")
    assert graph.tolist() == COLLIDER


def test_a_constant_score_difference_is_not_centred_away():
    shifted = scenario(chain(2), {"kind": "linear", "weights": [2]}, "shift")
    result = run(shifted)
    world = result.simulation.world
    child = world.environments[world.targets.tolist().index(1)]
    np.testing.assert_allclose(world.latent_difference(world.draw(5), child), [[-2, 1]] * 5)
    assert sorted(result.recovery.targets) == [0, 1]
    assert result.recovery.identified == "nothing"


def test_rescaling_linear_noise_identifies_no_ancestors():
    result, graph, _ = recover_gaussian(PAIR, [(1, 2)] * 2, "soft")
    assert not graph.any()  # sparser than the truth
    assert result.identified == "nothing"
    assert "rank one" in result.warnings[0]


@pytest.mark.parametrize("mechanism", ["linear", "generalised_linear"])
def test_a_triangle_that_equals_a_chain_is_claimed_only_on_that_condition(mechanism):
    triangle = scenario(presets()["Triangle (Figure 1b)"], mechanism, "mechanism")
    recovery = run(triangle).recovery
    assert recovery.adjacency.sum() == 2
    assert "generalised linear triangle can look like a chain" in recovery.assumes[0]


def test_plain_quadratics_overflow_where_their_square_roots_stay_moderate():
    with pytest.raises(InputError, match=r"Z\d overflows"):
        simulate(scenario(chain(8), {"kind": "plain_quadratic", "matrix": [[1]]}))
    assert simulate(scenario(chain(8), {"kind": "quadratic", "matrix": [[1]]})).latents[:, -1].std() < 2.5


def test_the_square_root_has_a_gradient_at_the_origin():
    assert Quadratic().build(2, RNG)(np.zeros((1, 2)))[1].tolist() == [[0, 0]]


def test_multiplicative_noise_has_a_finite_score_where_the_mechanism_vanishes():
    noise = {"kind": "gaussian", "multiplicative": True}
    law = build_world(scenario(chain(2), "linear").with_nodes(noise=noise)).laws[1]
    assert law.score(np.ones(1), np.zeros((1, 1))).tolist() == [[0, -1]]


def test_the_sigmoids_slope_at_zero_is_a_quarter():
    unit = Network(inner=((1,),), bias=(0,), outer=(1,)).build(1, RNG)
    assert unit(np.zeros((1, 1)))[1].item() == 0.25


def test_the_score_is_the_gradient_of_the_log_density_not_of_the_density():
    assert Gaussian().slope(np.ones(1)).item() == -1


def test_with_more_columns_than_latents_the_score_lies_along_the_data():
    world = build_world(scenario(chain(1)))
    column = world.decoder.matrix[:, 0]
    # N(0, 4) against N(0, 1) at z = 2: −2/4 + 2.
    np.testing.assert_allclose(
        world.score_differences(2 * column[None])[0, 0], 1.5 * column / (column @ column)
    )
