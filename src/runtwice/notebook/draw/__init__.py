"""Pictures of real runs, each made on a private copy of the warehouse."""

from runtwice.notebook.draw.engines import duplicates
from runtwice.notebook.draw.graphs import lineage
from runtwice.notebook.draw.runs import bars, coverage, readers, reruns
from runtwice.notebook.draw.spans import history, timetables
from runtwice.notebook.draw.volumes import band
from runtwice.notebook.draw.watermarks import lookbacks, losses, timings

__all__ = [
    *("band", "bars", "coverage", "duplicates", "history", "lineage", "lookbacks"),
    *("losses", "readers", "reruns", "timetables", "timings"),
    "duplicates",
    "lineage",
    "bars",
    "coverage",
    "readers",
    "reruns",
    "history",
    "timetables",
    "band",
    "lookbacks",
    "losses",
    "timings",
]
