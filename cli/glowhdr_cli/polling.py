"""One poll for all the jobs that a batch is waiting for."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from glowhdr_cli.client import Client, Job

# A job that joins is in the next poll, so this is also how late its end may be seen.
_POLL_SECONDS = 1
_STALL_SECONDS = 5


class Poller:
    def __init__(
        self,
        client: Client,
        on_progress: Callable[[float], None],
        on_stall: Callable[[], None],
    ) -> None:
        """`on_stall` is called now and then while none of the jobs is running."""
        self._client, self._on_progress, self._on_stall = client, on_progress, on_stall
        self._waiting: dict[str, Future[Job | None]] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._run, daemon=True).start()

    def ended(self, job_id: str) -> Job | None:
        """Wait for the job's end. None means that it is gone: deleted, or expired."""
        with self._changed:
            future = self._waiting.setdefault(job_id, Future())
            self._changed.notify()
        return future.result()

    def _run(self) -> None:
        moved_at = time.monotonic()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                ids = list(self._waiting)
            try:
                jobs = self._client.poll(ids, wait=_POLL_SECONDS)
                if any(job.status != "queued" for job in jobs.values()):
                    moved_at = time.monotonic()
                elif time.monotonic() - moved_at > _STALL_SECONDS:
                    moved_at = time.monotonic()
                    self._on_stall()
            except Exception as error:
                for job_id in ids:
                    self._take(job_id).set_exception(error)
                continue
            self._on_progress(sum(job.progress for job in jobs.values() if not job.ended))
            for job_id in ids:
                if (job := jobs.get(job_id)) is None or job.ended:
                    self._take(job_id).set_result(job)

    def _take(self, job_id: str) -> Future[Job | None]:
        with self._changed:
            return self._waiting.pop(job_id)
