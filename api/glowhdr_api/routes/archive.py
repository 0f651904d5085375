"""Many results as one zip, streamed as they are rendered."""

import asyncio
import io
import re
import time
import zipfile
from collections.abc import AsyncIterator, Generator
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from starlette.concurrency import iterate_in_threadpool

from glowhdr.errors import GlowHDRError, OptionError
from glowhdr.options import ExportOptions, FormatName
from glowhdr_api.context import Context, Owner, Services, check_candidate
from glowhdr_api.drawing import draw_file, draw_preview
from glowhdr_api.names import result_name
from glowhdr_api.problems import ProblemError, problems
from glowhdr_api.routes.downloads import Export
from glowhdr_api.routes.jobs import split_commas
from glowhdr_api.sending import Rendition, attachment, binary
from glowhdr_jobs.job import JOB_ID, Job

router = APIRouter(tags=["Results"])

MAX_FILES = 1000
BUSY_SECONDS = 1
_PICK = re.compile(rf"({JOB_ID.pattern})(?:\.([0-9]{{1,3}}))?(?:@([0-9.]+))?")
ArchiveFormat = Literal[FormatName, "preview"]


@router.get(
    "/v1/archive",
    response_class=StreamingResponse,
    responses={200: binary("application/zip"), **problems(404, 409, 410)},
)
async def download_archive(
    services: Context,
    owner: Owner,
    ids: Annotated[
        list[str],
        Query(
            description=f"Up to {MAX_FILES}. `ID` is a job's candidate 0, `ID.2` its candidate 2, "
            "and `ID.2@0.5` that at a strength of its own."
        ),
    ],
    export: Export,
    format: ArchiveFormat = "exr",
) -> StreamingResponse:
    """A zip of results. A file that can't be rendered is replaced by a text that says why."""
    picks = _parse(ids, export)
    wanted = {job_id for job_id, _, _ in picks}
    jobs = {job.id: job for job in await services.own_jobs(wanted, owner)}
    entries: dict[str, Rendition] = {}
    taken: set[str] = set()
    for job_id, index, own_export in picks:
        job = jobs.get(job_id) or await services.own_job(job_id, owner)
        check_candidate(job, index)
        names = (result_name(job.name, index, format, repeat) for repeat in count(1))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        entries[name] = _rendition(job, index, format, own_export)
    return StreamingResponse(
        _stream(services, entries), media_type="application/zip", headers=attachment("glowhdr.zip")
    )


def _parse(ids: list[str], export: ExportOptions) -> list[tuple[str, int, ExportOptions]]:
    picks = []
    for text in split_commas(ids):
        if not (pick := _PICK.fullmatch(text)):
            raise OptionError("Option 'ids': each is ID, ID.INDEX or ID.INDEX@STRENGTH.")
        own = ExportOptions.parse(export.model_dump() | {"strength": pick[3] or export.strength})
        picks.append((pick[1], int(pick[2] or 0), own))
    if not 0 < len(picks) <= MAX_FILES:
        raise OptionError(f"Option 'ids': give 1 to {MAX_FILES}.")
    return list(dict.fromkeys(picks))


def _rendition(job: Job, index: int, format: ArchiveFormat, export: ExportOptions) -> Rendition:
    if format == "preview":
        return Rendition(job, draw_preview, (index, None, None, export), brief=False)
    return Rendition(job, draw_file, (index, format, export), brief=False)


class _Outlet(io.RawIOBase):
    """Collects what the zip writer writes, until it is taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


async def _stream(services: Services, entries: dict[str, Rendition]) -> AsyncIterator[bytes]:
    outlet, renditions = _Outlet(), list(entries.values())
    started: dict[int, asyncio.Task[Path | str]] = {}
    try:
        # Stored, not deflated: every format is compressed already.
        with zipfile.ZipFile(outlet, "w") as archive:
            for place, name in enumerate(entries):
                for ahead in range(place, len(renditions))[: services.settings.render_processes]:
                    if ahead not in started:
                        started[ahead] = asyncio.create_task(_render(services, renditions[ahead]))
                file = await started.pop(place)
                # While it waited for a slow reader, it may have left the cache.
                if isinstance(file, Path) and not services.cache.use(file):
                    file = await _render(services, renditions[place])
                if isinstance(file, str):
                    archive.writestr(f"{name}.error.txt", file)
                else:
                    with closing(_add(archive, name, file, outlet)) as chunks:
                        async for chunk in iterate_in_threadpool(chunks):
                            yield chunk
        yield outlet.take()
    finally:
        for task in started.values():
            task.cancel()


async def _render(services: Services, rendition: Rendition) -> Path | str:
    """The file, or why there is none."""
    while True:
        try:
            return await rendition.file(services)
        except GlowHDRError as error:
            return str(error)
        except ProblemError as error:
            if error.code != "busy":
                return error.detail
        await asyncio.sleep(BUSY_SECONDS)


def _add(
    archive: zipfile.ZipFile, name: str, path: Path, outlet: _Outlet
) -> Generator[bytes, None, None]:
    entry = zipfile.ZipInfo(name, time.localtime()[:6])
    entry.file_size = path.stat().st_size  # tells the writer whether it needs ZIP64
    entry.external_attr = 0o100644 << 16
    with path.open("rb") as source, archive.open(entry, "w") as target:
        while chunk := source.read(1 << 20):
            target.write(chunk)
            yield outlet.take()
