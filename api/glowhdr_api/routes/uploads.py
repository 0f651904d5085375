"""Make a job, from an upload or from another job's photo."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import structlog
from fastapi import APIRouter, Header, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from glowhdr.errors import DamagedFileError, OptionError
from glowhdr.methods import METHODS, settle
from glowhdr.options import Options
from glowhdr_api.context import Context, Owner, OwnJob, Services, services_of, wait_seconds
from glowhdr_api.inspection import inspect
from glowhdr_api.names import upload_name
from glowhdr_api.problems import ProblemError, problems
from glowhdr_api.rendering import Inputs, read_ahead
from glowhdr_api.routes.jobs import PREFER, job_after_wait
from glowhdr_api.routes.masks import checked_mask
from glowhdr_api.views import JobView, job_url
from glowhdr_jobs.backend import Backend
from glowhdr_jobs.errors import NoRoomError, UnavailableError
from glowhdr_jobs.job import Job, new_job_id
from glowhdr_jobs.settings import Lane
from glowhdr_jobs.table import mask_sha256

log = structlog.get_logger()
router = APIRouter(tags=["Jobs"])

IdempotencyKey = Annotated[
    str | None,
    Header(
        max_length=255,
        pattern=r"^[ -~]*$",
        description="Repeating a request with the same key gives the same job, not a second one.",
    ),
]
_LOCATION = {"description": "The job's address.", "schema": {"type": "string"}}
_ACCEPTED: dict[int | str, dict[str, Any]] = {202: {"headers": {"Location": _LOCATION}}}


def _described_form(**files: str) -> dict[str, Any]:
    """By hand, since a form parameter would have FastAPI read the body before the route runs."""
    fields = {
        name: {"type": "string", "format": "binary", "description": description}
        for name, description in files.items()
    }
    for name, schema in Options.model_json_schema()["properties"].items():
        choice = schema.pop("anyOf", [{}])[0]  # a form has no null
        fields[name] = choice | {key: value for key, value in schema.items() if value is not None}
    form = {"type": "object", "properties": fields, "additionalProperties": False}
    kind = "multipart/form-data" if files else "application/x-www-form-urlencoded"
    content = {kind: {"schema": form | ({"required": ["file"]} if files else {})}}
    return {"parameters": [PREFER], "requestBody": {"required": bool(files), "content": content}}


@router.post(
    "/v1/jobs",
    status_code=202,
    responses=_ACCEPTED | problems(413, 415, 429, 507),
    openapi_extra=_described_form(
        file="The photo: JPEG, PNG, TIFF, WebP, AVIF or HEIC.",
        mask="A picture of any size that covers the frame, white where the photo is to be kept.",
    ),
)
async def create_job(
    request: Request,
    response: Response,
    services: Context,
    owner: Owner,
    idempotency_key: IdempotencyKey = None,
) -> JobView:
    """Upload a photo to have its highlights rebuilt."""
    backend, job_id, key = services.backend, new_job_id(), idempotency_key or None
    await run_in_threadpool(backend.table.check_room, owner, key)
    async with _form(request) as form:
        photo, mask = form.get("file"), form.get("mask")
        if not isinstance(photo, UploadFile) or isinstance(mask or None, str):
            raise OptionError(
                "Send the photo as a multipart file named 'file', and any mask as one named "
                "'mask'. With curl: -F file=@photo.jpg"
            )
        options, lane = await _resolve(services, _fields(form, but=("file", "mask")))
        staged = services.cache.staging_path(job_id)
        try:
            photo_hash = await run_in_threadpool(_stage, photo.file, staged)
            format, width, height = await _inspect(services, staged)
        finally:
            await run_in_threadpool(staged.unlink, missing_ok=True)
        png = None
        # A browser sends an empty part for a file field that was left blank.
        if isinstance(mask, UploadFile) and (mask.size or mask.filename):
            png = await checked_mask(services, await mask.read())
        job = Job(
            id=job_id,
            owner=owner,
            lane=lane,
            options=options,
            idempotency_key=key,
            fingerprint=_fingerprint(photo_hash, mask_sha256(png), options),
            name=upload_name(photo.filename),
            format=format,
            width=width,
            height=height,
            upload_bytes=photo.size or 0,
        )
        await photo.seek(0)
        job = await run_in_threadpool(_enqueue, backend, job, png, lambda: photo.file)
    return await _accepted(request, response, job)


@router.post(
    "/v1/jobs/{id}/rerun",
    status_code=202,
    responses=_ACCEPTED | problems(404, 410, 413, 429, 507),
    openapi_extra=_described_form(),
)
async def rerun_job(
    request: Request,
    response: Response,
    source: OwnJob,
    services: Context,
    idempotency_key: IdempotencyKey = None,
) -> JobView:
    """Make a new job from this one's photo, mask and options. Send only the options that differ."""
    backend = services.backend
    async with _form(request) as form:
        changes = _fields(form)
    same_method = changes.get("method", source.options["method"]) == source.options["method"]
    kept = source.options if same_method else {**source.options, "prior": None}
    options, lane = await _resolve(services, kept | changes)
    mask = await run_in_threadpool(backend.table.mask, source.id)
    job = Job(
        id=new_job_id(),
        owner=source.owner,
        lane=lane,
        options=options,
        idempotency_key=idempotency_key or None,
        fingerprint=_fingerprint(source.id, options),
        name=source.name,
        format=source.format,
        width=source.width,
        height=source.height,
        upload_bytes=source.upload_bytes,
    )
    try:
        job = await run_in_threadpool(
            _enqueue, backend, job, mask, lambda: backend.store.read(source.upload_key)
        )
    except FileNotFoundError:
        raise ProblemError("not-found", "The job's photo is gone. Send it again.") from None
    return await _accepted(request, response, job)


