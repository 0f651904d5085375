"""Which worker processes are alive."""

import os
from collections import Counter

from sqlalchemy import delete, insert, select, update

from glowhdr_jobs.database import Database
from glowhdr_jobs.schema import workers
from glowhdr_jobs.settings import Lane, ServiceSettings


class Roster:
    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._database = database
        self.report_seconds = settings.lease_seconds / 6
        self._until = database.now + 3 * self.report_seconds

    def report(self, worker: str, lane: Lane, error: str | None = None) -> None:
        """This process is alive; with `error`, it can't run jobs."""
        pid = os.getpid()
        values = {"lane": lane, "error": error, "alive_until": self._until}
        own_row = update(workers).where(workers.c.worker == worker, workers.c.pid == pid)
        if not self._database.change(own_row.values(values)):
            self._database.change(insert(workers).values(worker=worker, pid=pid, **values))
            self._database.change(delete(workers).where(workers.c.alive_until < self._database.now))

    def ready(self, worker: str | None = None) -> Counter[Lane]:
        """How many processes can run jobs: one worker's, or everyone's."""
        query = select(workers.c.lane).where(
            workers.c.alive_until >= self._database.now, workers.c.error.is_(None)
        )
        if worker:
            query = query.where(workers.c.worker == worker)
        return Counter(self._database.column(query))

    def error(self, worker: str) -> str | None:
        errors = self._database.column(select(workers.c.error).where(workers.c.worker == worker))
        return next(filter(None, errors), None)

    def leave(self, worker: str) -> None:
        self._database.change(delete(workers).where(workers.c.worker == worker))
