"""The model and promises of a load that follows a feed, and may not copy its old rows."""

from collections.abc import Callable
from dataclasses import dataclass

from runtwice.checker.promise import Promise, Scene, crash_promise
from runtwice.checker.tables import State
from runtwice.exercises.worlds.feed import Feed
from runtwice.exercises.worlds.keyed import Entry, Keyed, by_change
from runtwice.plumbing.diff import Row

REREAD = (
    "The load has copied an old row, so it reads further back than it needs to. "
    "Is there no filter on the stamps, or does the mark lag behind?"
)


@dataclass(frozen=True)
class Incremental:
    """A target, keyed by its first column, that must equal a query on a feed."""

    world: Feed
    query: Callable[[State], list[Row]]
    situation: Callable[[Entry, Scene], str]

    def model(self, scene: Scene) -> State:
        return {self.world.targets[0].name: self.query(self.world.untampered(scene))}

    def promises(self, *own: tuple[str, str, int]) -> tuple[Promise, ...]:
        table = self.world.targets[0]
        keyed = Keyed(table, (table.columns[0].name,), self._situation)
        return (
            *(keyed.promise(*each) for each in own),
            keyed.promise("incremental", "It copies no old row", note=REREAD),
            crash_promise(atomic=False),
        )

    def _situation(self, entry: Entry, scene: Scene) -> str:
        if by_change(entry, scene) == "untouched":
            tampered = [row for row in self.query(scene.sources) if row[0] == entry.key]
            held = scene.after[self.world.targets[0].name]
            if tampered != entry.now and all(row in held for row in tampered):
                return "incremental"
        return self.situation(entry, scene)
