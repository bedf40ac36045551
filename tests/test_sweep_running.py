import csv
import json
import subprocess
import sys
import threading
import time
from types import ModuleType

import psutil
import pytest
import sweep_faults

from crl_core import InputError, Scenario
from crl_core.cli import main
from crl_core.experiments import Sweep, SweepFolder, cluster, run_sweep, sweep_to_json, workers
from crl_core.experiments.trials import run_trial
from crl_core.graphs import chain
from crl_core.io.scenario_files import scenario_to_json

SWEEP = Sweep(base={"latents": 3, "samples": 300}, axes={"score_noise": [0, 0.2]}, repeats=2)


def figures(outcomes):
    return {each.number: each.model_dump(exclude={"seconds", "cpu_seconds"}) for each in outcomes}


@pytest.fixture(scope="module")
def expected():
    return figures(map(run_trial, SWEEP.trials()))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_workers_started_from_a_thread_give_the_same_numbers(expected):
    outcomes = []
    thread = threading.Thread(target=lambda: outcomes.extend(run_sweep(SWEEP, workers=2)))
    thread.start()
    thread.join()
    assert figures(outcomes) == expected


def test_a_crash_fails_its_own_run_only(monkeypatch):
    monkeypatch.setattr(workers, "run_trial", sweep_faults.crash_second)
    failures = {each.number: each.failure for each in run_sweep(SWEEP, workers=2)}
    assert failures == {0: None, 1: workers.CRASHED, 2: None, 3: None}


def test_stopping_ends_a_busy_worker(monkeypatch):
    monkeypatch.setattr(workers, "run_trial", sweep_faults.hang_after_first)
    looks = iter(range(4))
    outcomes = []
    for outcome in run_sweep(SWEEP, workers=1, stop=lambda: bool(outcomes) and next(looks) == 3):
        outcomes.append(outcome)
    assert [each.number for each in outcomes] == [0]
    until(lambda: gone(int(outcomes[0].seconds)))


def test_a_torn_journal_resumes_and_repeats_can_grow(tmp_path, expected):
    first = list(SweepFolder(tmp_path, SWEEP.replace(repeats=1)).run(workers=1))
    journal = tmp_path / "runs.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    assert [each.number for each in SweepFolder(tmp_path, SWEEP).run(workers=1)] == [1, 2, 3]
    folder = SweepFolder(tmp_path, SWEEP)
    assert figures(folder.outcomes) == expected
    assert folder.outcomes[0] == first[0]
    assert list(folder.run()) == []
    with pytest.raises(InputError, match="holds 2 repeats"):
        SweepFolder(tmp_path, SWEEP.replace(repeats=1))
    other = SWEEP.replace(seed=1)
    with pytest.raises(InputError, match="another sweep"):
        SweepFolder(tmp_path, other)
    (tmp_path / "sweep.json").write_text(sweep_to_json(other))
    with pytest.raises(InputError, match="another sweep"):
        SweepFolder(tmp_path, other)


def test_a_killed_command_leaves_no_worker_and_resumes(tmp_path):
    (tmp_path / "spec.json").write_text(sweep_to_json(SWEEP.replace(repeats=5000)))
    words = ["sweep", str(tmp_path / "spec.json"), "--out", str(tmp_path), "--workers", "1"]
    journal = tmp_path / "runs.jsonl"
    with psutil.Popen([sys.executable, "-m", "crl_core.cli", *words], stderr=subprocess.DEVNULL) as process:
        try:
            until(lambda: journal.exists() and journal.read_bytes().count(b"\n") >= 2)
            children = process.children()
        finally:
            process.kill()
    until(lambda: all(gone(child.pid) for child in children))
    before = journal.read_bytes()
    repeats = before.count(b"\n") // 2 + 2
    assert main([*words, "--repeats", str(repeats)]) == 0
    assert journal.read_bytes().startswith(before)
    assert len(journal.read_bytes().splitlines()) == 2 * repeats


def test_the_command_shows_failures_and_can_retry_them(tmp_path, capsys):
    scenario = Scenario.from_graph(chain()).with_nodes("Z2", mechanism={"kind": "linear", "weights": [1e9]})
    (tmp_path / "world.json").write_text(scenario_to_json(scenario))
    (tmp_path / "spec.json").write_text(json.dumps({"scenario": "world.json", "repeats": 2}), "utf-8-sig")
    words = ["sweep", str(tmp_path / "spec.json"), "--out", str(tmp_path / "out"), "--workers", "1"]
    for extra, lines in ([], 2), ([], 2), (["--retry-failed"], 4):
        assert main([*words, *extra]) == 0
        assert "2 × Z2 overflows" in capsys.readouterr().out
        assert len((tmp_path / "out/runs.jsonl").read_bytes().splitlines()) == lines
    with (tmp_path / "out/summary.csv").open() as file:
        assert [(row["runs"], row["failures"]) for row in csv.DictReader(file)] == [("2", "2")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.json"], "neither a file nor a preset"),
        (["poster", "--workers", "0"], "1 to 256 workers"),
        (["poster", "--repeats", "0"], "repeats"),
        (["poster", "--scheduler", "nonsense://"], "Dask scheduler"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(words, cause, tmp_path, capsys):
    assert main(["sweep", *words, "--out", str(tmp_path / "out")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_files_that_are_not_a_sweeps_are_spared(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert main(["sweep", "poster", "--out", str(tmp_path)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_cluster_gives_the_same_numbers_and_counts_a_crash(expected, monkeypatch):
    import dask
    from distributed import LocalCluster

    # A new worker imports the main module, where AppTest has left the app.
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, silence_logs=50, **local) as machines,
    ):
        assert figures(run_sweep(SWEEP, scheduler=machines.scheduler_address)) == expected
        monkeypatch.setattr(cluster, "run_trial", sweep_faults.crash_second)
        outcomes = run_sweep(SWEEP, scheduler=machines.scheduler_address)
        assert {each.number: each.failed for each in outcomes} == {0: False, 1: True, 2: False, 3: False}
