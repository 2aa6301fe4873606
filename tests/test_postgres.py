"""The throwaway server's life."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from runtwice.plumbing.dialects.postgres import Server, Unavailable, programs


def postmaster(folder):
    return psutil.Process(int(Path(folder, "postmaster.pid").read_text("utf-8").split()[0]))


def test_it_is_private(postgres):
    process = postmaster(postgres.folder)
    assert process.net_connections("inet") == []
    assert process.uids().real != 0
    assert Path(postgres.folder).stat().st_mode & 0o077 == 0
    with postgres.connect() as connection, pytest.raises(Exception, match="permission denied"):
        connection.execute("SELECT pg_read_file('PG_VERSION')")


def test_it_stops_and_leaves_nothing_when_its_owner_is_killed(postgres):
    script = (
        f"from {Server.__module__} import *; print(shared_server().folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with psutil.Popen([sys.executable, "-c", script], **pipes) as owner:
        folder = Path(owner.stdout.readline().strip())
        server, (keeper,) = postmaster(folder), owner.children()
        owner.kill()
    for process in (keeper, server):
        for _ in range(300):  # an orphan stays a zombie where nothing collects it
            if not psutil.wait_procs([process], 0.1)[1] or process.status() == "zombie":
                break
        else:
            pytest.fail(f"{process} is still running")
    assert not folder.parent.exists()


def test_it_starts_from_a_private_folder_whatever_the_users_settings(
    postgres, tmp_path, monkeypatch
):
    """pytest's folders are closed to others, as /root is."""
    prefix = programs()[1].parent
    shutil.copytree(prefix / "bin", tmp_path / "bin", symlinks=True)
    for name in ("lib", "share"):
        (tmp_path / name).symlink_to(prefix / name)
    monkeypatch.setenv("RUNTWICE_POSTGRES", os.fspath(tmp_path / "bin"))
    for name in ("PGHOSTADDR", "PGPORT", "PGOPTIONS", "PGDATABASE"):
        monkeypatch.setenv(name, "nonsense")
    server = Server()
    with server.connect() as connection:
        assert connection.execute("SELECT current_user").fetchall() == [("learner",)]
    server.stop()
    assert not Path(server.folder).exists()


def test_without_its_programs_it_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNTWICE_POSTGRES", os.fspath(tmp_path))
    with pytest.raises(Unavailable, match="no PostgreSQL 15 or later"):
        Server()
