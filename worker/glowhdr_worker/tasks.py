"""Celery's side of a worker: the one task, and what happens when its process starts or dies."""

import os
import signal
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Any

import structlog
from celery import Task, current_app, shared_task, signals
from celery.exceptions import TimeLimitExceeded
from celery.worker.request import Request

from glowhdr_jobs.backend import Backend
from glowhdr_jobs.broker import TASK
from glowhdr_jobs.errors import TimeLimitError, UnavailableError
from glowhdr_jobs.leases import under_lease
from glowhdr_jobs.logs import configure_logs
from glowhdr_jobs.settings import NICENESS, ServiceSettings
from glowhdr_jobs.sweeper import repeat

log = structlog.get_logger()

RESTART_SECONDS = 5


@cache
def _backend() -> Backend:
    return Backend(ServiceSettings())


class WatchedRequest(Request):  # type: ignore[misc]
    """Lives in the parent, which sees a death at once. The sweeper would wait out the lease."""

    def on_failure(self, exc_info: Any, *args: object, **kwargs: object) -> None:
        backend, own = _backend(), under_lease(self.id)
        with suppress(UnavailableError):
            if issubclass(exc_info.type, TimeLimitExceeded):
                limit = backend.settings.time_limit(self.app.conf.glowhdr_lane)
                changed = backend.leases.fail(own, TimeLimitError.after(limit))
            else:
                changed = backend.leases.recover(own)
            backend.broker.announce(changed)
        super().on_failure(exc_info, *args, **kwargs)


@shared_task(name=TASK, bind=True, Request=WatchedRequest)  # type: ignore[untyped-decorator]
def run_next_job(task: Task) -> None:
    from glowhdr_worker.runner import run_next

    conf = task.app.conf
    if not run_next(_backend(), conf.glowhdr_lane, conf.glowhdr_worker, lease=task.request.id):
        os._exit(1)


def start_process(**_: object) -> None:
    """Get ready for jobs, and only then appear on the roster."""
    # A service manager may signal every process at once. When to stop is the supervisor's choice.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    backend = _backend()
    configure_logs(backend.settings)
    lane, worker = current_app.conf.glowhdr_lane, current_app.conf.glowhdr_worker
    os.nice(NICENESS[lane])  # before any thread starts, since each has its own
    if lane == "quick":  # a slow process takes no memory for weights until it is used
        try:
            from glowhdr.methods import warm_up

            log.info("weights loaded", device=warm_up(backend.settings))
            import glowhdr_worker.runner  # noqa: F401
        except Exception as error:
            log.exception("worker can't start")
            with suppress(UnavailableError):
                backend.roster.report(worker, lane, error=str(error) or repr(error))
            time.sleep(RESTART_SECONDS)
            os._exit(1)
    roster = backend.roster
    repeat(lambda: roster.report(worker, lane), roster.report_seconds, threading.Event())


def keep_own_logs(**_: object) -> None:
    """That this signal has a receiver stops Celery from setting up logging its way."""


signals.worker_process_init.connect(start_process)
signals.setup_logging.connect(keep_own_logs)
