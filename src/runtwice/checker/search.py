"""Check an answer in this process: tell stories until each promise is broken or they run out."""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from itertools import chain

from runtwice.checker.crashes import crash_stories
from runtwice.checker.dice import Dice
from runtwice.checker.exercise import Exercise
from runtwice.checker.inputs import try_input
from runtwice.checker.judge import Finding, findings
from runtwice.checker.lanes import LANES, Lanes
from runtwice.checker.narrate import failure
from runtwice.checker.player import Player, Progress, script_for
from runtwice.checker.promise import RUNS
from runtwice.checker.shrink import Shrinker
from runtwice.checker.story import Run, Story
from runtwice.checker.verdict import Failure, Verdict, outcomes, refused
from runtwice.plumbing.errors import LoadError
from runtwice.plumbing.reply import sql_in


def search(
    exercise: Exercise,
    answer: str,
    seed: int = 0,
    progress: Progress = lambda *at: None,
    width: int = LANES,
) -> Verdict:
    """No time or memory limit applies here. Untrusted answers go through `worker.check`."""
    untouched, answer = exercise.is_starter(answer), sql_in(answer)
    try:
        if exercise.suspect:
            verdict = try_input(exercise, answer, progress)
        else:
            verdict = _attack(exercise, answer, seed, progress, width)
    except LoadError as error:
        verdict = refused(exercise, error.explain(answer))
    return replace(verdict, untouched=untouched)


def _attack(exercise: Exercise, answer: str, seed: int, progress: Progress, width: int) -> Verdict:
    shrunk: dict[str, Future[Failure]] = {}
    told, runs = 0, 0

    def is_needed(story: Story) -> bool:
        left = [promise for promise in exercise.promises if promise.id not in shrunk]
        return RUNS.id not in shrunk and any(p.crashes or not _crashes(story) for p in left)

    progress(-1, 0, 0)  # this renders the template once, outside any lane
    stories = _stories(exercise, answer, seed)
    progress(-1, None, 0)
    with Lanes(exercise, answer, progress, width) as lanes:
        # Results are taken in the stories' order, so the lanes' timing cannot change a verdict.
        for story, play in lanes.in_order(_play, filter(is_needed, stories)):
            if not is_needed(story):
                play.cancel()
                continue
            found, story_runs = play.result()
            told, runs = told + 1, runs + story_runs
            for finding in found:
                if finding.promise not in shrunk:
                    shrunk[finding.promise] = lanes.submit(_shrink, story, finding)
        failures = {promise: future.result() for promise, future in shrunk.items()}
    return Verdict(exercise.id, outcomes(exercise, failures), False, told, runs, lanes.sql_seconds)


def _play(player: Player, story: Story) -> tuple[list[Finding], int]:
    before = player.runs
    return list(findings(player, story)), player.runs - before


def _shrink(player: Player, story: Story, finding: Finding) -> Failure:
    return failure(player, *Shrinker(player, story, finding).shrink())


def _stories(exercise: Exercise, answer: str, seed: int) -> Iterator[Story]:
    world = exercise.world
    ordinary = world.ordinary(Dice(f"{seed} ordinary"))
    first_run = next(step for step in ordinary if isinstance(step, Run))
    script = script_for(exercise, answer, first_run._replace(dialect=exercise.dialects[0].name))
    crashes = script.statements if any(promise.crashes for promise in exercise.promises) else ()
    stories = chain(
        [ordinary],
        # Constants come from the template too, where a branch may hide them from this run.
        world.awkward(Dice(f"{seed} awkward", script.sql, answer)),
        crash_stories(world, Dice(f"{seed} crashes"), crashes),
    )
    return (
        tuple(s._replace(dialect=dialect.name) if isinstance(s, Run) else s for s in story)
        for story in stories
        for dialect in exercise.dialects
    )


def _crashes(story: Story) -> bool:
    return any(isinstance(step, Run) and step.crash_after for step in story)
