"""The flags that `evaluate` and `study` share: which scenes, and who competes."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from glowhdr.errors import OptionError
from glowhdr.options import MethodName, Options
from glowhdr_cli.flags import Command

if TYPE_CHECKING:
    from glowhdr.evaluation.contenders import Contender

ExistingFolder = click.Path(exists=True, file_okay=False, path_type=Path)
Folder = click.Path(file_okay=False, path_type=Path)
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,31}"
_SET_PER_SHOT = ("method", "candidates", "panorama")


def lineup_flags(command: Command) -> Command:
    flags: list[Callable[[Command], Command]] = [
        click.argument("hdr_folder", type=ExistingFolder),
        click.option(
            "--scenes",
            multiple=True,
            metavar="PATTERN",
            help="Only the scenes whose name, without its suffix, matches. Repeatable.",
        ),
        click.option(
            "--method",
            "methods",
            multiple=True,
            type=click.Choice(get_args(MethodName)),
            help="Repeatable. With no --method and no --results: all but inversion.",
        ),
        click.option(
            "--option",
            "options",
            multiple=True,
            metavar="NAME=VALUE",
            help="An option for the methods, such as peak_stops=3. Repeatable.",
        ),
        click.option(
            "--results",
            multiple=True,
            metavar="NAME=FOLDER",
            help="Another tool's EXR or .hdr files, each named as its photo. Repeatable.",
        ),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command


def line_up(
    methods: tuple[str, ...], options: tuple[str, ...], results: tuple[str, ...]
) -> "list[Contender]":
    from glowhdr.evaluation.contenders import BASELINE, OtherTool, OwnMethod
    from glowhdr.methods import METHODS
    from glowhdr.settings import LibrarySettings

    given = {name.replace("-", "_"): value for name, value in _pairs(options, "--option")}
    if fixed := next((name for name in _SET_PER_SHOT if name in given), None):
        raise OptionError(f"--option can't set '{fixed}'.")
    if not methods and not results:
        methods = tuple(name for name, method in METHODS.items() if not method.slow)
    settings = LibrarySettings()
    contenders: list[Contender] = [
        OwnMethod(Options.parse(given | {"method": name}), settings)
        for name in dict.fromkeys(methods)
    ]
    for name, folder in _pairs(results, "--results"):
        if not re.fullmatch(_NAME, name):
            raise OptionError("A name in --results is up to 32 letters, digits and '_.+-'.")
        if name in (BASELINE, "truth", *(contender.name for contender in contenders)):
            raise OptionError(f"The name '{name}' in --results is taken.")
        if not Path(folder).expanduser().is_dir():
            raise OptionError(f"--results: there is no folder {folder}.")
        contenders.append(OtherTool(name, Path(folder).expanduser()))
    return contenders


def _pairs(texts: tuple[str, ...], flag: str) -> list[tuple[str, str]]:
    if wrong := [text for text in texts if "=" not in text]:
        raise OptionError(f"{flag} takes a name, '=' and a value, not '{wrong[0]}'.")
    return [text.partition("=")[::2] for text in texts]
