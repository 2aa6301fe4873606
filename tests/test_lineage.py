"""Lineage read from SQL, the review aid, OpenLineage events, and lab 09's month."""

import json
from datetime import datetime
from uuid import UUID

import ipywidgets
import pytest
from known_answers import SOLUTIONS

from runtwice.checker.dice import Dice
from runtwice.checker.story import moments
from runtwice.exercises import EXERCISES
from runtwice.plumbing.dialects.vendors import DUCKDB
from runtwice.plumbing.lineage import column_edges, table_edges, writes
from runtwice.plumbing.script import Script

LOADS = {id: e for id, e in EXERCISES.items() if e.kind == "load" and DUCKDB in e.dialects}
LOADS = {id: exercise for id, exercise in LOADS.items() if not exercise.tool}
SCHEMA = {name: {"a": "INT", "b": "INT"} for name in "stu"}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("BEGIN; SELECT 'DELETE', * FROM t; SET VARIABLE x = 1; COMMIT", []),
        ("DELETE FROM t", [("DELETE", "t")]),
        ("TRUNCATE main.T", [("TRUNCATE", "t")]),
        ("DROP TABLE IF EXISTS raw.t", [("DROP", "raw.t")]),
        ("ALTER TABLE t DROP a", [("ALTER", "t")]),
        ("UPDATE t SET a = (SELECT 1 FROM s WHERE b = 2)", [("UPDATE", "t")]),
        ("DELETE FROM t USING s WHERE t.a = s.a", [("DELETE", "t", "WHERE t.a = s.a")]),
        ("CREATE TEMP TABLE x AS FROM s LIMIT 1", [("CREATE TEMP", "x", "LIMIT 1")]),
        (
            "INSERT INTO t (a) SELECT DISTINCT s.a FROM s JOIN u USING (b) LEFT JOIN u v ON true",
            [("INSERT", "t", "DISTINCT s.a", "JOIN u USING (b)")],
        ),
        (
            "WITH x AS (DELETE FROM s WHERE a > 1 RETURNING *) FROM x",
            [("DELETE", "s", "WHERE a > 1")],
        ),
        (
            "MERGE INTO t AS x USING (FROM s WHERE b = 1) y USING (a) WHEN MATCHED AND y.b > 0 THEN"
            " UPDATE BY NAME WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED BY SOURCE THEN DELETE",
            [
                ("MERGE: UPDATE", "t", "WHERE b = 1", "USING (a)", "WHEN MATCHED AND y.b > 0"),
                ("MERGE: DELETE", "t", "WHERE b = 1", "USING (a)", "WHEN NOT MATCHED BY SOURCE"),
            ],
        ),
        ("EXPLAIN ANALYZE DELETE FROM t", [("EXPLAIN", "")]),
    ],
)
def test_every_write_is_listed(sql, expected):
    assert [(w.verb, w.table, *w.filters) for w in writes(Script.plain(sql))] == expected


@pytest.mark.parametrize("exercise", LOADS.values(), ids=LOADS)
def test_every_solutions_writes_are_understood(exercise):
    run = next(moments(exercise.world.sources, exercise.world.ordinary(Dice("0")))).run
    written = {write.table for write in writes(Script(SOLUTIONS[exercise.id], run.context()))}
    assert "" not in written and exercise.world.targets[0].name in written


@pytest.mark.parametrize(
    ("sql", "tables", "columns"),
    [
        ("INSERT INTO t SELECT b, a FROM s", "s>t", "s.b>t.a s.a>t.b"),
        ("INSERT INTO t BY NAME SELECT b, a FROM s", "s>t", "s.b>t.b s.a>t.a"),
        ("INSERT INTO t (b) SELECT s.a + u.b FROM s, u", "s>t u>t", "s.a>t.b u.b>t.b"),
        (
            "WITH w AS (FROM s) INSERT INTO t FROM w WHERE a IN (SELECT a FROM u)",
            "s>t u>t",
            "s.a>t.a s.b>t.b",
        ),
        ("CREATE TABLE x AS SELECT a FROM s UNION SELECT b FROM u", "s>x u>x", "s.a>x.a u.b>x.a"),
        ("INSERT INTO t FROM unknown; INSERT INTO t SELECT z FROM s", "unknown>t s>t", ""),
        ("INSERT INTO t VALUES (1, 2)", "", ""),
    ],
)
def test_lineage(sql, tables, columns):
    def spelt(edges):
        return {">".join(".".join(filter(None, end)) for end in edge) for edge in edges}

    assert spelt(table_edges(Script.plain(sql))) == set(tables.split())
    assert spelt(column_edges(Script.plain(sql), SCHEMA)) == set(columns.split())


