"""What goes through Redis: calls for workers, and news of jobs for gateways.

A call names no job. The worker that gets it claims whichever job's turn it is, so a call that is
lost only delays a job until the sweeper repeats it, and a call too many does nothing.
"""

import ssl
import time
from collections.abc import Callable, Iterable
from functools import cached_property

import structlog
from celery import Celery
from kombu.exceptions import KombuError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from glowhdr.errors import SetupError
from glowhdr_jobs.errors import UnavailableError
from glowhdr_jobs.settings import Lane, ServiceSettings

log = structlog.get_logger()

TASK = "glowhdr.run_next"
# A message is job ids, with spaces between.
STATUS_CHANNEL = "glowhdr.status"
PROGRESS_CHANNEL = "glowhdr.progress"
TIMEOUT_SECONDS = 2


def queue_name(lane: Lane) -> str:
    return f"glowhdr.{lane}"


def broker_url(settings: ServiceSettings) -> str:
    url = settings.broker_url.get_secret_value() if settings.broker_url else ""
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise SetupError(
            "Set GLOWHDR_BROKER_URL to a Redis server, such as redis://localhost:6379/0. "
            "'glowhdr serve' needs none."
        )
    return url


def celery_app(settings: ServiceSettings) -> Celery:
    url = broker_url(settings)
    app = Celery("glowhdr", set_as_current=False)
    app.conf.update(
        # Unlike broker_url, these two ignore a CELERY_BROKER_URL meant for another program.
        broker_read_url=url.replace("unix://", "redis+socket://", 1),
        broker_write_url=url.replace("unix://", "redis+socket://", 1),
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.startswith("rediss") else None,
        broker_transport_options={"socket_connect_timeout": TIMEOUT_SECONDS},
        task_ignore_result=True,
    )
    return app


class Broker:
    """Sending never raises: the job table has all that a lost message said."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._quiet_until = 0.0

    @cached_property
    def _celery(self) -> Celery:
        app = celery_app(self._settings)
        app.conf.broker_transport_options |= {"max_retries": 0, "socket_timeout": TIMEOUT_SECONDS}
        return app

    @cached_property
    def _redis(self) -> Redis:
        return Redis.from_url(
            broker_url(self._settings),
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 1),
        )

    def calls_waiting(self, lane: Lane) -> int:
        try:
            return int(self._redis.llen(queue_name(lane)))
        except RedisError as error:
            raise UnavailableError("The broker can't be reached.") from error

    def check(self) -> None:
        self.calls_waiting("quick")

    def call_worker(self, lane: Lane) -> None:
        self._send(lambda: self._celery.send_task(TASK, queue=queue_name(lane), retry=False))

    def announce(self, job_ids: Iterable[str], channel: str = STATUS_CHANNEL) -> None:
        if message := " ".join(job_ids):
            self._send(lambda: self._redis.publish(channel, message))

    def _send(self, send: Callable[[], object]) -> None:
        if time.monotonic() < self._quiet_until:
            return
        try:
            send()
        except (RedisError, KombuError, OSError) as error:
            # So that not every request waits for a timeout of its own.
            self._quiet_until = time.monotonic() + TIMEOUT_SECONDS
            log.warning("broker unreachable", cause=str(error))
