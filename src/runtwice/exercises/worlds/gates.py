"""Tests of a run that must refuse its input."""

from collections.abc import Callable

from runtwice.checker.promise import Breach, Scene, Test
from runtwice.plumbing.diff import diff

Why = Callable[[Scene], str]  # a sentence on what is wrong with the input


def left_alone(table: str, why: Why) -> Test:
    """Not even a reader in the middle of the run sees a change."""

    def test(scene: Scene) -> Breach | None:
        for statement, state in ((None, scene.after), *scene.midway.items()):
            if rows := diff(scene.before[table], state[table]):
                note = f"{why(scene)} The table had to stay as it was."
                return Breach(table, rows, note, crash_after=statement)
        return None

    return test


def fails_loudly(why: Why) -> Test:
    def test(scene: Scene) -> Breach | None:
        return None if scene.error else Breach(note=f"{why(scene)} Yet the run ends with no error.")

    return test


def refuses(table: str, why: Why) -> Test:
    """Both: the table is left alone, and the run fails."""
    return lambda scene: left_alone(table, why)(scene) or fails_loudly(why)(scene)
