"""The worker process: reads requests from its standard input, and writes back verdicts."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import traceback
from queue import SimpleQueue
from threading import Event, Thread
from time import sleep
from typing import Any

from runtwice.checker.search import search

BEAT_SECONDS = 0.05


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt means
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # anything the engine prints must stay out of the channel

    def send(*message: object) -> None:
        channel.write(pickle.dumps(message))  # in one piece: several threads send
        channel.flush()

    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:  # the parent has gone, perhaps while an answer loops
            os._exit(0)

    doing: dict[int, tuple[int | None, int]] = {}  # each lane's run and line

    def progress(lane: int, run: int | None, line: int) -> None:
        doing[lane] = run, line

    def beat() -> None:
        # A message for every statement would cost a tenth of the check.
        while checking.wait():
            sleep(BEAT_SECONDS)
            send("progress", dict(doing))

    checking = Event()
    for task in (listen, beat):
        Thread(target=task, daemon=True).start()
    gc.freeze()  # what the imports made need never be searched for garbage
    gc.set_threshold(100_000)  # a check makes many rows, and hardly any cycles
    send("ready", os.getpid())
    while True:
        exercise, answer, seed, lanes, lifetime = requests.get()
        # In case the parent goes while an answer keeps even the listener from running.
        faulthandler.dump_traceback_later(lifetime, exit=True)
        checking.set()
        try:
            send("verdict", search(exercise, answer, seed, progress, lanes))
        except Exception:
            send("fault", traceback.format_exc())
        checking.clear()
        doing.clear()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
