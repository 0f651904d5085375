"""The job table as callers see it: add, look up, cancel and remove."""

import hashlib
import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from glowhdr_jobs.database import Database
from glowhdr_jobs.errors import QueueFullError, StorageQuotaError, TooManyJobsError
from glowhdr_jobs.job import UNFINISHED, Job, Status, ending
from glowhdr_jobs.schema import expired_jobs, jobs, leftovers, masks
from glowhdr_jobs.settings import Lane, ServiceSettings

# Files whose job has no row after this long are from a gateway that died in between.
UPLOAD_SECONDS = 3_600
EXPIRED_MEMORY_SECONDS = 30 * 86_400

_QUEUED = jobs.c.status == "queued"
# Built once, since every poll runs it.
_BY_ID = select(jobs).where(jobs.c.id.in_(bindparam("ids", expanding=True)))


class JobTable:
    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._database = database
        self._settings = settings

    def get(self, job_id: str) -> Job | None:
        return next(iter(self.find([job_id])), None)

    def find(self, ids: Collection[str]) -> list[Job]:
        return [Job(**row) for row in self._database.rows(_BY_ID, ids=list(ids))]

    def page(
        self,
        owner: str,
        *,
        limit: int,
        statuses: Collection[Status] = (),
        before: str | None = None,
    ) -> list[Job]:
        """An owner's jobs that haven't expired, newest first."""
        query = select(jobs).where(
            jobs.c.owner == owner, func.coalesce(jobs.c.expires_at > time.time(), True)
        )
        if before:
            query = query.where(jobs.c.id < before)
        query = query.order_by(jobs.c.id.desc()).limit(limit)
        # One status at a time walks an index; several at once would scan all of the owner's jobs.
        queries = [query.where(jobs.c.status == status) for status in set(statuses)] or [query]
        found = {row["id"]: Job(**row) for one in queries for row in self._database.rows(one)}
        return [found[job_id] for job_id in sorted(found, reverse=True)[:limit]]

    def existing(self, ids: Collection[str]) -> set[str]:
        return set(self._database.column(select(jobs.c.id).where(jobs.c.id.in_(ids))))

    def unfinished_counts(self, owner: str) -> dict[Status, int]:
        mine = jobs.c.owner == owner
        with self._database.connect() as connection:
            return {s: _count(connection, mine, jobs.c.status == s) for s in UNFINISHED}

    def census(self) -> list[tuple[Status, Lane, int]]:
        groups = (jobs.c.status, jobs.c.lane)
        rows = self._database.rows(select(*groups, func.count().label("n")).group_by(*groups))
        return [(row["status"], row["lane"], row["n"]) for row in rows]

    def longest_wait(self) -> float:
        (oldest,) = self._database.column(select(func.min(jobs.c.created_at)).where(_QUEUED))
        return max(time.time() - oldest, 0) if oldest else 0

    def check_room(self, owner: str, idempotency_key: str | None) -> None:
        """A cheap first look, to refuse before an upload is read. `add` has the last word."""
        with self._database.connect() as connection:
            if not _with_idempotency_key(connection, owner, idempotency_key):
                self._check_queue(connection, owner)

    def expect(self, job_id: str) -> None:
        """Call before storing a new job's files, so that they go if the job is never added."""
        due_at = time.time() + UPLOAD_SECONDS
        self._database.change(insert(leftovers).values(job_id=job_id, due_at=due_at), durable=False)

    def add(self, job: Job, mask: bytes | None = None) -> Job:
        """Queue the job; or, if its idempotency key is taken, return the job that has it."""
        with self._database.exclusive() as connection:
            if earlier := _with_idempotency_key(connection, job.owner, job.idempotency_key):
                if not earlier.expired:
                    return earlier
                connection.execute(
                    update(jobs).where(jobs.c.id == earlier.id).values(idempotency_key=None)
                )
            job = replace(
                job,
                stored_bytes=job.upload_bytes + len(mask or b""),
                mask_sha256=mask_sha256(mask),
                turn=_next_turn(connection, job),
            )
            self._check_queue(connection, job.owner)
            self._check_quota(connection, job.owner, job.stored_bytes)
            connection.execute(insert(jobs), asdict(job))
            if mask:
                connection.execute(insert(masks).values(job_id=job.id, png=mask))
            connection.execute(delete(leftovers).where(leftovers.c.job_id == job.id))
        return job

    def cancel(self, job_id: str) -> None:
        self._database.change(
            update(jobs)
            .where(jobs.c.id == job_id, jobs.c.status.in_(UNFINISHED))
            .values(ending("canceled", self._settings.result_ttl))
        )

    def mask(self, job_id: str) -> bytes | None:
        found = self._database.column(select(masks.c.png).where(masks.c.job_id == job_id))
        return found[0] if found else None

    def set_mask(self, job: Job, png: bytes | None) -> None:
        its_mask = masks.c.job_id == job.id
        with self._database.exclusive() as connection:
            old_bytes = connection.scalar(select(func.length(masks.c.png)).where(its_mask))
            growth = len(png or b"") - (old_bytes or 0)
            if growth > 0:
                self._check_quota(connection, job.owner, growth)
            connection.execute(delete(masks).where(its_mask))
            changed = connection.execute(
                update(jobs)
                .where(jobs.c.id == job.id)
                .values(mask_sha256=mask_sha256(png), stored_bytes=jobs.c.stored_bytes + growth)
            )
            if png and changed.rowcount:
                connection.execute(insert(masks).values(job_id=job.id, png=png))

    def remove(self, job_id: str) -> None:
        # Its worker may yet write a file before it notices, so the sweeper looks once more.
        due_at = time.time() + self._settings.lease_seconds
        with self._database.exclusive() as connection:
            if connection.execute(delete(jobs).where(jobs.c.id == job_id)).rowcount:
                connection.execute(insert(leftovers).values(job_id=job_id, due_at=due_at))

    def past_expiry(self, limit: int) -> Sequence[str]:
        due = select(jobs.c.id).where(jobs.c.expires_at <= time.time())
        return self._database.column(due.limit(limit))

    def expire(self, ids: Collection[str]) -> None:
        """Remove jobs whose files are gone, and remember that they expired."""
        now = time.time()
        with self._database.exclusive() as connection:
            removal = delete(jobs).where(jobs.c.id.in_(ids)).returning(jobs.c.id, jobs.c.owner)
            for job_id, owner in connection.execute(removal).all():
                connection.execute(
                    insert(expired_jobs), {"job_id": job_id, "owner": owner, "expired_at": now}
                )
            long_ago = expired_jobs.c.expired_at < now - EXPIRED_MEMORY_SECONDS
            connection.execute(delete(expired_jobs).where(long_ago))

    def has_expired(self, job_id: str, owner: str) -> bool:
        query = select(expired_jobs.c.owner).where(expired_jobs.c.job_id == job_id)
        return owner in self._database.column(query)

    def due_leftovers(self, limit: int) -> Sequence[str]:
        due = select(leftovers.c.job_id).where(leftovers.c.due_at <= time.time())
        return self._database.column(due.limit(limit))

    def forget_leftovers(self, ids: Collection[str]) -> None:
        self._database.change(delete(leftovers).where(leftovers.c.job_id.in_(ids)))

    def _check_queue(self, connection: Connection, owner: str) -> None:
        limit = self._settings.max_queued_per_key
        if _count(connection, _QUEUED, jobs.c.owner == owner) >= limit:
            raise TooManyJobsError(f"You have {limit} jobs waiting, which is the limit.")
        if _count(connection, _QUEUED) >= (limit := self._settings.max_queued):
            raise QueueFullError(f"The server has {limit} jobs waiting, which is its limit.")

    def _check_quota(self, connection: Connection, owner: str, more: int) -> None:
        used = connection.scalar(select(func.sum(jobs.c.stored_bytes)).where(jobs.c.owner == owner))
        if (used or 0) + more > (limit := self._settings.max_stored_bytes_per_key):
            raise StorageQuotaError(
                f"Your jobs would take more than your {limit / 1e6:g} MB. "
                "Delete some, or wait until they expire."
            )


def mask_sha256(png: bytes | None) -> str | None:
    return hashlib.sha256(png).hexdigest() if png else None


def _count(connection: Connection, *conditions: ColumnElement[bool]) -> int:
    return connection.scalar(select(func.count()).select_from(jobs).where(*conditions)) or 0


def _with_idempotency_key(connection: Connection, owner: str, key: str | None) -> Job | None:
    if key is None:
        return None
    query = select(jobs).where(jobs.c.owner == owner, jobs.c.idempotency_key == key)
    row = connection.execute(query).mappings().first()
    return Job(**row) if row else None


def _next_turn(connection: Connection, job: Job) -> int:
    """The turn after the owner's last; for an owner with nothing waiting, the present one."""
    waiting = (_QUEUED, jobs.c.lane == job.lane)
    own_last = select(jobs.c.turn + 1).where(*waiting, jobs.c.owner == job.owner)
    turn = connection.scalar(own_last.order_by(jobs.c.id.desc()).limit(1))
    return turn or connection.scalar(select(func.min(jobs.c.turn)).where(*waiting)) or 0
