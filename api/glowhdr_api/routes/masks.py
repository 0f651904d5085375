"""The mask that keeps an area as it was. It acts at download, so changing it needs no new job."""

from concurrent.futures.process import BrokenProcessPool

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from glowhdr.errors import DamagedFileError, InputError, TooLargeError
from glowhdr_api.context import Context, OwnJob, Services
from glowhdr_api.guard import max_mask_bytes
from glowhdr_api.inspection import mask_as_png
from glowhdr_api.problems import ProblemError, problems
from glowhdr_api.sending import binary, not_modified, validators
from glowhdr_api.views import JobView
from glowhdr_jobs.job import Job
from glowhdr_jobs.table import mask_sha256

router = APIRouter(tags=["Masks"], responses=problems(404, 410))


async def checked_mask(services: Services, picture: bytes) -> bytes:
    try:
        png = await services.renderers.run(mask_as_png, picture, services.settings)
    except InputError as error:
        raise type(error)(f"The mask: {error}") from error
    except BrokenProcessPool as error:
        raise DamagedFileError("The mask can't be decoded.") from error
    if len(png) > (limit := max_mask_bytes(services.settings)):
        raise TooLargeError(f"As a grey PNG, the mask is over the limit of {limit / 1e6:g} MB.")
    return png


@router.put(
    "/v1/jobs/{id}/mask",
    responses=problems(413, 415, 429, 507),
    openapi_extra={"requestBody": {"required": True, **binary("image/png")}},
)
async def set_mask(request: Request, job: OwnJob, services: Context) -> JobView:
    """The body is a picture of any size that covers the frame, white where the photo is kept.

    Downloads and previews honour it from now on.
    """
    return await _replace(services, job, await checked_mask(services, await request.body()))


@router.get(
    "/v1/jobs/{id}/mask",
    response_class=Response,
    responses={200: binary("image/png"), 304: {"description": "Not modified"}},
)
async def get_mask(request: Request, job: OwnJob, services: Context) -> Response:
    """The mask, as a grey PNG."""
    png = await run_in_threadpool(services.backend.table.mask, job.id)
    if not (digest := mask_sha256(png)):
        raise ProblemError("no-mask", "This job has no mask.")
    unchanged = not_modified(request, digest)
    return unchanged or Response(png, media_type="image/png", headers=validators(digest))


@router.delete("/v1/jobs/{id}/mask")
async def delete_mask(job: OwnJob, services: Context) -> JobView:
    """Rebuild everywhere again."""
    return await _replace(services, job, None)


async def _replace(services: Services, job: Job, png: bytes | None) -> JobView:
    await run_in_threadpool(services.backend.table.set_mask, job, png)
    return JobView.of(await services.own_job(job.id, job.owner))
