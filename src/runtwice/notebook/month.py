"""Lab 09's month: a pipeline that really runs for each day of March, with one bad deploy."""

from datetime import date, timedelta

from runtwice.checker.story import PLAIN_DAY
from runtwice.exercises import EXERCISES
from runtwice.exercises.unit09 import TARGETS
from runtwice.notebook.draw.volumes import slices
from runtwice.notebook.outputs import plain_errors, show
from runtwice.notebook.warehouse import Snapshot, current, query, renew_tables, steps
from runtwice.plumbing.diff import Row, spell_rows
from runtwice.plumbing.errors import InputError
from runtwice.plumbing.script import Connection, Script, fill
from runtwice.plumbing.template import run_context
from runtwice.views.markup import note, side_by_side, table, tag, unlabelled

MARCH = [date(2026, 3, 1) + timedelta(days=n) for n in range(31)]

_TABLES = """
INSERT INTO stg_sales SELECT 900 + n, '2026-03-01 08:00'::TIMESTAMP + to_days(n), 'Market', -1
FROM unnest([4, 11, 25]) AS test_sales(n);
CREATE OR REPLACE TABLE sales AS FROM stg_sales LIMIT 0;
CREATE OR REPLACE TABLE daily_revenue (day DATE, revenue DECIMAL(18,2));
CREATE OR REPLACE TABLE seven_days AS FROM daily_revenue;
CREATE OR REPLACE TABLE deploys AS FROM (VALUES
    ('a41f', DATE '2026-02-20', 'Reject negative amounts', 'true'),
    ('7c02', DATE '2026-03-04', 'Count the rejected rows', 'true'),
    ('b7e9', DATE '2026-03-17', 'Skip junk store names', 'store SIMILAR TO ''[A-Za-z ]+'''),
    ('d310', DATE '2026-03-18', 'Tidy the SQL', 'true')
) AS v(code_version, deployed_on, change, extra_filter);
"""
# What each job reads, for how many days back, and what it makes of that.
_JOBS = {
    "sales": (
        "FROM stg_sales WHERE sold_at::DATE = $day",
        0,
        "FROM input WHERE amount >= 0 AND {}",
    ),
    "daily_revenue": (
        "FROM sales WHERE sold_at::DATE = $day",
        1,
        "SELECT $day, sum(amount) FROM input",
    ),
    "seven_days": (
        "FROM daily_revenue WHERE day BETWEEN $day - 6 AND $day",
        7,
        "SELECT $day, sum(revenue) FROM input",
    ),
}
_LOG = {"run_id": "INTEGER", "target": "VARCHAR", "day": "DATE", "outcome": "VARCHAR"}
_LOG |= {f"rows_{name}": "INTEGER" for name in ("in", "rejected", "out")} | {
    "code_version": "VARCHAR"
}

_COMPLAINT = """
SELECT (SELECT revenue FROM seven_days WHERE day = '2026-03-20') AS seven_days,
       (SELECT sum(amount) FROM stg_sales
        WHERE sold_at::DATE BETWEEN '2026-03-14' AND '2026-03-20' AND amount >= 0) AS tills
"""


def replay() -> None:
    """Fill the warehouse's tables and log. Afterwards, staging keeps only the middle of March."""
    with plain_errors(), current().database.cursor() as connection:
        renew_tables(connection)
        connection.execute(_TABLES)
        log, links = _run_every_day(connection)
        fill(connection, "CREATE OR REPLACE TABLE run_log AS", list(_LOG.items()), log)
        ids = [("run_id", "INTEGER"), ("input_run_id", "INTEGER")]
        fill(connection, "CREATE OR REPLACE TABLE run_inputs AS", ids, links)
        connection.execute("DELETE FROM stg_sales WHERE day(sold_at) NOT BETWEEN 14 AND 20")
        _compare(connection, f"{len(log)} runs, and no failures. The seven days to 20 March:")


