"""The course's experiment, on copies of a user's own DuckDB database."""

from runtwice.audit.experiment import audit

__all__ = ["audit"]
