"""A pool's process from the inside. It imports no web framework, so that it starts quickly."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TypeVar

T = TypeVar("T")


def start(modules: Sequence[str], niceness: int) -> None:
    os.nice(niceness)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the gateway ends it, after its last request
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for module in modules:
        import_module(module)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def call_in_time(time_limit: int, function: Callable[..., T], args: Sequence[object]) -> T:
    signal.alarm(time_limit)  # has no handler, so it ends even a process stuck in native code
    try:
        return function(*args)
    finally:
        signal.alarm(0)