def suspect() -> None:
    """Put the answer to find-the-run to work."""
    with plain_errors(), Snapshot().open() as database:
        if _are_solved("find-the-run"):
            id, day, lost = _suspect(database)
            found = query(
                database,
                f"FROM deploys SEMI JOIN (FROM run_log WHERE run_id = {id}) USING (code_version)",
            )
            words = f"Your query finds run {id}, for {day}. Rows unexplained: {lost}."
            html = table(found.columns, unlabelled(found.rows), "The code that it ran")
            question = tag(
                "p", "That keeps only names made of letters and spaces. Which store's is not?"
            )
            show(note(words) + html + question, f"{words} {spell_rows(found.rows)}")


def damage() -> None:
    """Put the answer to all-it-touched to work."""
    with plain_errors(), Snapshot().open() as database:
        if _are_solved("find-the-run", "all-it-touched"):
            wrong = _damage(database)
            total = len(TARGETS) * len(MARCH)
            slices(
                TARGETS,
                MARCH,
                wrong,
                f"March: your query finds {len(wrong)} of {total} slices wrong",
            )


def repair() -> None:
    """Put the answer to repair-only-that to work, on a copy."""
    with plain_errors(), Snapshot().open() as database:
        if _are_solved("find-the-run", "all-it-touched", "repair-only-that"):
            columns = [("target", "VARCHAR"), ("day", "DATE")]
            fill(database, "CREATE OR REPLACE TABLE to_repair AS", columns, _damage(database))
            _answer(database, "repair-only-that")
            _compare(database, "After your repair, on a copy of the tables:")


def _run_every_day(connection: Connection) -> tuple[list[Row], list[Row]]:
    deploys = connection.execute("FROM deploys ORDER BY deployed_on").fetchall()
    log: list[Row] = []
    links: list[Row] = []
    writers: dict[tuple[str, date], int] = {}
    for day in MARCH:
        version, _, _, extra = [deploy for deploy in deploys if deploy[1] <= day][-1]
        for upstream, (target, (reads, reach, makes)) in zip(
            ("", *TARGETS), _JOBS.items(), strict=False
        ):
            id, given = len(log) + 1, f"WITH input AS ({reads})"
            counts = "count(*), " + ("count(*) FILTER (amount < 0)" if target == "sales" else "0")
            ((read, rejected),) = connection.execute(
                f"{given} SELECT {counts} FROM input", {"day": day}
            ).fetchall()
            ((written,),) = connection.execute(
                f"INSERT INTO {target} {given} {makes.format(extra)}", {"day": day}
            ).fetchall()
            counted = None if version == deploys[0][0] else rejected
            log.append((id, target, day, "success", read, counted, written, version))
            sources = ((upstream, day - timedelta(days=n)) for n in range(reach))
            links += [(id, writers[source]) for source in sources if source in writers]
            writers[target, day] = id
    return log, links


def _are_solved(*ids: str) -> bool:
    for id in ids:
        if id not in current().solved:
            words = (
                f"This cell uses your answer to “{EXERCISES[id].title}”. Run it once that passes."
            )
            show(note(words), words)
            return False
    return True


def _answer(database: Connection, id: str, **params: int) -> list[Row]:
    *_, last = steps(database, Script(current().solved[id], run_context(PLAIN_DAY, params=params)))
    return last.rows


def _suspect(database: Connection) -> Row:
    if not (found := _answer(database, "find-the-run")):
        raise InputError("The log has been changed. Run the cell with month.replay() again.")
    return found[0]


def _damage(database: Connection) -> list[Row]:
    return _answer(database, "all-it-touched", run_id=_suspect(database)[0])


def _compare(database: Connection, words: str) -> None:
    result = query(database, _COMPLAINT)
    ((reported, tills),) = result.rows
    verdict = "They agree." if reported == tills else f"They are {abs(reported - tills)} apart."
    html = tag("p", words) + side_by_side([table(result.columns, unlabelled(result.rows))])
    show(html + note(verdict, kind="good" if reported == tills else "bad"), f"{words} {verdict}")
