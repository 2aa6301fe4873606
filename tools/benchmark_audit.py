"""Time `audit` against what it cannot avoid: its runs and its copies. Run on an idle machine."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest.mock import patch

import duckdb

from runtwice.audit import audit
from runtwice.audit.loads import SqlLoad

TABLES = """
CREATE TABLE src AS
SELECT range AS id, DATE '2026-03-01' + (range * 30 // {rows})::INT AS day,
       'store ' || hash(range) % 500 AS store, md5(range::TEXT)[:12] AS code,
       (hash(range, 1) % 10000 / 100)::DECIMAL(10,2) AS amount
FROM range({rows});
CREATE TABLE sales AS SELECT *, TIMESTAMP '2026-01-01' AS loaded_at
FROM src WHERE day < '2026-03-28';
CREATE TABLE totals (day DATE, store VARCHAR, amount DECIMAL(18,2));
"""
DAY = "WHERE day = '{{ ds }}'"
INSERT = f"INSERT INTO sales SELECT *, day FROM src {DAY};"
REPLACE = f"BEGIN; DELETE FROM sales {DAY}; {INSERT} COMMIT;"
LOADS = {
    "replaces a day of a large table": REPLACE,
    "adds a day up into a small table": f"DELETE FROM totals {DAY};"
    f"INSERT INTO totals SELECT day, store, sum(amount) FROM src {DAY} GROUP BY ALL",
    "appends, and so fails": INSERT,
    "stamps rows with now(), and so fails": REPLACE.replace("*, day", "*, now()"),
    "rebuilds all rows with now(), and so fails": "CREATE OR REPLACE TABLE sales AS "
    "SELECT *, now() AS loaded_at FROM src",
}


def measure(database: Path, load: Path) -> tuple[int, float, float]:
    needed = 0.0

    def counted(action: Callable[..., Any]) -> Callable[..., None]:
        def call(*args: Any) -> None:
            nonlocal needed
            started = perf_counter()
            action(*args)
            needed += perf_counter() - started

        return call

    with (
        patch.object(SqlLoad, "run", counted(SqlLoad.run)),
        patch.object(shutil, "copyfile", counted(shutil.copyfile)),
    ):
        started = perf_counter()
        report = audit(database, load, dates="2026-03-28..2026-03-30", progress=False)
    return report.runs, needed, perf_counter() - started


if __name__ == "__main__":
    print("| The load | Rows | Runs | Runs and copies | The audit | Ratio |")
    for rows in (1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as folder:
            database, load = Path(folder, "shop.duckdb"), Path(folder, "load.sql")
            with closing(duckdb.connect(database)) as connection:
                connection.execute(TABLES.format(rows=rows))
            for name, sql in LOADS.items():
                load.write_text(sql, "utf-8")
                runs, needed, whole = measure(database, load)
                print(
                    f"| {name} | {rows:,} | {runs} | {needed:.1f} s | {whole:.1f} s "
                    f"| {whole / needed:.1f} |",
                    flush=True,
                )
