"""A user's own data: files → `read_tables` → `suggest` → `select` → a `Dataset`."""

from crl_core.data.export import export_files
from crl_core.data.reading import read_tables
from crl_core.data.records import Dataset, LeftOut, Selection, Suggestion, Table, Upload
from crl_core.data.selecting import read_data, select, suggest

__all__ = [
    "Dataset",
    "LeftOut",
    "Selection",
    "Suggestion",
    "Table",
    "Upload",
    "export_files",
    "read_data",
    "read_tables",
    "select",
    "suggest",
]
