"""What `convert` and `submit` share: their flags, and what they tell the user."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal, Self, get_args

import click
from rich.progress import MofNCompleteColumn, Progress

from glowhdr.options import ExportOptions, FormatName, Options
from glowhdr_cli.batch import Batch, Entry, plan_batch
from glowhdr_cli.flags import Command, model_flags
from glowhdr_cli.terminal import Terminal

Outcome = Literal["converted", "unchanged", "skipped", "failed"]

_NOTES: dict[Outcome, str] = {
    "unchanged": "Nothing is clipped, so there was nothing to rebuild. It is saved unchanged.",
    "skipped": "Its result is there already, and is kept. --overwrite replaces it.",
}
# A resumed batch may skip thousands.
_SKIPS_NAMED = 5

_FLAGS = (
    click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path)),
    click.option(
        "--out",
        required=True,
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for the results.",
    ),
    click.option(
        "--format",
        "format_name",
        type=click.Choice([*get_args(FormatName), "preview"]),
        default="exr",
        show_default=True,
        help="jpg has a gain map; preview is an ordinary JPEG with the highlights in range.",
    ),
    model_flags(Options, candidates=1),
    model_flags(ExportOptions),
    click.option(
        "--mask",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A picture that is white where nothing may change.",
    ),
    click.option("--overwrite", is_flag=True, help="Replace earlier results; never an input."),
)


def batch_flags(command: Command) -> Command:
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def planned(photos: tuple[Path, ...], out: Path, format_name: str, options: Options) -> Batch:
    suffix = "preview.jpg" if format_name == "preview" else format_name
    batch = plan_batch(photos, out, suffix, options.candidates)
    if not batch.entries:
        raise click.ClickException("There are no photos there.")
    return batch


class Report:
    """A progress bar inside `with`, then `finish`. Any thread may `say` and `advance`."""

    def __init__(self, batch: Batch, doing: str) -> None:
        self._batch = batch
        terminal = Terminal()
        self.say = terminal.say
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        self._bar = Progress(*columns, console=terminal)
        self._task = self._bar.add_task(doing, total=len(batch.entries))
        self._tally = Counter[Outcome]()
        self._failures = defaultdict[str, list[Path]](list)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def advance(self, under_way: float = 0) -> None:
        """`under_way` is the sum of the unfinished photos' progress."""
        self._bar.update(self._task, completed=self._tally.total() + 0.9 * under_way)

    def record(self, entry: Entry, outcome: Outcome | Exception) -> None:
        note: str | None
        if isinstance(outcome, Exception):
            outcome, note = "failed", str(outcome) or "There is not enough memory."
            self._failures[note].append(entry.photo)
        else:
            note = _NOTES.get(outcome)
        self._tally[outcome] += 1
        if note and (outcome != "skipped" or self._tally[outcome] <= _SKIPS_NAMED):
            self.say(f"{entry.photo}: {note}")
        self.advance()

    def finish(self, out: Path, format_name: str) -> None:
        """Sum up. Exits with status 1 if any photo failed."""
        if len(self._batch.entries) > 1:
            for cause, photos in self._failures.items():
                self.say(f"{len(photos)} failed: {cause}")
                for photo in sorted(photos):
                    self.say(f"  {photo}")
        counts = [f"{count} {outcome}" for outcome, count in sorted(self._tally.items())]
        if self._batch.passed_over:
            counts.append(f"{len(self._batch.passed_over)} other files passed over")
        self.say(f"{', '.join(counts)}. Results are in {out}.")
        if self._tally["converted"] and format_name != "preview":
            self.say("1.0 is the photo's white: lower the exposure to see the rebuilt highlights.")
        if self._failures:
            raise SystemExit(1)
