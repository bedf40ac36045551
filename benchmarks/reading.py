"""Time and peak memory from a CSV file to samples, side by side with `pandas.read_csv`."""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from crl_core import read_data

SIZES = ((1_000_000, 50), (20_000, 2_000))
ENVIRONMENTS = ("control", "a", "b", "c", "d")


def write(path: Path, rows: int, columns: int, digits: int | None) -> None:
    rng = np.random.default_rng(0)
    names = ["condition", *(f"x{k}" for k in range(columns))]
    with path.open("wb") as file:
        for k, name in enumerate(ENVIRONMENTS * 10):
            values = rng.normal(size=(rows // len(ENVIRONMENTS) // 10, columns))
            table = pa.table([[name] * len(values), *(values.round(digits) if digits else values).T], names)
            arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=k == 0))


def measure(reader: str, path: str) -> None:
    """Runs in a process of its own, so that the peak is this reader's."""
    start = time.process_time()
    if reader == "pandas":
        pd.read_csv(path)
    else:
        read_data(path, environment="condition")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(time.process_time() - start, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digits", type=int, help="decimals to keep; the default is full precision")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        return
    print("| Table | File | `read_data` | `read_csv` | Ratio | Peak memory | Of the numbers |")
    for rows, columns in SIZES:
        with TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            write(path, rows, columns, arguments.digits)
            (ours, peak), (theirs, _) = (
                map(
                    float, subprocess.check_output([sys.executable, __file__, "--measure", who, path]).split()
                )
                for who in ("ours", "pandas")
            )
            print(
                f"| {rows:,} × {columns:,} | {path.stat().st_size / 1e6:.0f} MB | {ours:.1f} s | "
                f"{theirs:.1f} s | {ours / theirs:.2f} | {peak / 1e6:,.0f} MB | "
                f"{peak / (8 * rows * columns):.1f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
