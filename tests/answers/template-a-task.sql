-- right: taskflow-hook-with-parameters
-- A plain @daily run fires at midnight, so the task loads the day before, in one transaction.
from datetime import datetime, timedelta

from airflow.providers.duckdb.hooks.duckdb import DuckDBHook
from airflow.sdk import dag, task


@dag(schedule="@daily", start_date=datetime(2026, 1, 1), catchup=False)
def load_sales():
    @task
    def replace_day(data_interval_end=None):
        day = (data_interval_end - timedelta(days=1)).strftime("%Y-%m-%d")
        conn = DuckDBHook(duckdb_conn_id="warehouse").get_conn()
        try:
            conn.begin()
            conn.execute("DELETE FROM sales WHERE sold_at::DATE = ?::DATE", [day])
            conn.execute("INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = ?::DATE", [day])
            conn.commit()
        finally:
            conn.close()

    replace_day()


load_sales()

-- right: bound-parameter-single-merge
-- parameters is templated, unlike params; one MERGE swaps the day, on a trigger timetable with an interval.
from datetime import datetime, timedelta

from airflow.providers.duckdb.operators.duckdb import DuckDBExecuteQueryOperator
from airflow.sdk import DAG, CronTriggerTimetable

daily = CronTriggerTimetable("0 0 * * *", timezone="UTC", interval=timedelta(days=1))

with DAG("load_sales", schedule=daily, start_date=datetime(2026, 1, 1)):
    DuckDBExecuteQueryOperator(
        task_id="load",
        conn_id="warehouse",
        parameters={"day": "{{ data_interval_start | ds }}"},
        sql="""
            MERGE INTO sales AS t
            USING (SELECT * FROM stg_sales WHERE sold_at::DATE = CAST($day AS DATE)) AS s
            ON FALSE
            WHEN NOT MATCHED BY SOURCE AND t.sold_at::DATE = CAST($day AS DATE) THEN DELETE
            WHEN NOT MATCHED THEN INSERT VALUES (s.sale_id, s.sold_at, s.store, s.amount)
        """,
    )

-- wrong first-run: plain-daily-with-ds
-- With a plain @daily schedule, ds is the day that has just begun.
from datetime import datetime

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

daily = "@daily"

with DAG("load_sales", schedule=daily, start_date=datetime(2026, 1, 1)):
    SQLExecuteQueryOperator(
        task_id="load",
        conn_id="warehouse",
        sql="""
            BEGIN;
            DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
            INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
            COMMIT;
        """,
    )

-- wrong first-run: wall-clock-yesterday
-- Loads the day before the real today, whichever run this is.
from datetime import datetime, timedelta, timezone

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, CronDataIntervalTimetable

daily = CronDataIntervalTimetable("@daily", timezone="UTC")

with DAG("load_sales", schedule=daily, start_date=datetime(2026, 1, 1)):
    SQLExecuteQueryOperator(
        task_id="load",
        conn_id="warehouse",
        params={"day": (datetime.now(timezone.utc) - timedelta(days=1)).strftime("%Y-%m-%d")},
        sql="""
            BEGIN;
            DELETE FROM sales WHERE sold_at::DATE = DATE '{{ params.day }}';
            INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ params.day }}';
            COMMIT;
        """,
    )

-- wrong untouched: between-includes-next-midnight
-- BETWEEN also rewrites the next day's sales at exactly midnight.
from datetime import datetime

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, CronDataIntervalTimetable

daily = CronDataIntervalTimetable("@daily", timezone="UTC")

with DAG("load_sales", schedule=daily, start_date=datetime(2026, 1, 1)):
    SQLExecuteQueryOperator(
        task_id="load",
        conn_id="warehouse",
        sql="""
            BEGIN;
            DELETE FROM sales WHERE sold_at BETWEEN TIMESTAMP '{{ data_interval_start }}' AND TIMESTAMP '{{ data_interval_end }}';
            INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at BETWEEN TIMESTAMP '{{ data_interval_start }}' AND TIMESTAMP '{{ data_interval_end }}';
            COMMIT;
        """,
    )

-- wrong first-run: ends-at-last-whole-second
-- Misses a sale within the day's last second, such as at 23:59:59.5.
from datetime import datetime

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, CronDataIntervalTimetable

daily = CronDataIntervalTimetable("@daily", timezone="UTC")

with DAG("load_sales", schedule=daily, start_date=datetime(2026, 1, 1)):
    SQLExecuteQueryOperator(
        task_id="load",
        conn_id="warehouse",
        sql="""
            BEGIN;
            DELETE FROM sales WHERE sold_at BETWEEN TIMESTAMP '{{ ds }} 00:00:00' AND TIMESTAMP '{{ ds }} 23:59:59';
            INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at BETWEEN TIMESTAMP '{{ ds }} 00:00:00' AND TIMESTAMP '{{ ds }} 23:59:59';
            COMMIT;
        """,
    )
