"""A client for a GlowHDR server. It needs neither torch nor an image library.

with Client("http://127.0.0.1:8000") as client:
    job = client.wait(client.submit("shot.jpg"))
    client.download(job, "shot.exr")
"""

import io
import os
import secrets
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self, TypeVar, get_args

import httpx
from pydantic import BaseModel, Field, ValidationError

from glowhdr.errors import OptionError
from glowhdr.files import whole_file
from glowhdr.options import ExportOptions, FormatName, Options
from glowhdr_cli.retrying import Problem, ProblemError, Retrying, UnreachableError, check

__all__ = ["Client", "Job", "Problem", "ProblemError", "UnreachableError"]

Answer = TypeVar("Answer", bound=BaseModel)
File = str | os.PathLike[str] | bytes

IDS_A_POLL = 200
# Under the 60 s after which most proxies give up on an answer.
_POLL_SECONDS = 30
_TIMEOUT = httpx.Timeout(120, connect=10)
# A file is rendered at its first download, and may wait behind other callers' files.
_DOWNLOAD_TIMEOUT = httpx.Timeout(900, connect=10)
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class Input(BaseModel, frozen=True):
    name: str
    format: str
    bytes: int
    width: int
    height: int
    clipped_share: float | None


class Candidate(BaseModel, frozen=True):
    index: int
    peak_stops: float


class Job(BaseModel, frozen=True, extra="allow"):
    """A job as the server last described it. The API's other fields are attributes too."""

    id: str = Field(pattern="^[0-9a-f]{32}$")
    status: Literal["queued", "running", "succeeded", "failed", "canceled"]
    progress: float
    options: dict[str, Any]
    input: Input
    candidates: list[Candidate]
    note: str | None  # set if the result is the photo as it was
    error: Problem | None
    expires_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class _Status(BaseModel):
    workers: dict[str, int]


class _Method(BaseModel):
    name: str
    slow: bool


class _Offer(BaseModel):
    methods: list[_Method]


class _Jobs(BaseModel):
    jobs: list[Job]


