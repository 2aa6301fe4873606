"""Play stories side by side. DuckDB works outside Python's lock, so threads are enough."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import get_ident
from typing import Any, Self, TypeVar

from runtwice.checker.exercise import Exercise
from runtwice.checker.player import Player, Progress

# Fixed, so that the memory an answer may use does not depend on the machine.
LANES = 2

T = TypeVar("T")


class Lanes:
    """Threads that each have a player, and so a database, of their own."""

    def __init__(self, exercise: Exercise, answer: str, progress: Progress) -> None:
        self._new_player = partial(Player, exercise, answer)
        self._progress = progress
        self._players: dict[int, Player] = {}
        self._pool = ThreadPoolExecutor(LANES)

    def submit(self, task: Callable[..., T], *args: Any) -> Future[T]:
        """Call `task(player, *args)` on the first free lane."""

        def call() -> T:
            lane = get_ident()
            if lane not in self._players:
                self._players[lane] = self._new_player(partial(self._progress, lane))
            try:
                return task(self._players[lane], *args)
            finally:
                self._progress(lane, None, 0)

        return self._pool.submit(call)

    @property
    def sql_seconds(self) -> float:
        return sum(player.sql_seconds for player in self._players.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        for player in self._players.values():
            player.engine.close()
