"""Tables and a user's choices → a dataset."""

from collections.abc import Sequence
from typing import Any

from crl_core.data.reading import read_tables
from crl_core.data.records import Dataset, Selection, Suggestion, Table


def suggest(
    tables: Sequence[Table], environment: Sequence[str] | None = None, truth: Sequence[str] = ()
) -> Suggestion:
    """Sensible choices, given those made so far. `environment=None` looks for such columns."""
    frame = tables[0].frame
    numeric = tuple(frame.select_dtypes("number"))
    columns = tuple(c for c in numeric if c not in truth and frame[c].nunique() > 1)
    rows = {table.name: len(table.frame) for table in tables}
    return Suggestion((), tuple(environment or ()), rows, None, numeric, columns, (), frame.head(8))


def select(tables: Sequence[Table], selection: Selection) -> Dataset:
    columns = list(selection.columns or suggest(tables, truth=selection.truth).columns)
    frames = {table.name: table.frame for table in tables}
    if keys := list(selection.environment):
        groups = tables[0].frame.groupby(keys, sort=False)
        frames = {"+".join(k for k, v in zip(keys, key, strict=True) if v): rows for key, rows in groups}
        columns = [c for c in columns if c not in keys]
    samples = {name: frame[columns].astype(float) for name, frame in frames.items()}
    truth = {name: frame[list(selection.truth)].to_numpy(float) for name, frame in frames.items()}
    first = selection.observational or next(iter(samples))
    return Dataset(
        samples.pop(first),
        samples,
        first,
        tuple(columns),
        selection.truth,
        truth if selection.truth else {},
        dict.fromkeys(frames, 0),
    )


def read_data(
    sources: Any,
    environment: Sequence[str] = (),
    observational: str | None = None,
    columns: Sequence[str] | None = None,
    truth: Sequence[str] = (),
) -> Dataset:
    """`read_tables` and `select` in one call."""
    chosen = None if columns is None else tuple(columns)
    return select(read_tables(sources), Selection(tuple(environment), observational, chosen, tuple(truth)))