class Client:
    """Threads may share one. A job may be given as a `Job` or as its id.

    `key` is GLOWHDR_API_KEY by default. A call is repeated while the server is busy, and for
    `patience` seconds while it is away; `on_wait` hears the reason each time.
    """

    def __init__(
        self,
        server: str,
        key: str | None = None,
        *,
        patience: float = 300,
        on_wait: Callable[[str], None] = lambda _: None,
    ) -> None:
        key = (os.environ.get("GLOWHDR_API_KEY", "") if key is None else key).strip()
        if not (key.isascii() and key.isprintable()):
            raise OptionError("The API key holds a character that no key has.")
        url = _checked_url(server)
        self.server = str(url).rstrip("/")
        self._retrying = Retrying(self.server, patience, on_wait)
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=_TIMEOUT,
            limits=httpx.Limits(max_connections=None),
            # The proxy that HTTP_PROXY names can't reach this machine's loopback.
            mounts={f"all://{host}": None for host in _LOOPBACK},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._retrying.closed.set()
        self._http.close()

    def workers(self, method: str = "glowgan") -> int:
        """How many of the server's processes can run this method now."""
        methods = self._ask(_Offer, "GET", "/v1/methods").methods
        lane = "slow" if any(m.slow and m.name == method for m in methods) else "quick"
        return self._ask(_Status, "GET", "/v1/status").workers[lane]

    def submit(
        self,
        photo: File,
        *,
        mask: File | None = None,
        idempotency_key: str | None = None,
        **options: object,
    ) -> Job:
        """Upload a photo, a path or a file's bytes. However often it is sent, it is one job."""
        form = Options.parse(options).model_dump(exclude_unset=True, exclude_none=True)
        name = "photo" if isinstance(photo, bytes) else Path(photo).name
        headers = {"Idempotency-Key": idempotency_key or secrets.token_hex(16)}
        with _opened(photo) as file, _opened(mask or b"") as mask_file:
            files = {"file": (name.encode(errors="replace").decode(), file)}
            if mask is not None:
                files["mask"] = ("mask", mask_file)
            return self._ask(Job, "POST", "/v1/jobs", data=form, files=files, headers=headers)

    def get(self, job: Job | str, *, wait: int = 0) -> Job:
        """The job now; with `wait`, when it ends or after that many seconds, 60 at most."""
        return self._ask(Job, "GET", _address(job), headers={"Prefer": f"wait={wait}"})

    def poll(self, jobs: Iterable[Job | str], *, wait: int = 0) -> dict[str, Job]:
        """Many jobs by id, without those that are gone. `wait` ends when one of them does."""
        ids, found = [_id(job) for job in jobs], {}
        if len(ids) > IDS_A_POLL:
            wait = min(wait, 1)  # only the last request waits, and it can't see the others' jobs
        for start in range(0, len(ids), IDS_A_POLL):
            end = start + IDS_A_POLL
            query = {"ids": ",".join(ids[start:end])}
            headers = {"Prefer": f"wait={wait if end >= len(ids) else 0}"}
            page = self._ask(_Jobs, "GET", "/v1/jobs", params=query, headers=headers)
            found.update({job.id: job for job in page.jobs})
        return found

    def wait(self, job: Job | str, *, timeout: float = float("inf")) -> Job:
        """The job once it has ended. Raises `ProblemError` if it failed, or `TimeoutError`."""
        deadline = time.monotonic() + timeout
        while True:
            left = max(deadline - time.monotonic(), 0)
            job = self.get(job, wait=int(min(left + 0.999, _POLL_SECONDS)))
            if job.error:
                raise ProblemError(job.error)
            if job.ended:
                return job
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Job {job.id} is still {job.status} after {timeout:g} s.")

    def download(
        self,
        job: Job | str,
        path: str | os.PathLike[str],
        *,
        candidate: int = 0,
        format: str | None = None,
        overwrite: bool = False,
        **export: object,
    ) -> Path:
        """Save a candidate, whole or not at all. The format follows the suffix, or is "preview".

        It is linear light with Rec.709 primaries, and 1.0 is the photo's white.
        """
        path = Path(path)
        format = format or path.suffix.removeprefix(".").lower()
        if format not in (formats := (*get_args(FormatName), "preview")):
            raise OptionError(f"There is no format '{format}'. Use one of {', '.join(formats)}.")
        ending = "/preview" if format == "preview" else f".{format}"
        url = f"{_address(job)}/candidates/{candidate:d}{ending}"
        query = ExportOptions.parse(export).model_dump(exclude_unset=True)
        # Durable, since the caller may delete the job next.
        with whole_file(path, overwrite=overwrite, durable=True) as part, part.open("wb") as file:
            self._fetch(url, query, file)
        return path

    def cancel(self, job: Job | str) -> Job:
        return self._ask(Job, "POST", f"{_address(job)}/cancel")

    def delete(self, job: Job | str) -> None:
        """Remove the job and its files from the server, if they are still there."""
        try:
            self._retrying(lambda: check(self._http.delete(_address(job))))
        except ProblemError as error:
            if not is_gone(error):
                raise

    def _ask(self, shape: type[Answer], method: str, url: str, **request: Any) -> Answer:
        response = self._retrying(lambda: check(self._http.request(method, url, **request)))
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            raise UnreachableError(f"{self.server} doesn't answer as GlowHDR does.") from None

    def _fetch(self, url: str, query: dict[str, Any], file: BinaryIO) -> None:
        """A transfer that is cut off goes on from where it was, if the file is still the same."""
        etag = None

        def attempt() -> None:
            nonlocal etag
            headers = {"Accept-Encoding": "identity"}
            if etag and file.tell():
                # From the last byte that it has, so that the range is never empty.
                file.seek(-1, os.SEEK_CUR)
                headers |= {"Range": f"bytes={file.tell()}-", "If-Range": etag}
            with self._http.stream(
                "GET", url, params=query, headers=headers, timeout=_DOWNLOAD_TIMEOUT
            ) as response:
                if check(response).status_code != 206:
                    file.seek(0)
                    file.truncate()
                    etag = response.headers.get("etag")
                file.writelines(response.iter_bytes())

        self._retrying(attempt)


def is_gone(error: ProblemError) -> bool:
    return error.problem.code in ("not-found", "job-expired")


def _checked_url(server: str) -> httpx.URL:
    try:
        url = httpx.URL(server)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise OptionError("Give the server as an address such as https://hdr.example.com.")
    return url


def _id(job: Job | str) -> str:
    if isinstance(job, Job):
        return job.id
    if not (job.isascii() and job.isalnum()):
        raise OptionError(f"{job!r} is not a job's id.")
    return job


def _address(job: Job | str) -> str:
    return f"/v1/jobs/{_id(job)}"


def _opened(file: File) -> BinaryIO:
    return io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb")
