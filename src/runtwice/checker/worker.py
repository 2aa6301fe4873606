"""Check answers in a long-lived process that is killed and replaced if one runs away."""

import atexit
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from time import monotonic
from typing import Any, NamedTuple

import cloudpickle
import psutil

from runtwice.checker.exercise import Exercise
from runtwice.checker.player import MAX_CHARACTERS
from runtwice.checker.search import refused
from runtwice.checker.verdict import Verdict
from runtwice.plumbing.errors import CheckerError

RUN_SECONDS = 4
CHECK_SECONDS = 60
START_SECONDS = 60
MEMORY_MB = 512
POLL_SECONDS = 0.02


class _Runaway(Exception):
    pass


class _Busy(NamedTuple):
    """What a lane is doing."""

    since: float
    run: int
    line: int


class Worker:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._process: psutil.Process | None = None
        self._lock = Lock()

    def start(self) -> None:
        """Start the process, if it is not running, without waiting for it."""
        if self._child and self._child.poll() is None:
            return
        self.stop()
        # -P: a learner's own `random.py` must not be imported in place of Python's.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "runtwice.checker.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        Thread(target=_listen, args=(self._child, self._inbox), daemon=True).start()

    def stop(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()
            with suppress(OSError):
                assert self._child.stdin
                self._child.stdin.close()
        self._child = self._process = None

    def check(self, exercise: Exercise, answer: str, seed: int = 0) -> Verdict:
        if len(answer) > MAX_CHARACTERS:
            return refused(exercise, f"The answer is longer than {MAX_CHARACTERS:,} characters.")
        with self._lock:
            try:
                self._send(cloudpickle.dumps((exercise, answer, seed, CHECK_SECONDS + 5)))
                verdict = self._await_verdict()
            except _Runaway as runaway:
                self.stop()
                self.start()
                return refused(exercise, str(runaway))
            except BaseException:  # an interrupt too: the process is in the middle of a check
                self.stop()
                raise
            if self._megabytes() > MEMORY_MB / 2:  # or the next answer would pay for this one
                self.stop()
            return verdict

    def _send(self, request: bytes) -> None:
        self.start()
        assert self._child and self._child.stdin
        if not self._process:
            kind, pid = "", None
            with suppress(Empty):
                kind, pid = self._inbox.get(timeout=START_SECONDS)
            if kind != "ready":
                raise CheckerError("The checker's worker did not start. Try `runtwice doctor`.")
            # Not the child's own pid: on Windows that is a launcher.
            self._process = psutil.Process(pid)
        self._child.stdin.write(request)
        self._child.stdin.flush()

    def _await_verdict(self) -> Verdict:
        began = polled = monotonic()
        busy: dict[int, _Busy] = {}
        while True:
            try:
                kind, content = self._inbox.get(timeout=POLL_SECONDS)
            except Empty:
                kind, content = "silence", None
            now = monotonic()
            if kind == "verdict":
                assert isinstance(content, Verdict)
                return content
            if kind == "fault" or (kind == "closed" and not busy):
                raise CheckerError(f"The checker failed, and not because of the answer.\n{content}")
            if kind == "progress":
                lane, run, line = content
                last = busy.pop(lane, None)
                if run is not None:
                    busy[lane] = _Busy(last.since if last and last.run == run else now, run, line)
            slowest = min(busy.values(), default=_Busy(now, 0, 0))
            why = None
            if kind == "closed":
                why = "it crashed the engine."
            elif now - slowest.since > RUN_SECONDS:
                why = f"one run took over {RUN_SECONDS} seconds. Does it loop for ever?"
            elif now - began > CHECK_SECONDS:
                why = f"its runs took over {CHECK_SECONDS} seconds in all."
            elif now - polled >= POLL_SECONDS:
                polled = now
                if self._megabytes() > MEMORY_MB:
                    why = f"it used over {MEMORY_MB} MB of memory."
            if why:
                place = f"at line {slowest.line} of its SQL" if slowest.line else "in its template"
                raise _Runaway(f"The answer was stopped {place}: {why}")

    def _megabytes(self) -> float:
        with suppress(psutil.NoSuchProcess):
            assert self._process
            return float(self._process.memory_info().rss / 2**20)
        return 0


def _listen(child: subprocess.Popen[bytes], inbox: SimpleQueue[tuple[str, Any]]) -> None:
    assert child.stdout
    with child.stdout, suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(child.stdout))
    child.wait()  # a kernel that is shutting down waits until its children have been collected
    inbox.put(("closed", "The worker ended."))


@cache
def shared_worker() -> Worker:
    worker = Worker()
    atexit.register(worker.stop)
    return worker


def check(exercise: Exercise, answer: str, seed: int = 0) -> Verdict:
    """The verdict on an answer. The same answer and seed always get the same verdict."""
    return shared_worker().check(exercise, answer, seed)
