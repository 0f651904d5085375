"""One lane's Celery worker. The supervisor runs `python -m glowhdr_worker LANE WORKER`."""

import sys
import warnings
from typing import cast

from celery.exceptions import SecurityWarning

from glowhdr_jobs.broker import celery_app, queue_name
from glowhdr_jobs.logs import configure_logs
from glowhdr_jobs.settings import Lane, ServiceSettings

# A job stops itself at its time limit. Celery kills one that hasn't, this much later at most.
KILL_MARGIN_SECONDS = 10


def main(lane: Lane, worker: str) -> None:
    settings = ServiceSettings()
    configure_logs(settings)
    # Its advice to root names a flag that this command doesn't have.
    warnings.simplefilter("ignore", SecurityWarning)
    time_limit = settings.time_limit(lane)
    app = celery_app(settings)
    app.conf.update(
        glowhdr_lane=lane,
        glowhdr_worker=worker,
        imports=["glowhdr_worker.tasks"],
        task_time_limit=time_limit + min(time_limit, KILL_MARGIN_SECONDS),
        worker_pool_start_method="spawn",  # CUDA can't be forked
        worker_proc_alive_timeout=600,  # the default of 4 s would kill it while weights load
        worker_lost_wait=0.5,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
    )
    app.set_current()
    app.Worker(
        hostname=f"{lane}@{worker}",
        queues=[queue_name(lane)],
        pool_cls="prefork",
        concurrency=settings.processes(lane),
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    ).start()


if __name__ == "__main__":
    main(cast(Lane, sys.argv[1]), sys.argv[2])