def test_a_pasted_reply_is_reviewed_and_not_run(notebook):
    notebook.run(
        "%%load reply\nSure!\n```sql\nDELETE FROM stg_stores;\nDELETE FROM t WHERE a = '<b>'\n```"
    )
    notebook.run("reply.review()")
    shown = notebook.output.outputs[0].data
    assert "4 | DELETE | stg_stores | no filter" in shown["text/plain"]
    assert "&lt;b&gt;" in shown["text/html"] and len(notebook.rows("FROM stg_stores")) == 3


def test_the_column_widget_follows_each_choice(notebook):
    notebook.run("%%load one\nCREATE TABLE a AS SELECT seats * 2 AS x, town FROM stg_stores")
    notebook.run("%%load two\nCREATE TABLE b AS SELECT sum(x) AS y FROM a")
    notebook.run("one.run(); two.run(); explore.columns(one, two, start='b.y')")
    assert "b.y is made from a.x, stg_stores.seats. It feeds nothing." in notebook.html
    notebook.control(ipywidgets.Dropdown).label = "stg_stores.town"
    assert "It feeds a.town." in notebook.html


def test_events_have_what_the_openlineage_schema_requires(notebook, tmp_path):
    notebook.shell.user_ns["file"] = file = tmp_path / "events.jsonl"
    notebook.run("%%load job\nCREATE TABLE towns AS SELECT DISTINCT town AS name FROM stg_stores")
    notebook.run(
        "from runtwice.notebook import events\nfor _ in '12': events.run(job, '2026-03-02', file)"
    )
    events = list(map(json.loads, file.read_text("utf-8").splitlines()))
    assert [event["eventType"] for event in events] == ["START", "COMPLETE", "START", "FAIL"]
    ids = [UUID(event["run"]["runId"]) for event in events]
    assert ids[0] == ids[1] != ids[2] == ids[3]
    for event in events:
        assert datetime.fromisoformat(event["eventTime"]).tzinfo and ":" in event["producer"]
        assert event["schemaURL"].endswith("/OpenLineage.json#/$defs/RunEvent")
        parts = [event["job"], *event["inputs"], *event["outputs"]]
        assert [part["name"] for part in parts if part["namespace"]] == [
            "job",
            "stg_stores",
            "towns",
        ]
        groups = (p.get(k, {}) for p in (*parts, event["run"]) for k in ("facets", "outputFacets"))
        assert all(
            {"_producer", "_schemaURL"} <= set(f) for group in groups for f in group.values()
        )
    (output,) = events[1]["outputs"]
    assert output["outputFacets"]["outputStatistics"]["rowCount"] == 2
    assert output["facets"]["columnLineage"]["fields"]["name"]["inputFields"][0]["field"] == "town"
    assert "already exists" in events[3]["run"]["facets"]["errorMessage"]["message"]


def test_the_month_is_repaired_only_by_answers_that_pass(notebook):
    def said(cell):
        notebook.run(cell)
        return notebook.output.outputs[-1].data["text/plain"]

    assert "apart" in said("from runtwice.notebook import month\nmonth.replay(); month.replay()")
    for id in ("find-the-run", "all-it-touched", "repair-only-that"):
        notebook.run(f"%%answer {id}\nSELECT 1")
        assert "once that passes" in said("month.repair()")
        notebook.run(f"%%answer {id}{SOLUTIONS[id]}")
    assert "They agree" in said("month.repair()")
