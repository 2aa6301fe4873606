"""Put crashes into a world's ordinary stories."""

from collections.abc import Iterator

from runtwice.checker.dice import Dice
from runtwice.checker.story import Put, Run, Step, Story
from runtwice.checker.world import World
from runtwice.plumbing.diff import Row
from runtwice.plumbing.script import Statement, open_after

# What befalls each run of an ordinary story. A world skips the plans that it does not allow.
_PLANS = (
    ("retry", "again", "again", "twice", "retry", "retry", "twice"),
    ("changes", "abandon", "calm", "stale", "abandon", "changes", "changes"),
    ("calm", "calm", "undo", "undo"),
)


def crash_points(statements: tuple[Statement, ...]) -> list[int]:
    """The statements after which a crash can leave something that no earlier crash leaves."""
    is_open = open_after(statements)
    points = [
        number
        for number, statement in enumerate(statements[:-1], 1)
        if statement.may_last and not is_open[number - 1]
    ]
    # A rollback undoes all but a sequence's steps. Without one, it is the crash before BEGIN.
    inside = [number for number, opened in enumerate(is_open[:-1], 1) if opened]
    has_sequence = any("sequence" in statement.sql.lower() for statement in statements)
    return points + inside[-1:] * has_sequence


def crash_stories(world: World, dice: Dice, statements: tuple[Statement, ...]) -> Iterator[Story]:
    points = crash_points(statements)
    for point in points:
        for plan in _PLANS:
            steps: list[Step] = []
            for (changes, undo, run), way in zip(_rounds(world.ordinary(dice)), plan, strict=False):
                crash, second = (run._replace(crash_after=n) for n in (point, dice.choice(points)))
                half = len(changes) // 2
                ways: dict[str, list[Step]] = {
                    "calm": [*changes, run],
                    "retry": [*changes, crash, run],
                    "again": [*changes, crash, crash, run],
                    "twice": [*changes, crash, second, run],
                    "abandon": [*changes, crash],
                    "changes": [*changes[:half], crash, *changes[half:], run],
                    "stale": [crash, *changes, second, run],
                    "undo": [run, *changes, crash, *undo, run, *changes],
                }
                steps += ways[way]
            if world.allows(story := tuple(steps)):
                yield story


def _rounds(story: Story) -> Iterator[tuple[list[Put], list[Put], Run]]:
    """Each run, with the changes before it and the changes that would take those back."""
    held: dict[int, Row | None] = {}
    changes: list[Put] = []
    for step in story:
        if isinstance(step, Put):
            changes.append(step)
        else:
            undo = [put._replace(row=held.get(put.handle)) for put in changes]
            yield changes, undo, step
            held.update((put.handle, put.row) for put in changes)
            changes = []
