"""Put crashes into a world's ordinary stories."""

from collections.abc import Iterator

from runtwice.checker.dice import Dice
from runtwice.checker.player import may_write
from runtwice.checker.story import Put, Step, Story
from runtwice.checker.world import World
from runtwice.plumbing.script import Statement, open_after


def crash_points(statements: tuple[Statement, ...]) -> list[int]:
    """The statements after which a crash can leave something that no earlier crash leaves."""
    is_open = open_after(statements)
    points = [
        number
        for number, statement in enumerate(statements[:-1], 1)
        if may_write(statement) and not is_open[number - 1]
    ]
    # A rollback undoes everything but a sequence's steps, so one such crash will do.
    inside = [number for number, opened in enumerate(is_open[:-1], 1) if opened]
    return points + inside[-1:]


def crash_stories(world: World, dice: Dice, statements: tuple[Statement, ...]) -> Iterator[Story]:
    points = crash_points(statements)
    for point in points:
        # For each run in turn: the crashes that come first, and whether it is then retried.
        at_once = [([point], True)]
        twice = [([point, dice.choice(points)], True), ([], True)]
        # With no retry, the sources change or another day runs while the crash's mess lies there.
        later = [([point], False), ([], True)]
        twice_later = [([], True), ([point], False), ([dice.choice(points)], True)]
        for pattern in (at_once, later, later[::-1], twice, twice_later):
            story = _with_crashes(world.ordinary(dice), pattern)
            if world.allows(story):
                yield story


def _with_crashes(story: Story, pattern: list[tuple[list[int], bool]]) -> Story:
    steps: list[Step] = []
    runs = 0
    for step in story:
        if isinstance(step, Put):
            steps.append(step)
            continue
        crashes, retried = pattern[runs % len(pattern)]
        steps += [step._replace(crash_after=point) for point in crashes] + [step] * retried
        runs += 1
    return tuple(steps)
