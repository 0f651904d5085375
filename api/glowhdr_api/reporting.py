"""Around every request: an exception becomes a problem, and the answer is logged and counted."""

import time

import structlog
from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glowhdr_api.problems import problem_response
from glowhdr_jobs.job import JOB_ID

log = structlog.get_logger()

_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"}
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_DEFAULT_HEADERS = ((b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store"))


class Reporting:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter(
            "glowhdr_requests", "Answers.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "glowhdr_request_seconds",
            "Time until an answer begins, waits that were asked for included.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, answered = time.perf_counter(), False

        async def send_reported(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                if scope["path"].startswith("/v1/"):
                    headers = list(message.get("headers", ()))
                    given = {name for name, _ in headers}
                    missing = [pair for pair in _DEFAULT_HEADERS if pair[0] not in given]
                    message["headers"] = headers + missing
                self._report(scope, message["status"], time.perf_counter() - started)
            await send(message)

        job_id = JOB_ID.match(scope["path"].removeprefix("/v1/jobs/"))
        with structlog.contextvars.bound_contextvars(**{"job_id": job_id[0]} if job_id else {}):
            try:
                await self._app(scope, receive, send_reported)
            except Exception as error:
                if answered:
                    raise
                await problem_response(error)(scope, receive, send_reported)
        return None

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, never the address: that is the caller's text, and may hold secrets.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)
        write = log.debug if method in ("GET", "HEAD") and status < 400 else log.info
        owner = scope.get("state", {}).get("owner")
        ms = round(seconds * 1000, 1)
        write("request", method=method, route=route, status=status, ms=ms, key_id=owner)
