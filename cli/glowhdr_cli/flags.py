"""Command-line flags made from a pydantic model, so that each option is declared once."""

from collections.abc import Callable
from typing import Literal, TypeVar, get_args, get_origin

import click
from pydantic import BaseModel

Command = TypeVar("Command", bound=Callable[..., object])


def model_flags(model: type[BaseModel], **defaults: object) -> Callable[[Command], Command]:
    """Add a flag for each of the model's fields. The model, not click, checks the values."""

    def decorate(command: Command) -> Command:
        for name, field in reversed(model.model_fields.items()):
            flag, kind = name.replace("_", "-"), field.annotation
            command = click.option(
                f"--{flag}/--no-{flag}" if kind in (bool, bool | None) else f"--{flag}",
                type=click.Choice(get_args(kind)) if get_origin(kind) is Literal else None,
                default=defaults.get(name, field.default),
                show_default=True,
                help=field.description,
            )(command)
        return command

    return decorate


def fields_of(model: type[BaseModel], flags: dict[str, object]) -> dict[str, object]:
    """The flags that belong to one model."""
    return {name: flags[name] for name in model.model_fields}
