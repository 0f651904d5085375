"""`glowhdr convert`: photos to HDR files, with no server."""

import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import Any

import click

from glowhdr.errors import InputError
from glowhdr.options import ExportOptions, Options
from glowhdr.settings import LibrarySettings
from glowhdr_cli.batch import Entry
from glowhdr_cli.flags import fields_of
from glowhdr_cli.report import Outcome, Report, batch_flags, planned

# While one photo is in the network, the next is read and the last is written.
_PHOTOS_AT_ONCE = 3


@click.command()
@batch_flags
def command(
    photos: tuple[Path, ...],
    out: Path,
    format_name: str,
    mask: Path | None,
    overwrite: bool,
    **flags: object,
) -> None:
    """Rebuild the clipped highlights of PHOTOS, which are files or folders.

    Results are linear light with Rec.709 primaries, and 1.0 is the photo's white. What is above it
    is invented, not measured. The exit status is 1 if any photo failed.
    """
    gc.set_threshold(100_000)  # or the collector walks torch's objects again and again at import
    options = Options.parse(fields_of(Options, flags))
    export = ExportOptions.parse(fields_of(ExportOptions, flags))
    batch = planned(photos, out, format_name, options)
    converter = Converter(options, mask, overwrite, format=format_name, **export.model_dump())
    with Report(batch, "Converting") as report:
        _run(batch.entries, converter, report)
    report.finish(out, format_name)


class Converter:
    def __init__(self, options: Options, mask: Path | None, overwrite: bool, **saving: Any) -> None:
        from glowhdr.methods import settle
        from glowhdr.photo.mask import read_mask

        self._options, self._settings, self._overwrite = options, LibrarySettings(), overwrite
        self._saving = saving
        saving.update(keep=mask and read_mask(mask), overwrite=overwrite)
        self._network = Lock()
        settle(options, self._settings)  # A wrong prior is one error, not one a photo.

    def convert(self, entry: Entry, progress: Callable[[float], None]) -> Outcome:
        from glowhdr.methods import METHODS, run_method
        from glowhdr.photo.read import read_photo
        from glowhdr.result import Candidate

        due = {k: p for k, p in enumerate(entry.results) if self._overwrite or not p.exists()}
        if not due:
            return "skipped"
        photo = read_photo(entry.photo, self._settings)
        changes = photo.clipped_share or METHODS[self._options.method].is_classic
        outcome: Outcome = "converted" if changes else "unchanged"
        with self._network:
            gain_maps = run_method(photo, self._options, self._settings, progress)
        for k, path in due.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            Candidate(photo, gain_maps[k]).save(path, **self._saving)
        return outcome


def _run(entries: list[Entry], converter: Converter, report: Report) -> None:
    stopping, under_way = Event(), dict[Entry, float]()

    def show(entry: Entry, share: float) -> None:
        if stopping.is_set():
            raise click.Abort
        under_way[entry] = share
        report.advance(sum(under_way.copy().values()))

    with ThreadPoolExecutor(_PHOTOS_AT_ONCE) as pool:
        work = {pool.submit(converter.convert, e, partial(show, e)): e for e in entries}
        try:
            for done in as_completed(work):
                under_way.pop(work[done], None)
                try:
                    report.record(work[done], done.result())
                except (InputError, OSError, MemoryError) as error:
                    # Its traceback would keep the photo's pixels alive until the batch ends.
                    report.record(work[done], error.with_traceback(None))
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
