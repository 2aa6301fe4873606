"""Say which promises a story breaks."""

from collections.abc import Iterator
from typing import NamedTuple

from runtwice.checker.player import BasePlayer
from runtwice.checker.promise import RUNS, Breach
from runtwice.checker.story import Story, without_crashes
from runtwice.plumbing.diff import diff


class Finding(NamedTuple):
    promise: str
    position: int  # of the run, in its story
    breach: Breach
    crashes: int  # how many came before it


def findings(player: BasePlayer, story: Story) -> Iterator[Finding]:
    """Every breach, run by run. What a crash caused counts against the crash promise."""
    twin = without_crashes(story)
    if len(twin) == len(story) or not player.crash_promise:
        yield from _breaches(player, story)
    elif found := list(_breaches(player, story)):
        # A fault that shows without the crashes too is not their doing.
        calm = {(f.promise, f.position): f.breach for f in _breaches(player, twin)}
        for finding in found:
            anyway = calm.get((finding.promise, finding.position - finding.crashes))
            if not anyway or _is_worse(finding.breach, anyway):
                yield finding._replace(promise=player.crash_promise)
            else:
                yield finding


def _breaches(player: BasePlayer, story: Story) -> Iterator[Finding]:
    crashes = 0
    for position, scene, damage in player.scenes(story):
        crashed = scene.run.crash_after is not None
        crashes += crashed
        if damage:
            blamed = player.crash_promise if crashed or damage.crash_after else None
            yield Finding(blamed or RUNS.id, position, damage, crashes)
        if damage or crashed:
            continue
        promises = [p for p in player.exercise.promises if p.when is None or p.when(scene)]
        if scene.error:
            promises = [promise for promise in promises if promise.when]
            # An answer that cannot get through the most basic case has shown nothing else.
            if not promises or promises[0] is player.exercise.promises[0]:
                yield Finding(RUNS.id, position, Breach(error=scene.error), crashes)
                return
        for promise in promises:
            if breach := promise.test(scene):
                yield Finding(promise.id, position, breach, crashes)


def _is_worse(breach: Breach, than: Breach) -> bool:
    return bool(
        (breach.error and not than.error)
        or diff(breach.rows.missing, than.rows.missing).missing
        or diff(breach.rows.extra, than.rows.extra).missing
    )
