"""`glowhdr serve`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path

import click

from glowhdr_cli import service

# Ctrl-C should feel prompt, and a job that is handed back runs again at the next start.
STOP_SECONDS = 1


@click.command()
@service.host_flag
@service.port_flag
@service.data_dir_flag
def command(host: str | None, port: int | None, data_dir: Path | None) -> None:
    """Run page, API, broker and worker in one. Jobs and results outlive a restart."""
    if sys.platform == "win32":
        raise click.ClickException("On Windows, run the service in WSL 2 or Docker.")
    from sqlalchemy import true

    from glowhdr_api.listening import address_of, listen
    from glowhdr_cli.embedded import EmbeddedBroker, sole_use
    from glowhdr_jobs.backend import make_private
    from glowhdr_worker.supervisor import Supervisor

    settings = service.load_settings(host=host, port=port, data_dir=data_dir)
    with ExitStack() as stack:
        make_private(settings.data_dir)
        stack.enter_context(sole_use(settings.data_dir))
        listener = stack.enter_context(listen(settings))
        url = address_of(listener)
        broker = None
        if settings.broker_url is None:
            broker = stack.enter_context(closing(EmbeddedBroker()))
            settings = service.load_settings(broker_url=broker.url)
        backend = service.open_backend(settings)
        if settings.database_url is None and broker:
            backend.leases.recover(true())  # no other worker can be running them

        stop = service.stop_requests()
        workers = Supervisor(backend)
        stack.callback(workers.stop, min(STOP_SECONDS, settings.shutdown_seconds))
        # Imported only now, while the worker loads its weights.
        from glowhdr_api.server import Gateway

        gateway = stack.enter_context(Gateway(backend, listener, patience=STOP_SECONDS))
        while not (gateway.is_ready() and workers.is_ready()):
            if stop.wait(0.05):
                return
        service.announce(backend, url)
        while not stop.wait(1) and gateway.is_ready():
            workers.revive()
            if broker:
                broker.revive()
