"""The runner's process: calls a tool's methods as it is told, in its working folder."""

import gc
import json
import os
import pickle
import shutil
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

import psutil


def serve(extra: str) -> None:
    orders, channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # anything that the tool prints must stay out of the channel
    folder, requests = Path.cwd(), SimpleQueue[Any]()

    def send(reply: object) -> None:
        print(json.dumps(reply, default=str).replace(str(folder), "."), file=channel, flush=True)

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(orders))
        finally:  # the parent has gone, however that was, so nothing may outlive this
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    try:
        tool = import_module(f"runtwice.checker.programs.in_{extra}").Project(folder)
    except Exception:
        send(traceback.format_exc())
        return
    gc.freeze()  # what the imports made need never be searched for garbage
    send("ready")
    while True:
        method, args = requests.get()
        try:
            send(getattr(tool, method)(*args))
        except Exception:
            send({"fault": traceback.format_exc()})


if __name__ == "__main__":
    serve(sys.argv[1])
