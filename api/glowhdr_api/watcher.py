"""Wakes long polls and event streams when their jobs change."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from redis import RedisError
from redis.asyncio import Redis

from glowhdr_jobs.broker import PROGRESS_CHANNEL, STATUS_CHANNEL, TIMEOUT_SECONDS

# News is only a hint. A waiter looks at the table this often even if it hears nothing.
RECHECK_SECONDS = 2


class Watch:
    def __init__(self) -> None:
        self.news = asyncio.Event()

    async def wait(self, at_most: float = RECHECK_SECONDS) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(at_most, RECHECK_SECONDS)):
                await self.news.wait()
        self.news.clear()


class Watcher:
    def __init__(self, broker_url: str) -> None:
        self._url = broker_url
        self._watches: defaultdict[tuple[str, str], set[Watch]] = defaultdict(set)
        self.closed = False

    @contextmanager
    def watching(self, job_ids: Collection[str], progress: bool = False) -> Iterator[Watch]:
        """Enter before reading the jobs, so that no change falls between reading and waiting."""
        watch = Watch()
        channels = (STATUS_CHANNEL, PROGRESS_CHANNEL) if progress else (STATUS_CHANNEL,)
        topics = {(channel, job_id) for channel in channels for job_id in job_ids}
        for topic in topics:
            self._watches[topic].add(watch)
        try:
            yield watch
        finally:
            for topic in topics:
                self._watches[topic].discard(watch)
                if not self._watches[topic]:
                    del self._watches[topic]

    async def listen(self) -> None:
        while True:
            with suppress(RedisError, OSError):
                await self._listen_until_cut_off()
            await asyncio.sleep(1)

    def close(self) -> None:
        self.closed = True
        for watches in self._watches.values():
            for watch in watches:
                watch.news.set()

    async def _listen_until_cut_off(self) -> None:
        redis = Redis.from_url(
            self._url,
            decode_responses=True,
            socket_connect_timeout=TIMEOUT_SECONDS,
            health_check_interval=10,
        )
        async with redis, redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(STATUS_CHANNEL, PROGRESS_CHANNEL)
            while True:
                if message := await subscription.get_message(timeout=10):
                    for job_id in message["data"].split():
                        for watch in self._watches.get((message["channel"], job_id), ()):
                            watch.news.set()
