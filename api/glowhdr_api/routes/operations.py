"""Health, readiness, status and metrics."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, get_args

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector
from pydantic import BaseModel, Field

from glowhdr_api.context import Context, Owner, Services
from glowhdr_api.problems import ProblemError
from glowhdr_jobs.errors import UnavailableError
from glowhdr_jobs.job import Status
from glowhdr_jobs.settings import LANES

router = APIRouter(tags=["Server"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Workers(BaseModel):
    """Processes that can run a job now."""

    quick: int
    slow: int


class ServerStatus(BaseModel):
    workers: Workers
    queued: int = Field(description="Of your jobs.")
    running: int = Field(description="Of your jobs.")


@router.get("/healthz", openapi_extra={"security": []})
async def check_health() -> Health:
    """The gateway answers."""
    return Health()


@router.get("/readyz", openapi_extra={"security": []})
def check_readiness(services: Context) -> Health:
    """A job can run: database, file store and broker answer, and a quick worker is alive."""
    backend = services.backend
    workers = backend.roster.ready()
    backend.store.check()
    backend.broker.check()
    if not workers["quick"]:
        raise ProblemError("no-worker", "No worker is running. Jobs will wait until one is.")
    return Health()


@router.get("/v1/status")
def get_status(services: Context, owner: Owner) -> ServerStatus:
    """How many workers are alive, and how many of your jobs are unfinished."""
    workers = services.backend.roster.ready()
    counts = services.backend.table.unfinished_counts(owner)
    return ServerStatus(
        workers=Workers(quick=workers["quick"], slow=workers["slow"]),
        queued=counts["queued"],
        running=counts["running"],
    )


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(services: Context) -> PlainTextResponse:
    """For Prometheus."""
    return PlainTextResponse(generate_latest(services.metrics), media_type=CONTENT_TYPE_LATEST)


class StateCollector(Collector):
    """Read at each scrape. Workers need no port: what they do is in the table."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def collect(self) -> Iterator[Gauge]:
        waiting = self._services.renderers.waiting
        yield Gauge("glowhdr_renders_waiting", "Files that wait for a render process.", waiting)
        from_table = []
        with suppress(UnavailableError):
            from_table = list(self._from_table())
        yield Gauge("glowhdr_database_up", "1 if the job table answers.", bool(from_table))
        yield from from_table

    def _from_table(self) -> Iterator[Gauge]:
        backend = self._services.backend
        counts = {(status, lane): count for status, lane, count in backend.table.census()}
        ready = backend.roster.ready()
        jobs = Gauge("glowhdr_jobs", "Jobs in the table.", labels=["status", "lane"])
        workers = Gauge("glowhdr_workers", "Processes that can run a job.", labels=["lane"])
        for lane in LANES:
            workers.add_metric([lane], ready[lane])
            for status in get_args(Status):
                jobs.add_metric([status, lane], counts.get((status, lane), 0))
        yield from (jobs, workers)
        wait = backend.table.longest_wait()
        yield Gauge("glowhdr_longest_wait_seconds", "The age of the oldest queued job.", wait)
