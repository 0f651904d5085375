"""`glowhdr study`: a blind paired comparison in the browser."""

from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click
from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table

from glowhdr.study.plan import Plan, Question
from glowhdr_cli.lineup import ExistingFolder, Folder, line_up, lineup_flags

if TYPE_CHECKING:
    from glowhdr.study.findings import Answer
    from glowhdr.study.statistics import ChiSquared


@click.group(context_settings={"show_default": True})
def command() -> None:
    """Let people compare methods blind: prepare a study, run it, and report on its votes."""


@command.command()
@lineup_flags
@click.option("--out", required=True, type=Folder, help="A new folder for the study.")
@click.option(
    "--question",
    "questions",
    multiple=True,
    type=click.Choice(get_args(Question)),
    help="Repeatable; by default all. The last four show a sphere that a panorama lights.",
)
@click.option(
    "--clipped", type=click.IntRange(1, 80), default=10, help="The percent of pixels to clip."
)
def prepare(
    hdr_folder: Path,
    scenes: tuple[str, ...],
    methods: tuple[str, ...],
    options: tuple[str, ...],
    results: tuple[str, ...],
    out: Path,
    questions: tuple[Question, ...],
    clipped: int,
) -> None:
    """Overexpose the EXR or .hdr scenes in HDR_FOLDER, rebuild them, and draw every picture."""
    from glowhdr.evaluation.shots import Camera, find_scenes, shoot
    from glowhdr.study import stimuli

    camera, contenders = Camera((clipped,), whole=True), line_up(methods, options, results)
    paths = track(find_scenes(hdr_folder, scenes), "Preparing", console=Console(stderr=True))
    shots = (shot for path in paths for shot in shoot(path, camera))
    plan = stimuli.prepare(out, shots, contenders, questions or get_args(Question))
    click.echo(f"Each observer has {len(plan.trials('')):,} trials. Next: glowhdr study run {out}")


@command.command()
@click.argument("folder", type=ExistingFolder)
@click.option("--port", type=click.IntRange(0, 65535), default=8001, help="0 takes a free one.")
def run(folder: Path, port: int) -> None:
    """Serve the study in FOLDER to this machine's browsers, until Ctrl-C."""
    import uvicorn

    from glowhdr_api.listening import address_of, listen
    from glowhdr_api.study.app import create_app
    from glowhdr_jobs.settings import ServiceSettings

    config = uvicorn.Config(create_app(folder), ws="none", log_level="warning")
    with listen(ServiceSettings.model_construct(host="127.0.0.1", port=port)) as listener:
        click.echo(f"The study is ready at {address_of(listener)}")
        uvicorn.Server(config).run([listener])


@command.command()
@click.argument("folder", type=ExistingFolder)
@click.option("--json", "as_json", is_flag=True, help="As JSON, with each scene and observer.")
def report(folder: Path, as_json: bool) -> None:
    """Print what the votes in FOLDER say so far."""
    from glowhdr.study.findings import find
    from glowhdr.study.votes import read_votes

    findings = find(Plan.read(folder), read_votes(folder))
    if as_json:
        click.echo(findings.model_dump_json(indent=1))
        return
    click.echo(f"Observers: {findings.observers}. Votes: {findings.votes}.")
    if findings.simulated_votes:
        click.echo(f"Simulated votes, cast by a program: {findings.simulated_votes}.")
    if findings.uncounted_votes:
        click.echo(f"Votes left out until their scene is finished: {findings.uncounted_votes}.")
    for question, answer in findings.questions.items():
        click.echo(f"\n{question.title()}: votes for the row over the column")
        Console(markup=False, width=200).print(_matrix(answer))
        click.echo(_verdict(answer))


def _matrix(answer: "Answer") -> Table:
    table = Table("", *answer.scores, "Score", box=box.MARKDOWN)
    for i, (name, score) in enumerate(answer.scores.items()):
        cells = ("-" if i == j else str(votes) for j, votes in enumerate(answer.matrix[i]))
        table.add_row(name, *cells, str(score))
    return table


def _verdict(answer: "Answer") -> str:
    def figure(value: float | None, lacking: str) -> str:
        return f"needs {lacking}" if value is None else f"{value:.2f}"

    lines = [
        f"Rounds (observers x scenes): {answer.rounds}",
        f"Consistency: {figure(answer.consistency, 'three methods')}",
        f"Agreement: {figure(answer.agreement, 'two rounds')}",
        *([f"Test of agreement: {_test(answer.agreement_test)}"] if answer.agreement_test else []),
        f"Test of equal scores: {_test(answer.equality_test)}",
        f"Least significant difference: {answer.least_difference:.1f}",
        "Groups, best first: " + " ".join(f"({', '.join(group)})" for group in answer.groups),
    ]
    return "\n".join(lines)


def _test(test: "ChiSquared") -> str:
    verdict = "significant" if test.significant else "not significant"
    return f"chi2({test.degrees}) = {test.value:.2f}, p = {test.p:.2g}, {verdict}"
