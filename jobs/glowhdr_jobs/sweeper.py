"""Mends what a crash left, and removes what has expired. Every gateway runs one."""

import threading
import time
from collections.abc import Callable

import structlog

from glowhdr_jobs.backend import Backend
from glowhdr_jobs.errors import UnavailableError
from glowhdr_jobs.logs import cause_of
from glowhdr_jobs.settings import LANES

log = structlog.get_logger()

BATCH = 200


class Sweeper:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._leases_count_from = 0.0

    def recover_jobs(self) -> None:
        backend = self._backend
        try:
            if time.monotonic() >= self._leases_count_from:
                backend.broker.announce(backend.leases.recover_lapsed())
            waiting = {lane: backend.leases.waiting(lane) for lane in LANES}
        except UnavailableError:
            # Workers couldn't renew either. Give them time to, before their jobs are taken away.
            self._leases_count_from = time.monotonic() + backend.settings.lease_seconds / 3
            raise
        for lane, count in waiting.items():
            if count:
                for _ in range(count - backend.broker.calls_waiting(lane)):
                    backend.broker.call_worker(lane)

    def remove_expired(self) -> None:
        table = self._backend.table
        kinds = ((table.past_expiry, table.expire), (table.due_leftovers, table.forget_leftovers))
        for find_due, remove_rows in kinds:
            while job_ids := find_due(BATCH):
                # Files first: on a full disk, the table can't be written until they are gone.
                for job_id in job_ids:
                    self._backend.store.remove(job_id)
                remove_rows(job_ids)


def repeat(chore: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Do a chore now and then every so often, in a thread of its own, whatever it raises."""

    def loop() -> None:
        failing = False
        while not stop.is_set():
            try:
                chore()
                failing = False
            except UnavailableError as error:
                if not failing:
                    log.warning("chore put off", detail=str(error), cause=cause_of(error))
                failing = True
            except Exception:
                log.exception("chore failed")
            stop.wait(seconds)

    threading.Thread(target=loop, daemon=True).start()
