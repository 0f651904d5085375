"""Follow, list, cancel and delete jobs."""

import time
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from typing import Annotated, Any, cast, get_args

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from glowhdr.errors import OptionError
from glowhdr_api.context import (
    MAX_WAIT_SECONDS,
    Context,
    JobId,
    OwnJob,
    Services,
    services_of,
    wait_seconds,
)
from glowhdr_api.problems import ProblemError, problems
from glowhdr_api.views import JobList, JobView
from glowhdr_jobs.errors import DiskFullError, UnavailableError
from glowhdr_jobs.job import JOB_ID, Job, Status

router = APIRouter(tags=["Jobs"])

MAX_PAGE = 200
DEFAULT_PAGE = 50
KEEP_ALIVE_SECONDS = 15

PREFER: dict[str, Any] = {
    "name": "Prefer",
    "in": "header",
    "description": f"`wait=N` holds the answer until the job ends, N ≤ {MAX_WAIT_SECONDS} seconds.",
    "schema": {"type": "string"},
    "example": "wait=30",
}


async def _jobs_after_wait(
    services: Services, ids: Collection[str], owner: str, seconds: float
) -> list[Job]:
    """The jobs, as soon as one of them has ended or is gone."""
    deadline = time.monotonic() + seconds
    with services.watcher.watching(ids if seconds else ()) as watch:
        while True:
            jobs = await services.own_jobs(ids, owner)
            all_unfinished = 0 < len(ids) == sum(not job.ended for job in jobs)
            left = deadline - time.monotonic()
            if not all_unfinished or left <= 0 or services.watcher.closed:
                return jobs
            await watch.wait(left)


async def job_after_wait(services: Services, job_id: str, owner: str, seconds: float) -> Job:
    jobs = await _jobs_after_wait(services, [job_id], owner, seconds)
    return jobs[0] if jobs else await services.own_job(job_id, owner)  # which says why not


def split_commas(values: Collection[str]) -> list[str]:
    return [item for value in values for item in value.replace(",", " ").split()]


@router.get("/v1/jobs/{id}", responses=problems(404, 410), openapi_extra={"parameters": [PREFER]})
async def get_job(request: Request, id: JobId) -> JobView:
    """The job. With `Prefer: wait=N`, a long poll."""
    services, owner = services_of(request), request.state.owner
    return JobView.of(await job_after_wait(services, id, owner, wait_seconds(request)))


@router.get("/v1/jobs", openapi_extra={"parameters": [PREFER]})
async def list_jobs(
    request: Request,
    ids: Annotated[
        tuple[str, ...], Query(description=f"Up to {MAX_PAGE}, with commas or repeated.")
    ] = (),
    status: Annotated[tuple[str, ...], Query(description="With commas or repeated.")] = (),
    cursor: Annotated[str, Query(pattern=f"^({JOB_ID.pattern})?$")] = "",
    limit: Annotated[
        int | None,
        Query(ge=1, le=MAX_PAGE, description=f"By default {DEFAULT_PAGE}, or all `ids`."),
    ] = None,
) -> JobList:
    """Your jobs, newest first. Ids that are unknown, deleted or expired are left out.

    With `ids` and `Prefer: wait=N`, it answers as soon as one of them has ended or is gone.
    """
    services, owner = services_of(request), request.state.owner
    wanted = set(split_commas(ids))
    if len(wanted) > MAX_PAGE:
        raise OptionError(f"Option 'ids': at most {MAX_PAGE} at a time.")
    statuses = cast(list[Status], split_commas(status))
    if not set(statuses) <= set(get_args(Status)):
        raise OptionError(f"Option 'status': must be among {', '.join(get_args(Status))}.")
    size = limit or len(wanted) or DEFAULT_PAGE
    if "ids" in request.query_params:  # an empty `ids=` asks for no job, not for all of them
        named = await _jobs_after_wait(services, wanted, owner, wait_seconds(request))
        jobs = [
            job
            for job in sorted(named, key=lambda job: job.id, reverse=True)
            if (not statuses or job.status in statuses) and (not cursor or job.id < cursor)
        ]
    else:
        jobs = await run_in_threadpool(
            services.backend.table.page, owner, limit=size + 1, statuses=statuses, before=cursor
        )
    return JobList(
        jobs=[JobView.of(job) for job in jobs[:size]],
        next_cursor=jobs[size - 1].id if len(jobs) > size else None,
    )


@router.get(
    "/v1/jobs/{id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}, **problems(404, 410)},
)
async def follow_job(job: OwnJob, services: Context) -> StreamingResponse:
    """Server-sent events, each the whole job: one at once, and one at each change.

    The stream ends after the job does.
    """
    return StreamingResponse(
        _events(services, job),
        media_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},  # or nginx holds the events back
    )


async def _events(services: Services, job: Job) -> AsyncIterator[str]:
    sent, sent_at = "", time.monotonic()
    with services.watcher.watching([job.id], progress=True) as watch:
        while not services.watcher.closed:
            try:
                with suppress(UnavailableError):
                    job = await services.own_job(job.id, job.owner)
            except ProblemError:
                return
            if (state := JobView.of(job).model_dump_json()) != sent:
                sent, sent_at = state, time.monotonic()
                yield f"data: {state}\n\n"
            elif time.monotonic() - sent_at > KEEP_ALIVE_SECONDS:
                sent_at = time.monotonic()
                yield ": waiting\n\n"
            if job.ended:
                return
            await watch.wait()


@router.post("/v1/jobs/{id}/cancel", responses=problems(404, 410))
async def cancel_job(job: OwnJob, services: Context) -> JobView:
    """Stop the job. One that has ended stays as it is."""
    await run_in_threadpool(services.backend.table.cancel, job.id)
    await run_in_threadpool(services.backend.broker.announce, [job.id])
    return JobView.of(await services.own_job(job.id, job.owner))


@router.delete("/v1/jobs/{id}", status_code=204, responses=problems(404, 410))
def delete_job(job: OwnJob, services: Context) -> None:
    """Remove the job and its files, stopping it if it is running."""
    backend = services.backend
    services.cache.forget(job.id)
    try:
        backend.table.remove(job.id)
    except DiskFullError:  # even deleting a row needs room
        backend.store.remove(job.id)
        backend.table.remove(job.id)
    backend.broker.announce([job.id])
    with suppress(UnavailableError):  # then the sweeper removes them
        backend.store.remove(job.id)
