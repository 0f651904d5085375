"""What routes depend on: the gateway's parts, the caller, and the caller's job."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Annotated, cast

from fastapi import Depends, Path, Request
from prometheus_client import CollectorRegistry
from starlette.concurrency import run_in_threadpool

from glowhdr_api.cache import Cache
from glowhdr_api.lookup import Lookup
from glowhdr_api.pool import ProcessPool
from glowhdr_api.problems import ProblemError
from glowhdr_api.watcher import Watcher
from glowhdr_jobs.backend import Backend
from glowhdr_jobs.broker import broker_url
from glowhdr_jobs.job import JOB_ID, Job
from glowhdr_jobs.settings import NICENESS
from glowhdr_jobs.sweeper import Sweeper, repeat

MAX_WAIT_SECONDS = 60
INSPECTION_SECONDS = 30
_INSPECTOR_MODULES = ("glowhdr_api.inspection", "glowhdr.photo.header")
_RENDERER_MODULES = ("glowhdr_api.drawing", "glowhdr.export.exr", "glowhdr.result")


class Services:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.settings = settings = backend.settings
        self.cache = Cache(backend)
        self.cache.forget_earlier_boots()
        self.lookup = Lookup(backend.table)
        self.watcher = Watcher(broker_url(settings))
        self.metrics = CollectorRegistry()
        # Apart from the renderers, so that an upload never waits for someone's export.
        self.inspector = ProcessPool(1, _INSPECTOR_MODULES, settings.max_queued, INSPECTION_SECONDS)
        self.renderers = ProcessPool(
            settings.render_processes,
            _RENDERER_MODULES,
            settings.render_queue,
            settings.render_time_limit,
            NICENESS["quick"],
        )

    @property
    def started(self) -> bool:
        return self.inspector.started and self.renderers.started

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stop, sweeper, seconds = (
            threading.Event(),
            Sweeper(self.backend),
            self.settings.sweep_seconds,
        )
        repeat(sweeper.recover_jobs, seconds, stop)
        repeat(sweeper.remove_expired, seconds, stop)
        repeat(self.cache.tidy, 5 * seconds, stop)
        listener = asyncio.create_task(self.watcher.listen())
        try:
            yield
        finally:
            stop.set()
            listener.cancel()
            self.inspector.close()
            self.renderers.close()

    async def own_jobs(self, ids: Collection[str], owner: str) -> list[Job]:
        """Those of them that the owner may see."""
        jobs = await self.lookup.jobs(list(filter(JOB_ID.fullmatch, ids)))
        return [job for job in jobs if job.owner == owner and not job.expired]

    async def own_job(self, job_id: str, owner: str) -> Job:
        """Another key's job is answered exactly as one that doesn't exist."""
        if JOB_ID.fullmatch(job_id):
            mine = [job for job in await self.lookup.jobs([job_id]) if job.owner == owner]
            if mine and not mine[0].expired:
                return mine[0]
            remembered = await run_in_threadpool(self.backend.table.has_expired, job_id, owner)
            if mine or remembered:
                raise ProblemError(
                    "job-expired", "This job has expired, and its files are gone. Send it again."
                )
        raise ProblemError("not-found", "There is no such job. It may have been deleted.")


def services_of(request: Request) -> Services:
    return cast(Services, request.app.state.services)


def wait_seconds(request: Request) -> int:
    """From `Prefer: wait=N` (RFC 7240), which says to ignore what isn't understood."""
    found = re.search(r'\bwait\s*=\s*"?([0-9]{1,9})', ",".join(request.headers.getlist("prefer")))
    return min(int(found[1]), MAX_WAIT_SECONDS) if found else 0


def check_candidate(job: Job, index: int) -> None:
    if job.status != "succeeded":
        state = {"canceled": "was canceled", "failed": "failed"}.get(job.status, f"is {job.status}")
        raise ProblemError("not-finished", f"Job {job.id} {state}, so it has no candidates.")
    if index >= len(job.peak_stops):
        raise ProblemError(
            "not-found", f"The candidates of job {job.id} go from 0 to {len(job.peak_stops) - 1}."
        )


JobId = Annotated[str, Path(description="The job's id.")]


# These are all async: FastAPI would hand a plain function to a thread.
async def _services(request: Request) -> Services:
    return services_of(request)


async def _owner(request: Request) -> str:
    return cast(str, request.state.owner)


async def _own_job(request: Request, id: JobId) -> Job:
    return await services_of(request).own_job(id, request.state.owner)


Context = Annotated[Services, Depends(_services)]
Owner = Annotated[str, Depends(_owner)]
OwnJob = Annotated[Job, Depends(_own_job)]


async def _candidate_index(
    job: OwnJob, k: Annotated[int, Path(ge=0, description="The candidate's index.")]
) -> int:
    check_candidate(job, k)
    return k


CandidateIndex = Annotated[int, Depends(_candidate_index)]
