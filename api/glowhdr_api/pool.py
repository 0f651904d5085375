"""A bounded pool of processes, so that no native decoder runs in, or can crash, the gateway."""

import asyncio
import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TypeVar

from glowhdr_api import pooled
from glowhdr_api.problems import ProblemError

T = TypeVar("T")


class _Slot:
    """One process."""

    def __init__(self, modules: Sequence[str], niceness: int) -> None:
        self._start_args = (modules, niceness)
        self.busy = self.brief = False
        self.last_used = 0.0
        self.start()

    def start(self) -> None:
        self.topic: str | None = None
        self.executor = ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), pooled.start, self._start_args
        )
        self.started = self.executor.submit(os.getpid)


class ProcessPool:
    """Calls about one `topic` go to the process that had it last, which may have it in memory."""

    def __init__(
        self, size: int, modules: Sequence[str], queue: int, time_limit: int, niceness: int = 0
    ) -> None:
        self._slots = [_Slot(modules, niceness) for _ in range(size)]
        self._queue, self._time_limit = queue, time_limit
        self._waiting: list[tuple[str | None, bool, asyncio.Future[_Slot]]] = []

    @property
    def started(self) -> bool:
        return all(slot.started.done() for slot in self._slots)

    @property
    def idle(self) -> bool:
        return not any(slot.busy for slot in self._slots)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    async def run(
        self,
        function: Callable[..., T],
        *args: object,
        topic: str | None = None,
        brief: bool = True,
    ) -> T:
        """Brief calls go first. Raises BrokenProcessPool if the call kills its process."""
        slot = await self._acquire(topic, brief)
        loop = asyncio.get_running_loop()
        try:
            call = self._submit(slot, function, args)
        except BaseException:
            self._release(slot)
            raise

        def release(_: Future[T]) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._release, slot)

        # The process stays busy until the call ends, even if the caller has gone by then.
        call.add_done_callback(release)
        return await asyncio.wrap_future(call)

    def close(self) -> None:
        for slot in self._slots:
            for process in list((slot.executor._processes or {}).values()):
                process.kill()
            slot.executor.shutdown(cancel_futures=True)

    def _submit(self, slot: _Slot, function: Callable[..., T], args: Sequence[object]) -> Future[T]:
        try:
            return slot.executor.submit(pooled.call_in_time, self._time_limit, function, args)
        except BrokenProcessPool:
            slot.start()
            return slot.executor.submit(pooled.call_in_time, self._time_limit, function, args)

    async def _acquire(self, topic: str | None, brief: bool) -> _Slot:
        if len(self._waiting) >= self._queue:
            raise ProblemError("busy", "The server is rendering many files. Ask again shortly.")
        grant: asyncio.Future[_Slot] = asyncio.get_running_loop().create_future()
        self._waiting.append((topic, brief, grant))
        self._assign()
        try:
            return await grant
        except asyncio.CancelledError:
            if grant.cancelled():
                self._assign()
            else:
                self._release(grant.result())
            raise

    def _release(self, slot: _Slot) -> None:
        slot.busy = False
        slot.last_used = asyncio.get_running_loop().time()
        self._assign()

    def _assign(self) -> None:
        for topic, brief, grant in sorted(self._waiting, key=lambda waiter: not waiter[1]):
            if not grant.done() and (slot := self._choose(topic)):
                slot.busy, slot.brief, slot.topic = True, brief, topic or slot.topic
                grant.set_result(slot)
        self._waiting = [waiter for waiter in self._waiting if not waiter[2].done()]

    def _choose(self, topic: str | None) -> _Slot | None:
        holders = [slot for slot in self._slots if topic and slot.topic == topic]
        # A brief call ends sooner than another process could decode the same photo.
        choices = holders if any(s.brief or not s.busy for s in holders) else self._slots
        return min((s for s in choices if not s.busy), key=lambda s: s.last_used, default=None)
