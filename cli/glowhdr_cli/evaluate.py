"""`glowhdr evaluate`: score methods against true HDR scenes."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from glowhdr.errors import OptionError, SetupError
from glowhdr.files import write_whole
from glowhdr_cli.lineup import Folder, line_up, lineup_flags

if TYPE_CHECKING:
    from glowhdr.evaluation.summary import Group

_EXTRA = ("jinja2", "matplotlib", "piq", "pycvvdp", "scipy")


@click.command()
@lineup_flags
@click.option(
    "--out",
    type=Folder,
    default="evaluation",
    show_default=True,
    help="The folder for the photos, scores.json and report.html.",
)
@click.option(
    "--clipped",
    multiple=True,
    type=click.IntRange(1, 80),
    default=(5, 30),
    show_default=True,
    help="The percent of pixels that a shot clips. Repeatable; a panorama takes the first.",
)
@click.option("--whole", is_flag=True, help="Shoot in sRGB, and judge unclipped pixels too.")
@click.option("--shoot-only", is_flag=True, help="Only write the photos, for another tool.")
@click.option("--redo", multiple=True, metavar="NAME", help="Score this one afresh. Repeatable.")
def command(
    hdr_folder: Path,
    scenes: tuple[str, ...],
    methods: tuple[str, ...],
    options: tuple[str, ...],
    results: tuple[str, ...],
    out: Path,
    clipped: tuple[int, ...],
    whole: bool,
    shoot_only: bool,
    redo: tuple[str, ...],
) -> None:
    """Overexpose each EXR or .hdr scene in HDR_FOLDER, rebuild it, and score the results.

    A scene twice as wide as high is a panorama, and is scored by the light that it casts. Scores
    are kept in the folder of --out, so a second run does only what has changed.
    """
    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise SetupError(f"Scoring needs {missing[0]}. Install GlowHDR with its extra 'evaluate'.")
    from glowhdr.evaluation.contenders import Untouched
    from glowhdr.evaluation.report import html_report
    from glowhdr.evaluation.scoring import Ledger, Sheet, mark_shot
    from glowhdr.evaluation.shots import Camera, find_scenes, shoot
    from glowhdr.evaluation.summary import summarise

    paths, camera = find_scenes(hdr_folder, scenes), Camera(tuple(dict.fromkeys(clipped)), whole)
    contenders = [Untouched(), *line_up(methods, options, results)]
    if unknown := set(redo) - {contender.name for contender in contenders}:
        raise OptionError(f"--redo names '{unknown.pop()}', which is not being scored.")
    ledger, sheets, messages = Ledger(out), [], Console(stderr=True)
    for path in track(paths, "Shooting" if shoot_only else "Scoring", console=messages):
        for shot in shoot(path, camera):
            write_whole(ledger.photos / shot.file_name, shot.photo)
            if not shoot_only:
                marks = dict(mark_shot(shot, contenders, ledger, redo))
                sheets.append(Sheet(shot.name, shot.scene, shot.clipped, shot.is_panorama, marks))
    if shoot_only:
        click.echo(f"The photos are in {ledger.photos}.", err=True)
        return

    summary = summarise(sheets, contenders, camera)
    write_whole(out / "scores.json", summary.model_dump_json(indent=1).encode())
    write_whole(out / "report.html", html_report(summary, sheets).encode())
    for group in summary.groups:
        Console(markup=False, width=120).print(_table(group))
    click.echo(f"The report is {out / 'report.html'}, and all scores are beside it.", err=True)


def _table(group: "Group") -> Table:
    from glowhdr.evaluation.metrics import METRICS

    title = f"{group.name} (scenes: {group.scenes}, shots: {group.shots})"
    table = Table("Method", *(METRICS[m].title for m in group.metrics), box=box.MARKDOWN)
    table.title = title
    for name, scores in group.scores.items():
        table.add_row(name, *(score.text(METRICS[m].digits) for m, score in scores.items()))
    return table
