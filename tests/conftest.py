import os

import pytest
from hypothesis import settings
from known_answers import ROOT
from shell import Notebook

from runtwice.checker.programs import sandbox
from runtwice.cli import main
from runtwice.notebook import panel
from runtwice.plumbing.dialects.postgres import Unavailable, shared_server

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Jupyter and IPython keep their state in a temporary folder, not the developer's."""
    home = tmp_path_factory.mktemp("jupyter")
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        os.environ[name] = str(home / name.lower())


@pytest.fixture(scope="session")
def postgres():
    server = shared_server()
    if isinstance(server, Unavailable) or server.version != 18:
        reason = "needs PostgreSQL 18: see docs/dialects.md"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return server


@pytest.fixture
def bubblewrap():
    if why := sandbox.trouble():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs a sandbox: {why}")


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.chdir(ROOT / "labs")
    panel.hints_taken.clear()
    return Notebook()


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return run
