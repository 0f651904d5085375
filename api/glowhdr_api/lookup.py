"""Reads jobs by id. Polls that arrive together share one query, so a crowd costs little more."""

import asyncio
from collections.abc import Collection

from starlette.concurrency import run_in_threadpool

from glowhdr_jobs.job import Job
from glowhdr_jobs.table import JobTable

BATCH_IDS = 500


class Lookup:
    """Nothing is cached: a caller only joins a query that hasn't begun."""

    def __init__(self, table: JobTable) -> None:
        self._table = table
        self._asking: list[tuple[Collection[str], asyncio.Future[dict[str, Job]]]] = []
        self._reader: asyncio.Task[None] | None = None

    async def jobs(self, ids: Collection[str]) -> list[Job]:
        """Those that exist, whoever owns them."""
        answer: asyncio.Future[dict[str, Job]] = asyncio.get_running_loop().create_future()
        self._asking.append((ids, answer))
        if self._reader is None or self._reader.done():
            self._reader = asyncio.create_task(self._read())
        found = await answer
        return [found[job_id] for job_id in ids if job_id in found]

    async def _read(self) -> None:
        while self._asking:
            ids: set[str] = set()
            answers = []
            while self._asking and len(ids) < BATCH_IDS:
                more, answer = self._asking.pop(0)
                ids.update(more)
                answers.append(answer)
            try:
                found = {job.id: job for job in await run_in_threadpool(self._table.find, ids)}
            except Exception as error:
                for answer in answers:
                    if not answer.done():
                        answer.set_exception(error)
            else:
                for answer in answers:
                    if not answer.done():
                        answer.set_result(found)
