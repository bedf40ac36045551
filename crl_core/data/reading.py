"""Paths, uploads and DataFrames → tables."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from crl_core.data.records import Table


def read_tables(sources: Any) -> tuple[Table, ...]:
    """Read a path, an `Upload` or a DataFrame, a sequence of them, or a mapping of them by name."""
    tables = []
    for source in sources:
        name, file = (source[0], io.BytesIO(source[1])) if isinstance(source, tuple) else (source, source)
        tables.append(Table(Path(name).stem, pd.read_csv(file, sep=None, engine="python")))
    return tuple(tables)
