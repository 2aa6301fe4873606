"""Play stories side by side. DuckDB works outside Python's lock, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import get_ident
from typing import Any, Self, TypeVar

from runtwice.checker.exercise import Exercise
from runtwice.checker.player import Player, Progress

# Fixed, so that the memory an answer may use does not depend on the machine.
LANES = 2
AHEAD = 4

T = TypeVar("T")
U = TypeVar("U")


class Lanes:
    """Threads that each have a player, and so a database, of their own."""

    def __init__(self, exercise: Exercise, answer: str, progress: Progress, width: int) -> None:
        self._new_player = partial(Player, exercise, answer)
        self._progress = progress
        self._players: dict[int, Player] = {}
        self._pool = ThreadPoolExecutor(width)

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

    def in_order(self, task: Callable[..., T], items: Iterable[U]) -> Iterator[tuple[U, Future[T]]]:
        """Each item with its task, queued only a few ahead so that other work can cut in."""
        queued: deque[tuple[U, Future[T]]] = deque()
        for item in items:
            queued.append((item, self.submit(task, item)))
            if len(queued) > AHEAD:
                yield queued.popleft()
        yield from queued

    @property
    def sql_seconds(self) -> float:
        return sum(player.sql_seconds for player in self._players.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        for player in self._players.values():
            player.engine.close()
