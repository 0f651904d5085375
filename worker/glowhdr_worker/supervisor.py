"""Keeps one Celery worker for each lane running, and stops them without losing a job."""

import secrets
import socket
import sys
import time
from contextlib import suppress

import structlog

from glowhdr.errors import SetupError
from glowhdr_jobs.backend import Backend
from glowhdr_jobs.errors import UnavailableError
from glowhdr_jobs.leases import run_by
from glowhdr_jobs.settings import LANES, Lane
from glowhdr_worker.children import Child

log = structlog.get_logger()


class Supervisor:
    """The workers read their settings from the environment that they inherit."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._lanes = {
            lane: self._start(lane) for lane in LANES if backend.settings.processes(lane)
        }

    def is_ready(self) -> bool:
        """Whether every lane can run a job yet. Raises if one never will."""
        with suppress(UnavailableError):
            if error := self._backend.roster.error(self._name):
                raise SetupError(f"The worker can't start: {error}")
            if self._lanes.keys() <= self._backend.roster.ready(self._name).keys():
                return True
        if not all(child.running for child in self._lanes.values()):
            raise SetupError("The worker ended as it started. The log above says why.")
        return False

    def revive(self) -> None:
        for lane, child in self._lanes.items():
            if not child.running:
                log.error("worker died", lane=lane)
                child.kill()
                with suppress(UnavailableError):
                    self._backend.leases.recover(run_by(self._name, lane))
                self._lanes[lane] = self._start(lane)

    def stop(self, patience: float) -> None:
        """Take no more jobs, give the running ones some seconds to finish, hand back the rest."""
        leases, own = self._backend.leases, run_by(self._name)
        deadline = time.monotonic() + patience
        try:
            for child in self._lanes.values():
                child.ask_to_stop()
            with suppress(UnavailableError):
                while time.monotonic() < deadline and leases.running(own):
                    time.sleep(0.05)
        finally:
            for child in self._lanes.values():
                child.kill()
            with suppress(UnavailableError):  # then the leases lapse instead
                self._backend.broker.announce(leases.hand_back(own))
                self._backend.roster.leave(self._name)

    def _start(self, lane: Lane) -> Child:
        # -P keeps files in the working folder from standing in for modules.
        return Child([sys.executable, "-P", "-m", "glowhdr_worker", lane, self._name])
