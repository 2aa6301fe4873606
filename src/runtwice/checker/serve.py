"""The worker process: reads requests from its standard input, and writes back verdicts."""

import faulthandler
import os
import pickle
import signal
import sys
import traceback

from runtwice.checker.search import search


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt means
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # anything the engine prints must stay out of the channel

    def send(*message: object) -> None:
        channel.write(pickle.dumps(message))  # in one piece: several threads send
        channel.flush()

    send("ready", os.getpid())
    while True:
        try:
            exercise, answer, seed, lifetime = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # If the parent dies while an answer loops, nobody else is left to end this process.
        faulthandler.dump_traceback_later(lifetime, exit=True)
        try:
            send("verdict", search(exercise, answer, seed, lambda *at: send("progress", at)))
        except Exception:
            send("fault", traceback.format_exc())
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
