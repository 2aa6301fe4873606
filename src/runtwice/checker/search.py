"""Check an answer in this process: tell stories until each promise is broken or they run out."""

from collections.abc import Iterator
from contextlib import closing

from runtwice.checker.crashes import crash_stories
from runtwice.checker.dice import Dice
from runtwice.checker.exercise import Exercise
from runtwice.checker.judge import Finding, findings
from runtwice.checker.narrate import failure
from runtwice.checker.player import Player, Progress
from runtwice.checker.promise import RUNS
from runtwice.checker.shrink import Shrinker
from runtwice.checker.story import Run, Story
from runtwice.checker.verdict import Failure, Outcome, Verdict
from runtwice.plumbing.errors import LoadError


def search(
    exercise: Exercise, answer: str, seed: int = 0, progress: Progress = lambda run, line: None
) -> Verdict:
    """No time or memory limit applies here. Untrusted answers go through `worker.check`."""
    player = Player(exercise, answer, progress)
    with closing(player.engine):
        found: dict[str, tuple[Story, Finding]] = {}
        told = 0
        try:
            for story in _stories(player, seed):
                if player.crash_promise in found and _crashes(story):
                    break
                told += 1
                for finding in findings(player, story):
                    found.setdefault(finding.promise, (story, finding))
                if RUNS.id in found or len(found) == len(exercise.promises):
                    break
        except LoadError as error:
            return refused(exercise, error.explain(answer))
        runs = player.runs
        failures = {
            promise: failure(player, *Shrinker(player, *first).shrink())
            for promise, first in found.items()
        }
    outcomes = _outcomes(exercise, failures)
    untouched = exercise.is_starter(answer)
    return Verdict(exercise.id, outcomes, untouched, told, runs, player.sql_seconds)


def refused(exercise: Exercise, error: str) -> Verdict:
    """The verdict on an answer that could not be run, or had to be stopped."""
    return Verdict(exercise.id, _outcomes(exercise, {RUNS.id: Failure(error=error)}))


def _stories(player: Player, seed: int) -> Iterator[Story]:
    world = player.exercise.world
    ordinary = world.ordinary(Dice(f"{seed} ordinary"))
    script = player.script(next(step for step in ordinary if isinstance(step, Run)))
    yield ordinary
    # Constants come from the template too, where a branch may hide them from this run.
    yield from world.awkward(Dice(f"{seed} awkward", script.sql, player.answer))
    if player.crash_promise:
        yield from crash_stories(world, Dice(f"{seed} crashes"), script.statements)


def _crashes(story: Story) -> bool:
    return any(isinstance(step, Run) and step.crash_after for step in story)


def _outcomes(exercise: Exercise, failures: dict[str, Failure]) -> list[Outcome]:
    stopped = RUNS.id in failures
    return [
        Outcome(p.id, p.text, p.points, "broken", failures[p.id])
        if p.id in failures
        else Outcome(p.id, p.text, p.points, "not checked" if stopped else "kept")
        for p in ([RUNS] if stopped else []) + list(exercise.promises)
    ]
