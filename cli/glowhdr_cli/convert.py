"""`glowhdr convert`: photos to HDR files, with no server."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import Any, Literal, get_args

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from glowhdr.errors import InputError
from glowhdr.options import ExportOptions, FormatName, Options
from glowhdr.settings import LibrarySettings
from glowhdr_cli.batch import Entry, plan_batch
from glowhdr_cli.flags import fields_of, model_flags

Outcome = Literal["converted", "unchanged", "skipped", "failed"]

# While one photo is in the network, the next is read and the last is written.
_PHOTOS_AT_ONCE = 3
_NOTES: dict[Outcome, str] = {
    "unchanged": "Nothing is clipped, so there was nothing to rebuild. It is saved unchanged.",
    "skipped": "Its result is there already, and is kept. --overwrite replaces it.",
}
_ExistingFile = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice([*get_args(FormatName), "preview"]),
    default="exr",
    show_default=True,
    help="jpg has a gain map; preview is an ordinary JPEG with the highlights in range.",
)
@model_flags(Options, candidates=1)
@model_flags(ExportOptions)
@click.option(
    "--mask", type=_ExistingFile, help="A picture that is white where nothing may change."
)
@click.option("--overwrite", is_flag=True, help="Replace earlier results; never an input.")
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
    options = Options.parse(fields_of(Options, flags))
    export = ExportOptions.parse(fields_of(ExportOptions, flags))
    suffix = "preview.jpg" if format_name == "preview" else format_name
    batch = plan_batch(photos, out, suffix, options.candidates)
    if not batch.entries:
        raise click.ClickException("There are no photos there.")
    converter = Converter(options, mask, overwrite, format=format_name, **export.model_dump())

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    tally = _run(batch.entries, converter, console)
    counts = [f"{count} {outcome}" for outcome, count in sorted(tally.items())]
    if batch.passed_over:
        counts.append(f"{len(batch.passed_over)} other files passed over")
    console.print(f"{', '.join(counts)}. Results are in {out}.")
    if tally["converted"] and format_name != "preview":
        console.print("1.0 is the photo's white: lower the exposure to see the rebuilt highlights.")
    if tally["failed"]:
        raise SystemExit(1)


class Converter:
    def __init__(self, options: Options, mask: Path | None, overwrite: bool, **saving: Any) -> None:
        from glowhdr.methods import resolve_prior
        from glowhdr.photo.mask import read_mask

        self._options, self._settings, self._overwrite = options, LibrarySettings(), overwrite
        self._saving = saving | {"keep": mask and read_mask(mask), "overwrite": overwrite}
        self._network = Lock()
        resolve_prior(options, self._settings)  # A wrong prior is one error, not one a photo.

    def convert(self, entry: Entry, progress: Callable[[float], None]) -> Outcome:
        from glowhdr.methods import run_method
        from glowhdr.photo.read import read_photo
        from glowhdr.result import Candidate

        due = {k: p for k, p in enumerate(entry.results) if self._overwrite or not p.exists()}
        if not due:
            return "skipped"
        photo = read_photo(entry.photo, self._settings)
        outcome: Outcome = "converted" if photo.clipped_share else "unchanged"
        with self._network:
            gain_maps = run_method(photo, self._options, self._settings, progress)
        for k, path in due.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            Candidate(photo, gain_maps[k]).save(path, **self._saving)
        return outcome


def _run(entries: list[Entry], converter: Converter, console: Console) -> Counter[Outcome]:
    tally, stopping = Counter[Outcome](), Event()
    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
    task = bar.add_task("Converting", total=len(entries))

    def show(number: int, share: float) -> None:
        if stopping.is_set():
            raise click.Abort
        bar.update(task, completed=max(tally.total(), min(number, tally.total()) + 0.9 * share))

    with bar, ThreadPoolExecutor(_PHOTOS_AT_ONCE) as pool:
        work = {
            pool.submit(converter.convert, entry, partial(show, number)): entry
            for number, entry in enumerate(entries)
        }
        try:
            for done in as_completed(work):
                try:
                    outcome = done.result()
                    note = _NOTES.get(outcome)
                except (InputError, OSError, MemoryError) as error:
                    outcome, note = "failed", str(error) or "There is not enough memory."
                if note:
                    console.print(f"{_printable(work[done].photo)}: {note}")
                tally[outcome] += 1
                bar.update(task, completed=tally.total())
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    return tally


def _printable(path: Path) -> str:
    """A file's name may hold a terminal's control codes."""
    return "".join(c if c.isprintable() else "?" for c in str(path))
