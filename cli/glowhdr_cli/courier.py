"""Takes one photo to the server and brings its results back. Many threads do so at once."""

import errno
import hashlib
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

from glowhdr.errors import InputError
from glowhdr.files import whole_file
from glowhdr.options import ExportOptions, Options
from glowhdr_cli.batch import Entry
from glowhdr_cli.client import Client, Job, ProblemError, is_gone
from glowhdr_cli.journal import Journal, Record, digest, results_stamp
from glowhdr_cli.polling import Poller
from glowhdr_cli.report import Outcome
from glowhdr_cli.storage import Storage

# A job may expire or be deleted before its results are fetched. Then the photo is sent again.
_SENDINGS = 3
_SHARED_PROBLEMS = ("invalid-option", "invalid-prior")


class LostJobError(InputError):
    code = "lost-job"


@dataclass(frozen=True)
class Request:
    """What is asked of each photo."""

    options: Options
    export: ExportOptions
    format: str
    mask: bytes | None


class Courier:
    def __init__(
        self,
        client: Client,
        poller: Poller,
        request: Request,
        out: Path,
        overwrite: bool,
        transfers: int,
    ) -> None:
        self._client, self._poller, self._request = client, poller, request
        self._overwrite = overwrite
        self._journal = Journal(out, client.server, digest(request))
        self._uploads = threading.Semaphore(transfers)
        self._downloads = threading.Semaphore(transfers)
        self._storage = Storage()

    def begin(self, entries: list[Entry]) -> list[Entry]:
        """The order to work in: first the photos whose jobs an earlier run left on the server."""
        for entry in entries:
            if self._journal.read(entry).job:
                self._storage.hold(entry)
        return sorted(entries, key=lambda entry: not self._storage.holds(entry))

    def end(self, entries: list[Entry]) -> None:
        self._journal.close(entries)

    def carry(self, entry: Entry) -> Outcome | Exception:
        """Returns a photo's own error. One that would meet every photo is raised."""
        try:
            return self._carry(entry)
        except (InputError, ProblemError, OSError) as error:
            if _ends_the_batch(error):
                raise
            self._release(entry, self._journal.read(entry).job)
            return error
        finally:
            self._storage.let_go(entry, freed=False)

    def _carry(self, entry: Entry) -> Outcome:
        record, order = self._journal.read(entry), self._journal.order(entry)
        due = {k: p for k, p in enumerate(entry.results) if self._overwrite or not p.exists()}
        is_resumed = record.order == order
        if not due or (is_resumed and record.saved == results_stamp(entry)):
            self._release(entry, record.job)
            return "skipped"
        if not is_resumed:
            self._release(entry, record.job)
        job_id = record.job if is_resumed else None
        for _ in range(_SENDINGS):
            job_id = job_id or self._upload(entry, order)
            job = self._poller.ended(job_id)
            if job and job.status != "succeeded":
                raise (
                    ProblemError(job.error) if job.error else LostJobError("Its job was canceled.")
                )
            if job and self._download(entry, job, due):
                self._journal.write(
                    entry, Record(order=order, job=job_id, saved=results_stamp(entry))
                )
                self._release(entry, job_id)
                return "unchanged" if job.note else "converted"
            job_id = None
        raise LostJobError(
            f"Its job expired or was deleted {_SENDINGS} times before it was fetched."
        )

    def _upload(self, entry: Entry, order: str) -> str:
        with self._uploads:
            size = entry.photo.stat().st_size
            with entry.photo.open("rb") as file:
                key = digest(order, hashlib.file_digest(file, "sha256").digest())
            # Without the defaults, which a server of an earlier release may not know.
            options = self._request.options.model_dump(exclude_defaults=True)
            self._journal.scratch(entry)  # so that a folder which can't be written costs no job
            while True:
                self._storage.refuse_if_hopeless(size)
                frees = self._storage.hold(entry)
                try:
                    job = self._client.submit(
                        entry.photo, mask=self._request.mask, idempotency_key=key, **options
                    )
                    break
                except ProblemError as error:
                    if error.problem.code != "storage-quota":
                        raise
                    self._storage.let_go(entry, freed=False)
                    self._storage.wait_for_room(frees, size, error)
        self._journal.write(entry, Record(order=order, job=job.id))
        return job.id

    def _download(self, entry: Entry, job: Job, due: dict[int, Path]) -> bool:
        """False if the job has gone meanwhile."""
        format, export = self._request.format, self._request.export.model_dump()
        with self._downloads:
            for k, path in due.items():
                whole = self._journal.scratch(entry) / "download"
                try:
                    self._client.download(
                        job, whole, candidate=k, format=format, overwrite=True, **export
                    )
                except ProblemError as error:
                    if is_gone(error):
                        return False
                    raise
                path.parent.mkdir(parents=True, exist_ok=True)
                with whole_file(path, overwrite=self._overwrite) as partial:
                    shutil.move(whole, partial)
        return True

    def _release(self, entry: Entry, job_id: str | None) -> None:
        """Delete the job. Only --overwrite needs a record to know that a photo is done."""
        if job_id:
            self._client.delete(job_id)
            record = self._journal.read(entry)
            if record.saved and self._overwrite:
                self._journal.write(entry, record.model_copy(update={"job": None}))
            else:
                self._journal.forget(entry)
            self._storage.let_go(entry, freed=True)


def _ends_the_batch(error: Exception) -> bool:
    if isinstance(error, ProblemError):
        problem = error.problem
        is_shared = problem.code in _SHARED_PROBLEMS or problem.detail.startswith("The mask")
        return is_shared or problem.status in (401, 403)
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
