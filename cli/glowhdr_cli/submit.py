"""`glowhdr submit`: photos to HDR files, by way of a server."""

import threading
from collections import deque
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue

import click

from glowhdr.options import ExportOptions, Options
from glowhdr_cli.batch import Entry
from glowhdr_cli.client import IDS_A_POLL, Client, ProblemError
from glowhdr_cli.courier import Courier, Request
from glowhdr_cli.flags import fields_of
from glowhdr_cli.polling import Poller
from glowhdr_cli.report import Outcome, Report, batch_flags, planned


@click.command()
@click.option("--server", required=True, envvar="GLOWHDR_SERVER", help="The server's address.")
@batch_flags
@click.option(
    "--parallel",
    type=click.IntRange(1),
    default=4,
    show_default=True,
    help="Uploads at once, and downloads at once.",
)
@click.option(
    "--ahead",
    type=click.IntRange(1, IDS_A_POLL),
    default=32,
    show_default=True,
    help="The most photos on the server at once. Raise it for a server with many workers.",
)
@click.option(
    "--patience",
    type=click.FloatRange(0),
    default=300,
    show_default=True,
    help="Seconds to wait for a server that has gone away.",
)
def command(
    server: str,
    photos: tuple[Path, ...],
    out: Path,
    format_name: str,
    mask: Path | None,
    overwrite: bool,
    parallel: int,
    ahead: int,
    patience: float,
    **flags: object,
) -> None:
    """Have a server rebuild the clipped highlights of PHOTOS, which are files or folders.

    The API key is taken from GLOWHDR_API_KEY. After an interruption, the same command goes on
    where it was.

    Results are linear light with Rec.709 primaries, and 1.0 is the photo's white. What is above it
    is invented, not measured. The exit status is 1 if any photo failed.
    """
    options = Options.parse(fields_of(Options, flags))
    export = ExportOptions.parse(fields_of(ExportOptions, flags))
    request = Request(options, export, format_name, mask.read_bytes() if mask else None)
    batch = planned(photos, out, format_name, options)
    report = Report(batch, "Converting")
    say_once = cache(lambda cause: report.say(f"{cause} Waiting."))

    with Client(server, patience=patience, on_wait=say_once) as client:

        def look_for_workers() -> None:
            if not client.workers(options.method):
                say_once(f"The server has no worker for the method {options.method}.")

        try:
            look_for_workers()
        except ProblemError as error:
            if error.problem.status != 401:
                raise
            raise click.ClickException(
                "The server needs a valid API key. Put yours in GLOWHDR_API_KEY."
            ) from error
        out.mkdir(parents=True, exist_ok=True)
        poller = Poller(client, report.advance, look_for_workers)
        courier = Courier(client, poller, request, out, overwrite, parallel)
        try:
            with report:
                _carry_all(courier, courier.begin(batch.entries), ahead, report)
        except BaseException:
            report.say("The batch is unfinished. The same command goes on from here.")
            raise
        courier.end(batch.entries)
    report.finish(out, format_name)


def _carry_all(courier: Courier, entries: list[Entry], threads: int, report: Report) -> None:
    """On daemon threads, so that Ctrl-C waits for no transfer. Stopping at any moment is safe."""
    waiting = deque(entries)
    done = SimpleQueue[tuple[Entry, Outcome | Exception] | Exception]()

    def work() -> None:
        while True:
            try:
                entry = waiting.popleft()
            except IndexError:
                return
            try:
                done.put((entry, courier.carry(entry)))
            except Exception as error:
                waiting.clear()
                done.put(error)

    for _ in entries[:threads]:
        threading.Thread(target=work, daemon=True).start()
    left = len(entries)
    while left:
        with suppress(Empty):  # on Windows, only a wait with a timeout notices Ctrl-C
            if isinstance(news := done.get(timeout=0.5), Exception):
                raise news
            report.record(*news)
            left -= 1
