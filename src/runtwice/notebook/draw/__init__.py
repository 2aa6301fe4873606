"""Pictures of real runs, each made on a private copy of the warehouse."""

from runtwice.notebook.draw.engines import duplicates
from runtwice.notebook.draw.runs import bars, coverage, readers, reruns
from runtwice.notebook.draw.spans import history, timetables
from runtwice.notebook.draw.watermarks import lookbacks, losses, timings

__all__ = [
    *("bars", "coverage", "duplicates", "history", "lookbacks"),
    *("losses", "readers", "reruns", "timetables", "timings"),
    "duplicates",
    "bars",
    "coverage",
    "readers",
    "reruns",
    "history",
    "timetables",
    "lookbacks",
    "losses",
    "timings",
]
