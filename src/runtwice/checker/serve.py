"""The worker process: reads requests from its standard input, and writes back verdicts."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import traceback
from queue import SimpleQueue
from threading import Thread
from typing import Any

from runtwice.checker.search import search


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

    Thread(target=listen, daemon=True).start()
    gc.freeze()  # what the imports made need never be searched for garbage
    send("ready", os.getpid())
    while True:
        exercise, answer, seed, lanes, lifetime = requests.get()
        # In case the parent goes while an answer keeps even the listener from running.
        faulthandler.dump_traceback_later(lifetime, exit=True)
        try:
            verdict = search(exercise, answer, seed, lambda *at: send("progress", at), lanes)
            send("verdict", verdict)
        except Exception:
            send("fault", traceback.format_exc())
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
