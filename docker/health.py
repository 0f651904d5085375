"""A container's health check: `python health.py gateway` or `worker`. Status 0 is healthy."""

import os
import socket
import sys
from http.client import HTTPConnection


def gateway() -> bool:
    connection = HTTPConnection("127.0.0.1", int(os.environ["GLOWHDR_PORT"]), timeout=5)
    connection.request("GET", "/healthz")
    return connection.getresponse().status == 200


def worker() -> bool:
    """A worker has no port, but each of its processes that is fit reports to the database."""
    from sqlalchemy import select

    from glowhdr_jobs.database import Database
    from glowhdr_jobs.schema import workers
    from glowhdr_jobs.settings import LANES, ServiceSettings

    settings = ServiceSettings()
    database = Database(settings)
    fit = select(workers.c.lane).where(
        workers.c.worker.startswith(f"{socket.gethostname()}-", autoescape=True),
        workers.c.alive_until >= database.now,
        workers.c.error.is_(None),
    )
    return set(filter(settings.processes, LANES)) <= set(database.column(fit))


if __name__ == "__main__":
    sys.exit(not {"gateway": gateway, "worker": worker}[sys.argv[1]]())
