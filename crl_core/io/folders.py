"""Writing a result into a folder, whole or not at all, and over nothing but an earlier result."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from crl_core.errors import InputError, listed
from crl_core.io.results import FORMAT

RUN_FILES = {"result.json", "graph.csv", "latents.csv"}  # an analysis of data writes more


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None


def require_output_folder(folder: Path, names: Collection[str]) -> None:
    """These files can be written, and would replace only an earlier result's. It leaves nothing behind."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        TemporaryFile(dir=nearest).close()
        earlier = _earlier_result(folder)
        analysed = "diagnosis" in earlier
        if analysed and set(names) == RUN_FILES:
            raise InputError(
                f"{folder} holds an analysis of data, whose report would not match these results. "
                "Choose another folder."
            )
        replaceable = set(names) if analysed else RUN_FILES if earlier else set()
        taken = [name for name in names if (folder / name).exists()]
        if foreign := [name for name in taken if name not in replaceable or not (folder / name).is_file()]:
            raise InputError(
                f"{folder} already has {listed(foreign)}, not from an earlier run. Choose another folder."
            )


def write_results(folder: str | Path, files: Mapping[str, str]) -> None:
    """Write every file in full before replacing any."""
    folder = Path(folder)
    require_output_folder(folder, files)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, text in files.items():
                Path(staging, name).write_text(text, encoding="utf-8", newline="")
            for name in files:
                Path(staging, name).replace(folder / name)


def _earlier_result(folder: Path) -> dict[str, Any]:
    """The folder's result.json if this program wrote it, and otherwise nothing."""
    try:
        earlier = json.loads((folder / "result.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return earlier if isinstance(earlier, dict) and earlier.get("format") == FORMAT else {}
