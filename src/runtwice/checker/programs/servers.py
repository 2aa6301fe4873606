"""Airflow's scheduler and API server, on loopback, as children of the runner's process."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil

from runtwice.checker.programs.project import Reply

HOST, USER = "127.0.0.1", "learner"
_AIRFLOW = (sys.executable, "-m", "airflow")


class Servers:
    def __init__(self, folder: Path) -> None:
        self._folder, self._settings = folder, dict[str, str]()
        self._running: list[psutil.Popen] = []

    def start(self) -> Reply:
        """Returns once both answer. Only the password lets anyone else on this computer in."""
        self.stop()
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        address, password = f"http://{HOST}:{port}", secrets.token_urlsafe(9)
        passwords = self._folder / "passwords.json"
        passwords.write_text(json.dumps({USER: password}), "utf-8")
        (self._folder / "airflow.cfg").touch()  # or each would write one, with secrets of its own
        self._settings = {
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_urlsafe(64),
            "AIRFLOW__API__SECRET_KEY": secrets.token_urlsafe(32),
            "AIRFLOW__API__BASE_URL": address,
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{address}/execution/",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": f"{USER}:admin",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
            "AIRFLOW__CORE__PARALLELISM": "1",  # DuckDB takes one writer at a time
            "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "false",  # no runs but those asked for
        }
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        self._running = [
            psutil.Popen([*_AIRFLOW, *words.split()], env=os.environ | self._settings, **quiet)
            for words in (f"api-server --host {HOST} --port {port}", "scheduler --skip-serve-logs")
        ]
        error = self.cli(["dags", "reserialize"])["error"]
        while not (error or _is_healthy(port)):
            time.sleep(0.3)
            if any(process.poll() is not None for process in self._running):
                error = "Airflow's scheduler or API server ended as it started."
        return {"error": error, "address": address, "user": USER, "password": password}

    def is_serving(self) -> Reply:
        return {"yes": bool(self._running) and all(p.poll() is None for p in self._running)}

    def cli(self, words: Sequence[str]) -> Reply:
        done = subprocess.run(
            [*_AIRFLOW, *words], env=os.environ | self._settings, capture_output=True, text=True
        )
        last = "\n".join((done.stderr or done.stdout).splitlines()[-3:])
        return {"error": (last or "It failed.") if done.returncode else "", "output": done.stdout}

    def stop(self) -> Reply:
        family = [
            p for top in self._running if top.is_running() for p in (top, *top.children(True))
        ]
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(self._running, timeout=10)
        self._running = []
        return {}


def _is_healthy(port: int) -> bool:
    connection = HTTPConnection(HOST, port, timeout=5)  # which, unlike urllib, knows no proxy
    try:
        connection.request("GET", "/api/v2/monitor/health")
        return bool(json.load(connection.getresponse())["scheduler"]["status"] == "healthy")
    except (OSError, ValueError, KeyError):
        return False
    finally:
        connection.close()
