"""Stand-ins for `run_trial`, in a module that workers can import."""

import os
import time

from crl_core.experiments.records import Outcome


def quick(trial):
    return Outcome(number=trial.number, point=trial.point, seed=trial.seed, seconds=os.getpid())


def crash_second(trial):
    if trial.number == 1:
        os._exit(1)
    return quick(trial)


def hang_after_first(trial):
    if trial.number:
        time.sleep(600)
    return quick(trial)
