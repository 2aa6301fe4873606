"""The model and promises of a load that replaces one slice of a table: a day, or all of it."""

from collections.abc import Callable
from dataclasses import dataclass

from runtwice.checker.promise import Breach, Promise, Scene, as_modelled
from runtwice.checker.tables import State
from runtwice.exercises.worlds.staging import day_of
from runtwice.plumbing.diff import Row, diff


def everything(row: Row, scene: Scene) -> bool:
    return True


@dataclass(frozen=True)
class Slice:
    table: str
    rows: Callable[[Scene], list[Row]]  # what this run must leave in its slice
    holds: Callable[[Row, Scene], bool] = everything  # is the row in the slice?

    def model(self, scene: Scene) -> State:
        others = [row for row in scene.before[self.table] if not self.holds(row, scene)]
        return {self.table: others + self.rows(scene)}

    def first_run(self, text: str) -> Promise:
        test = as_modelled(self.table, self.holds)
        return Promise("first-run", text, test, when=lambda scene: not self._is_rerun(scene))

    def twice(self, points: int = 0) -> Promise:
        modelled = as_modelled(self.table)

        def test(scene: Scene) -> Breach | None:
            changed = diff(scene.before[self.table], scene.after[self.table])
            return modelled(scene) if changed or scene.error else None

        text = "Running it twice is the same as running it once"
        return Promise("twice", text, test, points, self._is_repeat)

    def changes(self, text: str, points: int = 0) -> Promise:
        def when(scene: Scene) -> bool:
            return self._is_rerun(scene) and not self._is_repeat(scene)

        return Promise("changes", text, as_modelled(self.table, self.holds), points, when)

    def rest(self, text: str = "Other days are untouched", points: int = 0) -> Promise:
        test = as_modelled(self.table, lambda row, scene: not self.holds(row, scene))
        return Promise("untouched", text, test, points)

    def _same_slice(self, scene: Scene, other: Scene) -> bool:
        one, two = scene.run, other.run
        return self.holds is everything or (one.start, one.params) == (two.start, two.params)

    def _is_rerun(self, scene: Scene) -> bool:
        return any(self._same_slice(scene, earlier) for earlier in scene.earlier())

    def _is_repeat(self, scene: Scene) -> bool:
        last = scene.previous
        return last is not None and self._same_slice(scene, last) and last.sources == scene.sources


def on_the_day(column: str) -> Callable[[Row, Scene], bool]:
    return lambda row, scene: day_of(row, column) == scene.run.start.date()


def copy_of(source: str, target: str, holds: Callable[[Row, Scene], bool]) -> Slice:
    """A slice that must equal the same slice of the source."""
    return Slice(target, lambda scene: [r for r in scene.sources[source] if holds(r, scene)], holds)
