"""`assess`: every assumption of a known model, and what follows from them."""

from crl_core.checks import directions, interventions, observation
from crl_core.checks.effects import Effect
from crl_core.checks.prediction import predict
from crl_core.checks.records import Assessment
from crl_core.model.scenario import Scenario
from crl_core.model.simulation import Simulation, simulate
from crl_core.model.world import build_world
from crl_core.recovery.result import Recovery
from crl_core.threads import single_threaded


def assess(subject: Scenario | Simulation, recovery: Recovery | None = None) -> Assessment:
    """Check a model's assumptions. Given a recovery of it, also check the scores that the recovery used."""
    world = build_world(subject) if isinstance(subject, Scenario) else subject.world
    effects = [Effect(world, node) for node in range(len(world.laws))]
    with single_threaded():
        checks = [
            observation.transform(world),
            interventions.coverage(effects),
            directions.regularity(effects),
            directions.directions(effects),
            interventions.hardness(effects),
            observation.confounding(world),
            observation.measurement(world),
        ]
        prediction, rivals = predict(effects, checks)
        if recovery is not None:
            simulation = simulate(subject) if isinstance(subject, Scenario) else subject
            checks.append(observation.scores(simulation, recovery))
    return Assessment(world.scenario, tuple(checks), prediction, tuple(rivals))
