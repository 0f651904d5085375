"""Runs the app in a thread, which leaves signals and other children to the command."""

import gc
import socket
import sys
import threading
from typing import Self

import uvicorn

from glowhdr.errors import SetupError
from glowhdr_api.app import create_app
from glowhdr_api.context import Services
from glowhdr_jobs.backend import Backend


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, services: Services) -> None:
        super().__init__(config)
        self._services = services

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.watcher.close()  # long polls and event streams end now
        await super().shutdown(sockets)


class Gateway:
    """At the exit, requests under way get `patience` seconds to finish."""

    def __init__(self, backend: Backend, listener: socket.socket, patience: float) -> None:
        self._services = Services(backend)
        config = uvicorn.Config(
            create_app(self._services),
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than a proxy's usual 60 s, so that it never reuses a connection as it closes.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=round(patience),
        )
        self._server = _Server(config, self._services)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)

    def __enter__(self) -> Self:
        # A full collection would walk every imported module, and pause all requests meanwhile.
        gc.freeze()
        # A query's thread needs the interpreter's lock after each read; the default wait is 5 ms.
        sys.setswitchinterval(0.0005)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()

    def is_ready(self) -> bool:
        """Whether it answers, with its render processes warm. Raises if it has died."""
        if not self._thread.is_alive():
            raise SetupError("The gateway stopped. The log above says why.")
        return self._server.started and self._services.started
