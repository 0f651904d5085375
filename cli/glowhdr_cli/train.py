"""`glowhdr train`: a prior from a folder of photos."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, get_args

import click
from rich.progress import Progress, TextColumn

from glowhdr.priors.architecture import Kind
from glowhdr.priors.format import SUFFIX
from glowhdr.settings import LibrarySettings
from glowhdr.training.plan import CameraName, CriticName, Plan, Recipe, Standing
from glowhdr_cli.prior_files import locate_prior
from glowhdr_cli.terminal import Terminal

_Folder = click.Path(exists=True, file_okay=False, path_type=Path)
_Positive = click.FloatRange(0, 1e6, min_open=True)
_LINE_SECONDS = 15  # between lines of progress, where there is no terminal for a bar


@click.command(context_settings={"show_default": True})
@click.argument("photos", type=_Folder)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"The prior's file, NAME{SUFFIX}. The run's other files go to NAME.run beside it.",
)
@click.option(
    "--kind",
    type=click.Choice(get_args(Kind)),
    help="guided is for the method glowgan, unguided for inversion and sampling. "
    "[default: that of --from; guided with --hdr; else unguided]",
)
@click.option("--from", "start", metavar="PRIOR", help="Start from this prior: a name or a file.")
@click.option(
    "--hdr", type=_Folder, help="Guided: a folder of .exr and .hdr files to learn from too."
)
@click.option("--minutes", type=_Positive, help="The time budget. [default: 30, without --steps]")
@click.option("--steps", type=click.IntRange(1), help="The budget in steps.")
@click.option(
    "--size",
    type=click.IntRange(32, 1024),
    help="The side of the training pictures. [default: 256]",
)
@click.option(
    "--batch",
    type=click.IntRange(2, 4096),
    default=Recipe.batch,
    help="Pictures in a step, for each process.",
)
@click.option(
    "--rate", type=_Positive, help="The learning rate. [default: 0.004; 0.001 with --from]"
)
@click.option(
    "--capacity",
    type=click.FloatRange(0.01, 4),
    default=Recipe.capacity,
    help="Scales a new generator's channels.",
)
@click.option(
    "--camera",
    type=click.Choice(get_args(CameraName)),
    default=Recipe.camera,
    help="Unguided: the response curve. With none, an ordinary GAN is trained.",
)
@click.option(
    "--exposure-variance",
    type=click.FloatRange(0, 25),
    default=Recipe.exposure_variance,
    help="Unguided: more teaches a wider dynamic range.",
)
@click.option(
    "--realism",
    type=click.FloatRange(0, 100),
    default=Recipe.realism,
    help="Guided: the discriminator's weight. 0 trains without one, and faster.",
)
@click.option(
    "--hdr-share",
    type=click.FloatRange(0, 1),
    default=Recipe.hdr_share,
    help="Guided: the share of each batch from --hdr.",
)
@click.option(
    "--critic",
    type=click.Choice(get_args(CriticName)),
    default=Recipe.critic,
    help="The discriminator judges ImageNet features (projected) or pixels (plain).",
)
@click.option(
    "--backbone",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="EfficientNet-B0's weights, in place of the hub's.",
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=Recipe.seed)
@click.option(
    "--compile", "compiled", is_flag=True, help="Use torch.compile; for long runs on a GPU."
)
@click.option("--overwrite", is_flag=True, help="Begin again, replacing the prior and its run.")
def command(
    photos: Path,
    out: Path,
    kind: Kind | None,
    start: str | None,
    hdr: Path | None,
    minutes: float | None,
    steps: int | None,
    backbone: Path | None,
    compiled: bool,
    overwrite: bool,
    **recipe: Any,
) -> None:
    """Train a prior on the ordinary photos in PHOTOS and its subfolders.

    The same command resumes a run that was stopped or killed, and a larger budget extends one.
    For several GPUs: torchrun --nproc-per-node N -m glowhdr_cli train ...
    """
    settings = LibrarySettings()
    prior = locate_prior(start, kind, settings) if start else None
    plan = Plan(
        photos,
        out if out.suffix == SUFFIX else out.with_name(out.name + SUFFIX),
        Recipe(prior.kind if prior else kind or ("guided" if hdr else "unguided"), **recipe),
        hdr=hdr,
        start=prior.path if prior else None,
        minutes=minutes or (None if steps else Plan.minutes),
        steps=steps,
        device=settings.device,
        backbone=backbone,
        compile=compiled,
        overwrite=overwrite,
    )
    from glowhdr.training.trainer import train

    console = Terminal(quiet=os.environ.get("RANK", "0") != "0")
    with _interruption() as interrupted, _Display(console) as display:
        standing = train(plan, display, interrupted.is_set)
    if plan.progress(standing.step, standing.seconds) < 1:
        console.print(f"Stopped at step {standing.step}. The same command resumes the run.")
        raise SystemExit(130)
    console.print(
        f"Done after {standing.step} steps. {plan.out} holds the weights of step "
        f"{standing.best_step}, which did best on the held-out pictures.\n"
        f"Sample sheets are in {plan.folder / 'sheets'}.\n"
        f"In {settings.priors_dir}, the file is usable as prior={plan.out.stem}."
    )


class _Display(Progress):
    def __init__(self, console: Terminal) -> None:
        columns = (*Progress.get_default_columns(), TextColumn("{task.fields[figures]}"))
        super().__init__(*columns, console=console, disable=not console.is_terminal)
        self._terminal = console
        self._task = self.add_task("Training", total=1, figures="")
        self._printed = time.monotonic()

    def tell(self, news: str) -> None:
        self._terminal.say(news)

    def stepped(self, standing: Standing, progress: float, figures: dict[str, float]) -> None:
        text = ", ".join([f"step {standing.step}", *(f"{k} {v:.3f}" for k, v in figures.items())])
        self.update(self._task, completed=progress, figures=text)
        if self.disable and time.monotonic() - self._printed > _LINE_SECONDS:
            self.tell(f"{progress:.0%}: {text}")
            self._printed = time.monotonic()


@contextmanager
def _interruption() -> Iterator[Event]:
    """Ctrl-C or SIGTERM lets the step finish and be saved. A second Ctrl-C doesn't wait."""
    event = Event()

    def note(number: int, _: object) -> None:
        event.set()
        if number == signal.SIGINT and "RANK" not in os.environ:  # torchrun sends it again
            signal.signal(number, signal.default_int_handler)

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield event
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
