"""Answers that are programs: dbt models and Airflow Dags, run by the real tools in a child."""
