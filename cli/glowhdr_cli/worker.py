"""`glowhdr worker`."""

from pathlib import Path

import click

from glowhdr_cli import service


@click.command()
@click.option("--quick", type=click.IntRange(0), help="Processes for quick jobs. [1]")
@click.option("--slow", type=click.IntRange(0), help="Processes for inversions. [1]")
@service.data_dir_flag
def command(quick: int | None, slow: int | None, data_dir: Path | None) -> None:
    """Run a deployment's worker, on the device that GLOWHDR_DEVICE names.

    GLOWHDR_BROKER_URL, GLOWHDR_DATABASE_URL and GLOWHDR_STORE_URL say where the other parts are.
    """
    from glowhdr_jobs.broker import broker_url
    from glowhdr_worker.supervisor import Supervisor

    settings = service.load_settings(quick_processes=quick, slow_processes=slow, data_dir=data_dir)
    broker_url(settings)
    if not (settings.quick_processes or settings.slow_processes):
        raise click.UsageError("--quick and --slow can't both be 0.")
    backend = service.open_backend(settings)
    stop = service.stop_requests()
    workers = Supervisor(backend)
    try:
        while not workers.is_ready():
            if stop.wait(0.05):
                return
        click.echo("The GlowHDR worker is ready.")
        while not stop.wait(1):
            workers.revive()
    finally:
        workers.stop(settings.shutdown_seconds)
