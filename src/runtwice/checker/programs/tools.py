"""The tools that an answer can be written for. Each is an optional extra."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata

from runtwice.checker.story import Run
from runtwice.plumbing.errors import Unchecked

SCHEMA_CHANGES = ("ignore", "fail", "append_new_columns", "sync_all_columns")


@dataclass(frozen=True)
class Tool:
    name: str
    extra: str  # also names its module here, in_EXTRA
    last_package: str  # it needs all the others
    tells: Callable[[Run, bool, bool], str]  # a run, whether it is dated, and whether a rerun

    def requirements(self) -> list[str]:
        marked = (line.partition(";") for line in metadata.requires("runtwice") or ())
        return [
            name.strip() for name, _, marker in marked if re.search(f"== .{self.extra}.$", marker)
        ]

    def require(self) -> None:
        try:
            metadata.version(self.last_package)
        except metadata.PackageNotFoundError:
            packages = " ".join(f'"{each}"' for each in self.requirements())
            raise Unchecked(
                f"{self.name} is not installed. Run this in a terminal: "
                f'"{sys.executable}" -m pip install {packages}'
            ) from None


def dbt_flags(run: Run, dated: bool) -> list[str]:
    span = ["--event-time-start", str(run.start.date()), "--event-time-end", str(run.end.date())]
    return span * dated + ["--full-refresh"] * bool(dict(run.params).get("full_refresh"))


def _dbt_run(run: Run, dated: bool, again: bool) -> str:
    flags = " ".join(dbt_flags(run, dated))
    return f"dbt runs the model{' again' * again}{' with ' * bool(flags)}{flags}"


def _dag_run(run: Run, dated: bool, again: bool) -> str:
    verb = "repeats" if again else "makes"
    return f"Airflow {verb} the run that is due once {run.start.date()} has ended"


DBT = Tool("dbt", "dbt", "dbt-duckdb", _dbt_run)
AIRFLOW = Tool("Airflow", "airflow", "apache-airflow-providers-duckdb", _dag_run)
TOOLS = (DBT, AIRFLOW)
