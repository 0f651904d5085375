"""The job table as workers see it: claim a job, hold its lease, and end it or give it back."""

import time
from dataclasses import dataclass

import structlog
from sqlalchemy import ColumnElement, and_, func, select, update

from glowhdr.errors import GlowHDRError
from glowhdr_jobs.database import Database
from glowhdr_jobs.errors import WorkerLostError
from glowhdr_jobs.job import Job, ending
from glowhdr_jobs.schema import jobs
from glowhdr_jobs.settings import Lane, ServiceSettings

log = structlog.get_logger()

Which = ColumnElement[bool]

_RUNNING = jobs.c.status == "running"
_REQUEUED = {"status": "queued", "progress": 0, "started_at": None, "lease": None, "worker": None}


@dataclass(frozen=True)
class Outcome:
    clipped_share: float
    peak_stops: list[float]
    weights: str | None
    read_seconds: float
    method_seconds: float
    gain_map_bytes: int


def under_lease(lease: str) -> Which:
    return jobs.c.lease == lease


def run_by(worker: str, lane: Lane | None = None) -> Which:
    on_worker = jobs.c.worker == worker
    return and_(on_worker, jobs.c.lane == lane) if lane else on_worker


class Leases:
    """Methods that take `which` touch only running jobs, and return the ids that changed."""

    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._database = database
        self._settings = settings
        self._until = database.now + settings.lease_seconds

    def waiting(self, lane: Lane) -> int:
        query = select(func.count()).select_from(jobs).where(self._ready(lane))
        return int(self._database.column(query)[0])

    def running(self, which: Which) -> list[str]:
        return list(self._database.column(select(jobs.c.id).where(_RUNNING, which)))

    def claim(self, lane: Lane, worker: str, lease: str) -> Job | None:
        """Take the job whose turn it is."""
        first = select(jobs.c.id).where(self._ready(lane)).order_by(jobs.c.turn, jobs.c.id).limit(1)
        first = first.with_for_update(skip_locked=True).correlate(None)
        rows = self._database.rows(
            update(jobs)
            .where(jobs.c.id == first.scalar_subquery())
            .values(
                status="running",
                worker=worker,
                lease=lease,
                lease_until=self._until,
                attempts=jobs.c.attempts + 1,
                started_at=time.time(),
            )
            .returning(jobs),
            durable=False,
        )
        return Job(**rows[0]) if rows else None

    def renew(self, job: Job, progress: float) -> bool:
        """False means stop: the job was canceled, deleted or given to another worker."""
        held = update(jobs).where(jobs.c.id == job.id, jobs.c.lease == job.lease, _RUNNING)
        renewal = held.values(lease_until=self._until, progress=progress)
        return bool(self._database.change(renewal, durable=False))

    def succeed(self, job: Job, outcome: Outcome) -> bool:
        """Safe to repeat when the answer was lost. False means that the result isn't wanted."""
        held = (jobs.c.id == job.id, jobs.c.lease == job.lease)
        changed = self._database.change(
            update(jobs)
            .where(*held, _RUNNING)
            .values(
                **ending("succeeded", self._settings.result_ttl),
                progress=1,
                clipped_share=outcome.clipped_share,
                peak_stops=outcome.peak_stops,
                weights=outcome.weights,
                read_seconds=outcome.read_seconds,
                method_seconds=outcome.method_seconds,
                stored_bytes=jobs.c.stored_bytes + outcome.gain_map_bytes,
            )
        )
        already = select(jobs.c.id).where(*held, jobs.c.status == "succeeded")
        return bool(changed or self._database.column(already))

    def fail(self, which: Which, error: GlowHDRError) -> list[str]:
        values = ending("failed", self._settings.result_ttl)
        values |= {"error_code": error.code, "error_detail": str(error)}
        return self._release(which, values, "job failed", code=error.code, detail=str(error))

    def retry(self, which: Which, error: GlowHDRError, delay: float = 0) -> list[str]:
        """Queue again; the job that has had all its attempts fails with `error`."""
        failed = self.fail(and_(which, jobs.c.attempts >= self._settings.max_attempts), error)
        values = {**_REQUEUED, "not_before": self._database.now + delay}
        return failed + self._release(which, values, "job requeued", code=error.code)

    def hand_back(self, which: Which, delay: float = 0) -> list[str]:
        """Queue again without counting the attempt: the job was not at fault."""
        values = {**_REQUEUED, "not_before": self._database.now + delay}
        return self._release(which, values | {"attempts": jobs.c.attempts - 1}, "job handed back")

    def recover(self, which: Which) -> list[str]:
        """Their worker died."""
        error = WorkerLostError(
            f"The worker died each time that it ran this job ({self._settings.max_attempts} in "
            "all). The photo may need more memory than the worker has, or crash its decoder."
        )
        return self.retry(which, error)

    def recover_lapsed(self) -> list[str]:
        lapsed = jobs.c.lease_until < self._database.now
        return self.recover(lapsed) if self.running(lapsed) else []

    def _ready(self, lane: Lane) -> Which:
        due = jobs.c.not_before <= self._database.now
        return and_(jobs.c.status == "queued", jobs.c.lane == lane, due)

    def _release(
        self, which: Which, values: dict[str, object], event: str, **facts: str
    ) -> list[str]:
        change = update(jobs).where(_RUNNING, which).values(values).returning(jobs.c.id)
        ids = list(self._database.column(change))
        for job_id in ids:
            log.warning(event, job_id=job_id, **facts)
        return ids
