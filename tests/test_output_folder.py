"""A folder never holds parts of two results, and a user's own file in it survives."""

import json

import pytest

from crl_core import InputError
from crl_core.io.folders import write_results
from crl_core.io.results import FORMAT

RUN = {"result.json": json.dumps({"format": FORMAT}), "graph.csv": "run", "latents.csv": "run"}
ANALYSIS = dict.fromkeys([*RUN, "report.html", "edges.csv"], "analysis") | {
    "result.json": json.dumps({"format": FORMAT, "diagnosis": {}})
}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_run_never_leaves_an_earlier_report_beside_its_own_result(tmp_path):
    for files in (RUN, RUN, ANALYSIS, ANALYSIS):
        write_results(tmp_path, files)
    with pytest.raises(InputError, match="holds an analysis"):
        write_results(tmp_path, RUN)
    assert contents(tmp_path) == ANALYSIS


def test_an_earlier_run_does_not_vouch_for_files_that_it_never_wrote(tmp_path):
    write_results(tmp_path, RUN)
    (tmp_path / "edges.csv").write_text("mine")
    with pytest.raises(InputError, match=r"already has edges\.csv"):
        write_results(tmp_path, ANALYSIS)
    assert contents(tmp_path) == RUN | {"edges.csv": "mine"}
