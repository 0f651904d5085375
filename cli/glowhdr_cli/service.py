"""What `serve`, `gateway`, `worker` and `keys` share: flags, settings and signals."""

import os
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from glowhdr_jobs.backend import Backend
    from glowhdr_jobs.settings import ServiceSettings

host_flag = click.option(
    "--host", help="The address to listen on. Any but loopback demands API keys. [127.0.0.1]"
)
port_flag = click.option(
    "--port", type=click.IntRange(0, 65535), help="0 takes any free port. [8000]"
)
data_dir_flag = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where jobs and results are kept. [the user's data folder]",
)


def load_settings(**flags: object) -> "ServiceSettings":
    """A flag becomes its `GLOWHDR_*` variable, so that child processes see it too."""
    from glowhdr_jobs.logs import configure_logs
    from glowhdr_jobs.settings import ServiceSettings

    for name, value in flags.items():
        if value is not None:
            os.environ[f"GLOWHDR_{name.upper()}"] = str(value)
    settings = ServiceSettings()
    configure_logs(settings)
    os.umask(0o077)  # photos are private
    return settings


def open_backend(settings: "ServiceSettings") -> "Backend":
    from glowhdr_jobs.backend import Backend

    backend = Backend(settings)
    backend.prepare()
    return backend


def stop_requests() -> threading.Event:
    """Set by Ctrl-C, SIGTERM or a closed terminal. A second Ctrl-C interrupts as usual."""
    stop = threading.Event()

    def request_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # The interrupted thread may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, request_stop)
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:  # not under nohup
        signal.signal(signal.SIGHUP, request_stop)
    return stop


def announce(backend: "Backend", url: str) -> None:
    click.echo(f"GlowHDR is ready at {url}")
    if backend.settings.keys_required and all(key.revoked_at for key in backend.keys.all()):
        click.echo(
            "It demands an API key, and none exists. Make one with 'glowhdr keys create NAME', "
            "given the same data folder or database.",
            err=True,
        )
