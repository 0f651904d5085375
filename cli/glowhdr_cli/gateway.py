"""`glowhdr gateway`."""

from pathlib import Path

import click

from glowhdr_cli import service


@click.command()
@service.host_flag
@service.port_flag
@service.data_dir_flag
def command(host: str | None, port: int | None, data_dir: Path | None) -> None:
    """Run a deployment's HTTP gateway.

    GLOWHDR_BROKER_URL, GLOWHDR_DATABASE_URL and GLOWHDR_STORE_URL say where the other parts are.
    """
    from glowhdr_api.listening import address_of, listen
    from glowhdr_api.server import Gateway
    from glowhdr_jobs.backend import make_private
    from glowhdr_jobs.broker import broker_url

    settings = service.load_settings(host=host, port=port, data_dir=data_dir)
    broker_url(settings)
    make_private(settings.data_dir)
    with listen(settings) as listener:
        url = address_of(listener)
        backend = service.open_backend(settings)
        stop = service.stop_requests()
        with Gateway(backend, listener, patience=settings.shutdown_seconds) as gateway:
            while not gateway.is_ready():
                if stop.wait(0.05):
                    return
            service.announce(backend, url)
            while not stop.wait(1) and gateway.is_ready():
                pass
