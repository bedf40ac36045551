"""The package works away from the checkout. Dependencies are borrowed, so no network is needed."""

import json
import os
import shutil
import site
import socket
import subprocess
import sys
import time
import urllib.request
import venv
from pathlib import Path

import psutil
import pytest

from crl_core import Scenario
from crl_core.graphs import chain
from crl_core.io.scenario_files import scenario_to_json

ROOT = Path(__file__).parents[1]
SHIPPED = ["crl_core", "pages", ".streamlit", "app.py", "pyproject.toml", "requirements.txt", "README.md"]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
DRAW_FIRST_PAGE = """
import crl_core, pathlib, sys
from streamlit.testing.v1 import AppTest
home = pathlib.Path(crl_core.__file__).parent
assert home.is_relative_to(sys.prefix), home
sys.path.insert(0, str(home / "_app"))
page = AppTest.from_string("from app import main; main()", default_timeout=120).run()
assert page.markdown and not page.exception, page.exception
"""


def call(*words, cwd):
    done = subprocess.run(words, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def scripts(request, tmp_path_factory):
    """The scripts folder of a new environment that has the package installed."""
    folder = tmp_path_factory.mktemp(request.param)
    source = folder / "source"
    source.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    if request.param == "wheel":
        call(*PIP, "wheel", *OFFLINE, source, cwd=folder)
        (package,) = folder.glob("*.whl")
    else:
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        call("git", "init", "--template=", cwd=source)
        call("git", "add", ".", cwd=source)
        call("git", *identity, "commit", "--no-gpg-sign", "-m", "Test", cwd=source)
        package = f"git+{source.as_uri()}"
    venv.create(folder / "env", symlinks=os.name != "nt")
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    packages = next((folder / "env").rglob("site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    call(scripts / "python", *PIP[1:], "install", "--ignore-installed", *OFFLINE, package, cwd=folder)
    return scripts


def test_crl_run(scripts, tmp_path):
    (tmp_path / "scenario.json").write_text(scenario_to_json(Scenario.from_graph(chain())))
    call(scripts / "crl", "run", "scenario.json", "--out", "out", cwd=tmp_path)
    assert json.loads((tmp_path / "out/result.json").read_bytes())["comparison"]["shd"] == 0


def test_the_installed_app_draws_its_first_page(scripts, tmp_path):
    call(scripts / "python", "-c", DRAW_FIRST_PAGE, cwd=tmp_path)


def listening(processes):
    return [link.laddr for each in processes for link in each.net_connections() if link.status == "LISTEN"]


def test_crl_app_serves_on_loopback_only(scripts, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = [scripts / "crl", "app", "--server.port", str(port), "--server.headless", "true"]
    server = psutil.Popen(words, cwd=tmp_path, env=ENVIRONMENT)
    try:
        deadline = time.monotonic() + 120
        while not (addresses := listening([server, *server.children(recursive=True)])):
            assert server.poll() is None and time.monotonic() < deadline, "the server did not start"
            time.sleep(0.1)
        assert addresses == [("127.0.0.1", port)]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/", timeout=60) as response:
            assert b"<html" in response.read()
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()
