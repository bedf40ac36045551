import numpy as np
import pytest

from crl_core.errors import InputError
from crl_core.model.presets import NETWORK, nonlinear_presets
from crl_core.model.simulation import simulate

KINDS = ["tanh", "network", "polynomial"]


def scenario(kind, **fields):
    return nonlinear_presets()[NETWORK].replace(transform={"kind": kind, **fields}, samples=200)


def slopes(function, points, step=1e-5):
    shifts = np.eye(points.shape[1]) * step
    return np.stack([(function(points + h) - function(points - h)) / (2 * step) for h in shifts], axis=-1)


@pytest.mark.parametrize("observed", [4, 6, 11])
@pytest.mark.parametrize("kind", KINDS)
def test_encoding_undoes_decoding_in_every_environment(kind, observed):
    simulation = simulate(scenario(kind, observed=observed))
    for environment in simulation.world.environments:
        encoded = simulation.world.decoder.encode(simulation.interventional[environment.name])
        np.testing.assert_allclose(encoded, simulation.latents_in(environment), atol=1e-9)


@pytest.mark.parametrize("observed", [4, 7])
@pytest.mark.parametrize("kind", KINDS)
def test_score_differences_are_tangent_gradients_of_the_log_ratio(kind, observed):
    simulation = simulate(scenario(kind, observed=observed))
    world, latents = simulation.world, simulation.latents[:30]
    tangents = slopes(world.decoder.decode, latents)
    np.testing.assert_allclose(world.decoder.jacobian(latents), tangents, atol=1e-7)
    differences = world.score_differences(simulation.observational[:30])
    for environment, difference in zip(world.environments, differences, strict=True):
        along = slopes(lambda z, e=environment: world.log_density(z, e) - world.log_density(z), latents)
        # Of all vectors with these derivatives along the surface, the tangent one is the shortest.
        expected = np.einsum("pnd,pn->pd", np.linalg.pinv(tangents), along)
        np.testing.assert_allclose(difference, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_more_bend_leaves_more_that_no_linear_map_explains(kind):
    def unexplained(bend):
        simulation = simulate(scenario(kind, bend=bend))
        design = np.column_stack([simulation.latents, np.ones(200)])
        x = simulation.observational
        return np.linalg.lstsq(design, x)[1].sum() / (200 * x.var(axis=0).sum())

    assert unexplained(0.25) < unexplained(1) < unexplained(3)
    assert unexplained(3) > 0.02


def test_spare_columns_make_up_for_saturated_ones():
    simulation = simulate(scenario("tanh", bend=25, observed=30))
    assert np.abs(simulation.observational).max() == 1
    encoded = simulation.world.decoder.encode(simulation.observational)
    np.testing.assert_allclose(encoded, simulation.latents, atol=1e-10)


def test_a_saturated_tanh_is_refused_by_name():
    simulation = simulate(scenario("tanh", bend=25, observed=4))
    with pytest.raises(InputError, match="saturated"):
        simulation.world.score_differences(simulation.observational)


def test_recovery_is_told_the_truth_unless_another_mixing_is_declared():
    assert [scenario(kind).mixing for kind in ["linear", *KINDS]] == ["linear", "tanh", *["nonlinear"] * 2]
    assert scenario("tanh").replace(declared_mixing="linear").mixing == "linear"


def test_pairs_share_a_target():
    world = simulate(scenario("network")).world
    assert sorted(world.targets[list(pair)].tolist() for pair in world.pairs) == [[k, k] for k in range(4)]
    assert simulate(world.scenario.with_nodes("Z1", interventions=[{"kind": "hard"}])).world.pairs is None
