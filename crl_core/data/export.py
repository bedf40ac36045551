"""A simulation as the files that a user would bring."""

import pandas as pd

from crl_core.model.simulation import Simulation


def export_files(simulation: Simulation, truth: bool = False) -> dict[str, bytes]:
    """One CSV file per environment, the observational one first."""
    tables = {"observational": simulation.observational, **simulation.interventional}
    return {
        f"{n}.csv": pd.DataFrame(x).add_prefix("x").to_csv(index=False).encode() for n, x in tables.items()
    }
