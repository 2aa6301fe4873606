import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from runtwice.audit import audit
from runtwice.audit.compare import Comparer, differences
from runtwice.plumbing.errors import InputError

DATES = "2026-03-01..2026-03-04"
TABLES = """
CREATE TABLE src AS SELECT range AS id, DATE '2026-03-01' + range::INT % 4 AS day FROM range(8);
CREATE TABLE t AS FROM src LIMIT 0;
"""
INSERT = "INSERT INTO t (id, day) FROM src WHERE day = '{{ ds }}';"
DELETE = "DELETE FROM t WHERE day = '{{ ds }}';"
RIGHT = f"BEGIN; {DELETE} {INSERT} COMMIT;"
HOLD = "import duckdb, sys; c = duckdb.connect('shop.duckdb'); print(flush=True); sys.stdin.read()"


def make(sql, path="shop.duckdb"):
    with closing(duckdb.connect(path)) as connection:
        connection.execute(sql)
    return Path(path)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Whatever a test does, the copies must be cleared away."""
    monkeypatch.chdir(tmp_path)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    make(TABLES)
    yield
    assert not list(scratch.iterdir())


@pytest.fixture
def cli(run):
    def cli(sql, *options, dates=DATES):
        Path("load.sql").write_text(sql, "utf-8")
        before = {path: path.read_bytes() for path in Path().glob("*.*")}
        result = run("audit", "shop.duckdb", "load.sql", "--dates", dates, *options)
        assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
        return result

    return cli


@pytest.fixture
def report(cli):
    def report(sql, *options, **named):
        status, out, err = cli(sql, "--json", *options, **named)
        assert out, err
        found = json.loads(out)
        assert status == (not found["passed"])
        return found

    return report


def broken(found):
    return [finding["promise"] for finding in found["findings"]]


def test_a_right_load_passes_and_is_told_what_that_does_not_prove(cli):
    status, out, _ = cli(RIGHT)
    assert (status, out.count("Kept")) == (0, 4)
    assert "no model of the right answer" in out and "commits" not in out


def test_a_rerun_is_reported_with_its_shortest_story_and_rows(report):
    (finding,) = report(INSERT, "--skip", "order,clock")["findings"]
    assert finding["story"][0] == "The load runs for 2026-03-01."
    assert finding["tables"] == [
        {
            **{"table": "t", "expected_rows": 2, "actual_rows": 4, "missing": 0, "extra": 2},
            **{"columns": ["id", "day"], "only_columns": [], "note": "", "missing_sample": []},
            "extra_sample": [[0, "2026-03-01"], [4, "2026-03-01"]],
        }
    ]


def test_a_fault_on_one_date_is_narrowed_to_it(report):
    (finding,) = report("{% if ds != '2026-03-03' %}" + DELETE + "{% endif %} SELECT 1;" + INSERT)[
        "findings"
    ]
    assert finding["story"][0] == "The load runs for 2026-03-03."


LEDGER = """
CREATE TABLE IF NOT EXISTS done (day DATE);
CREATE TEMP TABLE todo AS FROM src WHERE day = '{{ ds }}' AND day NOT IN (FROM done);
INSERT INTO done SELECT DISTINCT day FROM todo;
INSERT INTO t FROM todo;
"""


@pytest.mark.parametrize(
    ("sql", "promises"),
    [
        (LEDGER, ["crash"]),
        (
            DELETE + "INSERT INTO t SELECT count(*), '{{ ds }}' FROM t WHERE day < '{{ ds }}'",
            ["order"],
        ),
        (DELETE + INSERT.replace(";", " AND day > current_date - 7"), ["clock"]),
        ("CREATE OR REPLACE TABLE t AS FROM src WHERE day = '{{ ds }}'", ["rerun", "order"]),
        ("CREATE TABLE t_{{ ds_nodash }} AS FROM src", ["rerun"]),
        (DELETE + INSERT, []),
        (
            "SET TimeZone = 'America/New_York';"
            "SELECT error('no') WHERE current_date - DATE '{{ ds }}' = 1",
            [],
        ),
        (RIGHT.replace("INTO t", "INTO shop.main.t"), []),
    ],
    ids=[
        "ledger-first",
        "cumulative",
        "clock",
        "snapshot",
        "error",
        "not-atomic",
        "zone",
        "qualified",
    ],
)
def test_each_fault_is_blamed_on_its_trial(report, sql, promises):
    assert broken(report(sql)) == promises


def test_a_crash_names_its_statement(cli):
    out = cli(LEDGER)[1]
    assert "crashes after statement 3 (INSERT INTO done SELECT …)" in out
    assert "t has 0 rows, not 2: 2 missing, 0 extra." in out and "commits 3 times" in out


@pytest.mark.parametrize(
    "column",
    ["loaded_at TIMESTAMPTZ DEFAULT now()", "x UUID DEFAULT uuid()", "_n INT DEFAULT nextval('s')"],
)
def test_a_bookkeeping_column_is_suggested_and_can_be_ignored(report, column):
    make(f"CREATE SEQUENCE s; CREATE OR REPLACE TABLE t (id BIGINT, day DATE, {column})")
    name = column.split()[0]
    assert report(RIGHT)["suggested_ignore"] == [f"t.{name}"]
    assert report(RIGHT, "--ignore", f"main.T.{name}")["passed"]
    assert broken(report(INSERT, "--ignore", name)) == ["rerun"]


def test_a_log_table_is_suggested_and_a_total_that_doubles_is_not(report):
    make("CREATE TABLE run_log (day DATE); CREATE TABLE total AS SELECT 'all' AS name, 0 AS n")
    found = report("INSERT INTO run_log VALUES ('{{ ds }}'); UPDATE total SET n = n + 1")
    assert found["suggested_ignore"] == ["run_log"]
    assert found["findings"][0]["tables"][1]["only_columns"] == ["n"]


def test_a_write_by_a_trigger_is_seen(report):
    make(
        "CREATE TABLE echo (n INT);"
        "CREATE TRIGGER r AFTER INSERT ON t FOR EACH STATEMENT INSERT INTO echo VALUES (1)"
    )
    assert report(RIGHT)["findings"][0]["tables"][0]["table"] == "echo"


def test_it_says_so_if_the_load_did_nothing(report):
    assert "changed nothing in t." in report(RIGHT, dates="2020-01-01")["remarks"][0]


def test_it_reads_the_users_files_and_takes_params(report):
    Path("more.csv").write_text("id,day\n9,2026-03-01\n", "utf-8")
    make(TABLES, "other.duckdb")
    found = report(
        "ATTACH 'other.duckdb' AS o (READ_ONLY); SET TimeZone = 'Europe/London'; COPY t FROM "
        "'more.csv'; INSERT INTO t SELECT id AS copy, day FROM o.src WHERE id = $id::INT",
        *("--param", "id=3"),
        dates="2026-03-01",
    )
    assert found["findings"][0]["tables"][0]["extra"] == 2


@pytest.mark.parametrize(
    "statement",
    [
        "COPY t TO 'out.csv'",
        "copy (FROM t) /* from */ to 'out.csv'",
        "WITH x AS (COPY t TO 'out.csv') FROM x",
        "EXPLAIN ANALYZE COPY t TO 'out.csv'",
        "PREPARE p AS COPY t TO 'out.csv'",
        "EXPORT DATABASE 'out.d'",
        "ATTACH 'shop.duckdb' AS real",
        "ATTACH 'out.db' AS o (READ_ONLY false)",
        "{% if ds == '2026-03-04' %}ATTACH 'out.db'{% endif %}",
    ],
)
def test_a_write_outside_the_copy_is_refused(cli, statement):
    status, _, err = cli(f"{DELETE}\n{statement};")
    assert status == 2 and "Statement 2 would write outside" in err and statement in err


def test_a_setting_that_writes_a_file_is_refused(cli):
    status, _, err = cli("SET log_query_path = 'out.log'; SELECT 1")
    assert status == 2 and "audit locks the settings" in err and "Line 1: SET log_query_path" in err


@pytest.mark.parametrize(
    ("sql", "options", "message"),
    [
        ("", (), "no SQL statement"),
        ("FROM nope", (), "fails even on a plain run"),
        ("SELECT {{ dss }}", (), "Did you mean ds?"),
        (f"BEGIN; {INSERT}", (), "needs a COMMIT"),
        (RIGHT, ("--ignore", "nope"), "no table or column 'nope'"),
        (RIGHT, ("--skip", "nope"), "cannot be skipped"),
        (RIGHT, ("--skip", "rerun,crash,order,clock"), "nothing to try"),
        (RIGHT, ("--dates", "01/03/2026"), "must be like"),
        (RIGHT, ("--dates", "2026-03-02..2026-03-01"), "run forwards"),
        (RIGHT, ("--dates", "2000-01-01..2099-01-01"), "at most 1,000"),
        (RIGHT, ("--command", "x"), "either a SQL file or a command"),
    ],
)
def test_bad_input_is_named(cli, sql, options, message):
    status, _, err = cli(sql, *options)
    assert status == 2 and message in err


def test_a_file_saved_on_windows_reads_the_same(cli):
    assert cli("\ufeff-- é\r\n" + INSERT + "\r\n")[:2] == cli("-- é\n" + INSERT + "\n")[:2]


def test_a_missing_locked_or_foreign_database_is_named():
    Path("load.sql").write_text(RIGHT, "utf-8")
    for name, message in (("nope.duckdb", "no database file"), ("load.sql", "as a DuckDB")):
        with pytest.raises(InputError, match=message):
            audit(name, "load.sql", dates=DATES)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="is in use"):
            audit("shop.duckdb", "load.sql", dates=DATES)
    with closing(duckdb.connect("shop.duckdb")), pytest.raises(InputError, match="is in use"):
        audit("shop.duckdb", "load.sql", dates=DATES)


def test_commits_that_are_only_in_the_log_are_audited(report):
    make("PRAGMA disable_checkpoint_on_shutdown; INSERT INTO src VALUES (99, '2026-03-01')")
    assert Path("shop.duckdb.wal").exists()
    assert report(INSERT)["findings"][0]["tables"][0]["extra"] == 3


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_database_as_it_was(sign):
    before = Path("shop.duckdb").read_bytes()
    Path("load.sql").write_text(
        INSERT + "SELECT sum(hash(range)) FROM range(1e15::BIGINT)", "utf-8"
    )
    words = ["-m", "runtwice", "audit", "shop.duckdb", "load.sql", "--dates", DATES]
    with subprocess.Popen([sys.executable, *words]) as process:
        while process.poll() is None and not list(Path("scratch").rglob("*.wal")):
            time.sleep(0.02)
        process.send_signal(sign)
    assert (process.returncode, Path("shop.duckdb").read_bytes()) == (130, before)


@pytest.fixture
def command(run):
    def command(sql, database="sys.argv[1]"):
        Path("job.py").write_text(
            f"import duckdb, os, sys\nduckdb.connect({database})"
            f".execute({sql!r}.replace('{{{{ ds }}}}', sys.argv[2]))",
            "utf-8",
        )
        before, line = (
            Path("shop.duckdb").read_bytes(),
            f"'{sys.executable}' job.py {{database}} {{ds}}",
        )
        result = run("audit", "shop.duckdb", "--dates", "2026-03-01..2026-03-02", "--command", line)
        assert Path("shop.duckdb").read_bytes() == before
        return result

    return command


def test_a_command_is_tried_for_reruns_and_order_only(command):
    status, out, _ = command(RIGHT, "os.environ['RUNTWICE_DATABASE']")
    assert (status, out.count("Kept"), out.count("a command cannot be stopped")) == (0, 2, 2)
    status, out, _ = command(INSERT)
    assert status == 1 and "t has 4 rows, not 2" in out


@pytest.mark.parametrize(
    ("database", "message"),
    [("':memory:'", "never wrote to the copy"), ("'shop.duckdb'", "locked")],
)
def test_a_command_that_ignores_the_copy_is_an_error(command, database, message):
    status, _, err = command("CREATE OR REPLACE TABLE x AS SELECT 1", database)
    assert status == 2 and message in err


def compared(one, two):
    for name, sql in (("a.db", one), ("b.db", two)):
        Path(name).unlink(missing_ok=True)
        make(f'CREATE TABLE "odd "" name" AS {sql}', name)
    return differences(*(Comparer((), None).state(Path(n).absolute()) for n in ("a.db", "b.db")))


def test_every_column_type_is_compared():
    every = "SELECT * EXCLUDE (large_enum) FROM test_all_types()"
    assert compared(every, f"{every} ORDER BY bool DESC") == []
    (found,) = compared(every, f"{every} UNION ALL {every}")
    assert (found.missing, found.extra, len(found.samples.extra)) == (0, 3, 3)


@pytest.mark.parametrize(
    ("kind", "one", "two"),
    [
        ("VARCHAR COLLATE NOCASE", "'a'", "'A'"),
        ("VARCHAR", "NULL", "'NULL'"),
        ("DECIMAL(38,2)", "0", "-0.01"),
        ("INT[]", "[]", "NULL"),
        ("VARCHAR[]", "['a, b']", "['a', 'b']"),
        ("VARCHAR[]", "['NULL']", "[NULL]"),
        ("STRUCT(a INT)", "{'a': NULL}", "NULL"),
        ("INTERVAL", "'1 month'", "'30 days'"),
        ("TIMESTAMP_NS", "'2026-03-01 00:00:00.000000001'", "'2026-03-01'"),
        ("JSON", "'1'", "'\"1\"'"),
        ("VARIANT", "1", "'1'"),
        ("DOUBLE", "1", "1.000001"),
        ("DOUBLE", "'inf'", "1"),
        ("DOUBLE", "'nan'", "NULL"),
    ],
)
def test_values_that_look_alike_are_told_apart(kind, one, two):
    table = "SELECT 1 AS id, ({})::" + kind.replace("{", "{{") + " AS x"
    (found,) = compared(table.format(one), table.format(two))
    assert (found.missing, found.extra, found.only[0][0]) == (1, 1, "x")


def test_the_rounding_of_a_floating_point_sum_is_no_difference():
    assert compared("SELECT 1 AS id, 0.1e0 + 0.2e0 AS x", "SELECT 1 AS id, 0.3e0 AS x") == []
    assert compared("SELECT 0.1e0 + 0.2e0 AS x", "SELECT 0.3e0 AS x") == []


def test_users_text_stays_text_in_a_notebook():
    Path("load.sql").write_text("""CREATE TABLE IF NOT EXISTS "<i>" ("<u>" TEXT); """, "utf-8")
    with Path("load.sql").open("a", encoding="utf-8") as file:
        file.write("""INSERT INTO "<i>" VALUES ('<script>')""")
    html = audit("shop.duckdb", "load.sql", dates="2026-03-01")._repr_html_()
    assert "&lt;script&gt;" in html and not any(t in html for t in ("<script>", "<u>", "<i>"))
