"""Run a load, and write what it did to a file as OpenLineage events. Nothing is sent anywhere."""

from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from uuid import uuid4

from openlineage.client import event_v2 as spec
from openlineage.client import facet_v2 as facets
from openlineage.client.serde import Serde

from runtwice.notebook.loads import Load
from runtwice.notebook.outputs import plain_errors, show
from runtwice.notebook.warehouse import Result, current, schema, steps
from runtwice.plumbing.errors import LoadError
from runtwice.plumbing.lineage import Write, column_edges, writes
from runtwice.plumbing.script import Script
from runtwice.views.markup import note

NAMESPACE, PRODUCER = "duckdb://warehouse", "urn:runtwice"


def run(load: Load, ds: str, file: str | PathLike[str]) -> None:
    """Adds a START to the file, and then a COMPLETE or a FAIL."""
    with plain_errors(load.template):
        script = load.script(ds)
    found, id = writes(script), str(uuid4())
    start, end = (script.context[f"data_interval_{at}"].isoformat() for at in ("start", "end"))
    about = {
        "nominalTime": facets.nominal_time_run.NominalTimeRunFacet(start, end, producer=PRODUCER)
    }
    sql = facets.sql_job.SQLJobFacet(script.sql.strip(), producer=PRODUCER)

    def record(state: str, done: list[Result], **more: facets.RunFacet) -> None:
        event = spec.RunEvent(
            eventType=spec.RunState[state],
            eventTime=datetime.now(UTC).isoformat(),
            producer=PRODUCER,
            run=spec.Run(id, {**about, **more}),
            job=spec.Job("runtwice", load.name, {"sql": sql}),
            inputs=[
                spec.InputDataset(NAMESPACE, n) for n in sorted({n for w in found for n in w.reads})
            ],
            outputs=[
                _output(name, script, found, done)
                for name in sorted({w.table for w in found} - {""})
            ],
        )
        with Path(file).open("a", encoding="utf-8") as log:
            print(Serde.to_json(event), file=log)

    record("START", [])
    try:
        done = list(steps(current().database, script))
    except LoadError as error:
        why = facets.error_message_run.ErrorMessageRunFacet(error.message, "SQL", producer=PRODUCER)
        record("FAIL", [], errorMessage=why)
        words, kind = f"{load.name} for {ds}: START, FAIL. {error.message.splitlines()[0]}", "bad"
    else:
        record("COMPLETE", done)
        words, kind = f"{load.name} for {ds}: START, COMPLETE.", "good"
    show(note(words, kind=kind), words)


def _output(
    table: str, script: Script, found: list[Write], done: list[Result]
) -> spec.OutputDataset:
    if not done:
        return spec.OutputDataset(NAMESPACE, table)
    columns = facets.column_lineage_dataset
    fields: dict[str, facets.column_lineage_dataset.Fields] = {}
    for source, target in column_edges(script, schema(current().database)):
        if target.table == table:
            field = fields.setdefault(target.column, columns.Fields([]))
            field.inputFields.append(columns.InputField(NAMESPACE, *source))
    lines = {write.line for write in found if write.table == table}
    adding = (r for r in done if r.statement.line in lines and r.verb in ("INSERT", "CREATE"))
    counts = [result.rows[0][0] for result in adding if result.rows and not result.has_rows]
    statistics = facets.output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet(
        sum(counts), producer=PRODUCER
    )
    return spec.OutputDataset(
        NAMESPACE,
        table,
        facets={"columnLineage": columns.ColumnLineageDatasetFacet(fields, producer=PRODUCER)},
        outputFacets={"outputStatistics": statistics} if counts else {},
    )