@asynccontextmanager
async def _form(request: Request) -> AsyncIterator[FormData]:
    kind = request.headers.get("content-type", "").lower()
    if "json" in kind or request.query_params:
        raise OptionError("Options go in the form, not in JSON or in the address.")
    async with request.form(max_files=2, max_fields=50, max_part_size=1024) as form:
        if twice := [name for name in form if len(form.getlist(name)) > 1]:
            raise OptionError(
                f"'{twice[0]}' is given twice. A job has one photo, and one of each option."
            )
        yield form


def _fields(form: FormData, but: tuple[str, ...] = ()) -> dict[str, object]:
    return {name: value for name, value in form.items() if name not in but and value != ""}


async def _resolve(services: Services, fields: dict[str, Any]) -> tuple[dict[str, Any], Lane]:
    """The prior is named now, so that a later change of default doesn't change the job."""
    options = await run_in_threadpool(settle, Options.parse(fields), services.settings)
    lane: Lane = "slow" if METHODS[options.method].slow else "quick"
    return options.model_dump(), lane


def _stage(upload: BinaryIO, path: Path) -> str:
    """Give the upload a path that another process can open. Returns its SHA-256."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        while chunk := upload.read(1 << 20):
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()


async def _inspect(services: Services, path: Path) -> tuple[str, int, int]:
    with suppress(BrokenProcessPool):  # once may be no fault of the file's
        return await services.inspector.run(inspect, path, services.settings)
    try:
        return await services.inspector.run(inspect, path, services.settings)
    except BrokenProcessPool as error:
        raise DamagedFileError("The file is damaged: its header can't be read.") from error


def _fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _enqueue(
    backend: Backend, job: Job, mask: bytes | None, photo: Callable[[], bytes | BinaryIO]
) -> Job:
    """Files first, then the row: a job that exists can always run."""

    def discard_files() -> None:
        with suppress(UnavailableError):  # then the sweeper removes them
            backend.store.remove(job.id)

    backend.table.expect(job.id)
    try:
        backend.store.write(job.upload_key, photo())
    except Exception:
        discard_files()
        raise
    try:
        added = backend.table.add(job, mask)
    except NoRoomError:  # After any other error the row may exist, and then it needs its files.
        discard_files()
        raise
    if added.id == job.id:
        backend.broker.call_worker(job.lane)
        log.info("job queued", job_id=job.id, key_id=job.owner, width=job.width, height=job.height)
        return added
    discard_files()
    if added.fingerprint != job.fingerprint:
        raise ProblemError(
            "idempotency-conflict", "This Idempotency-Key was used for another photo or options."
        )
    return added


async def _accepted(request: Request, response: Response, job: Job) -> JobView:
    response.headers["Location"] = job_url(job.id)
    if seconds := wait_seconds(request):
        services = services_of(request)
        reading = asyncio.create_task(_read_ahead(services, job))
        # The job is accepted, so the caller must learn its id whatever happens while waiting.
        with suppress(UnavailableError, ProblemError):
            job = await job_after_wait(services, job.id, job.owner, seconds)
        reading.cancel()  # only the waiting for it
    return JobView.of(job)


async def _read_ahead(services: Services, job: Job) -> None:
    """A caller who waits for a job will download next. Any error will meet that download too."""
    if services.renderers.idle and not job.ended:
        with suppress(Exception):
            inputs = Inputs(services.settings, job, None)
            await services.renderers.run(read_ahead, inputs, topic=job.id)
