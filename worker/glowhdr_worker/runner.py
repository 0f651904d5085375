"""Runs one job at a time in this process: upload in, gain maps out."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import structlog

from glowhdr.errors import GlowHDRError, OptionError
from glowhdr.methods import run_method
from glowhdr.options import Options
from glowhdr.photo.read import read_photo
from glowhdr_jobs.backend import Backend
from glowhdr_jobs.broker import PROGRESS_CHANNEL
from glowhdr_jobs.errors import (
    DiskFullError,
    InternalError,
    OutOfMemoryError,
    TimeLimitError,
    UnavailableError,
    is_out_of_memory,
)
from glowhdr_jobs.job import Job
from glowhdr_jobs.leases import Outcome, under_lease
from glowhdr_jobs.logs import cause_of
from glowhdr_jobs.settings import Lane

log = structlog.get_logger()
T = TypeVar("T")

# How often a running job's progress is written, and so how soon a cancel is noticed.
RENEW_SECONDS = 0.25


class Withdrawn(Exception):
    """The job was canceled, deleted or given to another worker."""


def run_next(backend: Backend, lane: Lane, worker: str, lease: str) -> bool:
    """Run the job whose turn it is, if any. False means that this process is no longer fit."""
    try:
        job = backend.leases.claim(lane, worker, lease)
    except UnavailableError as error:
        log.warning("no job claimed", detail=str(error), cause=cause_of(error))
        return True
    if job is None:
        return True
    with structlog.contextvars.bound_contextvars(job_id=job.id):
        log.info("job started", method=job.options["method"], attempt=job.attempts)
        backend.broker.announce([job.id])
        try:
            return _Attempt(backend, job, lease).run()
        finally:
            backend.broker.announce([job.id])


class _Attempt:
    def __init__(self, backend: Backend, job: Job, lease: str) -> None:
        self._backend, self._job, self._own = backend, job, under_lease(lease)
        self._time_limit = backend.settings.time_limit(job.lane)
        self._started = time.monotonic()
        self._progress = 0.0
        self._withdrawn = False
        self._written: list[str] = []

    def run(self) -> bool:
        with self._lease_held():
            try:
                outcome = self._reconstruct()
            except Exception as error:
                self._discard_files()
                return self._settle(error)
            if _insist(lambda: self._backend.leases.succeed(self._job, outcome)):
                log.info("job succeeded", seconds=round(time.monotonic() - self._started, 3))
            else:
                self._discard_files()
        return True

    def _reconstruct(self) -> Outcome:
        job, settings, store = self._job, self._backend.settings, self._backend.store
        try:
            options = Options.parse(job.options)
        except OptionError as error:
            # The gateway accepted them, so an upgrade is under way.
            raise UnavailableError("The job needs a worker of a later release.") from error
        photo = read_photo(store.read(job.upload_key), settings)
        read_at = time.monotonic()
        self._report(0)
        gain_maps = run_method(photo, options, settings, self._report)
        method_seconds = time.monotonic() - read_at
        files = [gain_map.to_bytes() for gain_map in gain_maps]
        for index, data in enumerate(files):
            self._written.append(job.gain_map_key(index))
            store.write(self._written[-1], data)
        return Outcome(
            clipped_share=float(photo.clipped_share),
            peak_stops=[float(gain_map.peak_stops) for gain_map in gain_maps],
            weights=gain_maps[0].provenance.weights or None,
            read_seconds=read_at - self._started,
            method_seconds=method_seconds,
            gain_map_bytes=sum(map(len, files)),
        )

    def _report(self, progress: float) -> None:
        if self._withdrawn:
            raise Withdrawn
        if time.monotonic() - self._started > self._time_limit:
            raise TimeLimitError.after(self._time_limit)
        self._progress = float(progress)

    def _settle(self, error: Exception) -> bool:
        """Record why the attempt ended. Returns whether this process is still fit."""
        leases, own = self._backend.leases, self._own
        delay = self._backend.settings.sweep_seconds * self._job.attempts
        if isinstance(error, Withdrawn):
            log.info("job stopped")
        elif isinstance(error, DiskFullError):
            _insist(lambda: leases.retry(own, error, delay))
        elif isinstance(error, UnavailableError):
            log.warning("job put off", detail=str(error), cause=cause_of(error))
            _insist(lambda: leases.hand_back(own, delay))
        elif isinstance(error, GlowHDRError):
            _insist(lambda: leases.fail(own, error))
        else:
            log.error("job crashed", exc_info=error)
            _insist(lambda: leases.retry(own, _explain(error), delay))
            # Only a new process gets all its memory back, and a CUDA error sticks to the old one.
            return isinstance(error, FileNotFoundError)
        return True

    def _discard_files(self) -> None:
        with suppress(UnavailableError):
            for key in self._written:
                self._backend.store.remove(key)

    @contextmanager
    def _lease_held(self) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            announced = 0.0
            while not done.wait(RENEW_SECONDS) and not self._withdrawn:
                progress = self._progress
                with suppress(UnavailableError):
                    self._withdrawn = not self._backend.leases.renew(self._job, progress)
                if progress != announced:
                    self._backend.broker.announce([self._job.id], PROGRESS_CHANNEL)
                    announced = progress

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def _explain(error: Exception) -> GlowHDRError:
    if is_out_of_memory(error):
        return OutOfMemoryError(
            "The worker ran out of memory. Ask for fewer candidates, or send a smaller photo."
        )
    if isinstance(error, FileNotFoundError):
        return InternalError("A file that the job needs is missing. Send the photo again.")
    return InternalError(f"The method failed ({type(error).__name__}). The worker's log has more.")


def _insist(write: Callable[[], T]) -> T:
    """Wait for the database to come back. Celery's time limit bounds the wait."""
    while True:
        try:
            return write()
        except UnavailableError:
            time.sleep(RENEW_SECONDS)
