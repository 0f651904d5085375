"""`glowhdr keys`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glowhdr_cli import service

if TYPE_CHECKING:
    from glowhdr_jobs.keys import Keys


@click.group()
def command() -> None:
    """Make, list and revoke API keys, in the data folder or in GLOWHDR_DATABASE_URL."""


@command.command()
@click.argument("name")
@service.data_dir_flag
def create(name: str, data_dir: Path | None) -> None:
    """Print a new key. Only its hash is kept, so it can't be shown again."""
    click.echo(_keys(data_dir).create(name))


@command.command("list")
@service.data_dir_flag
def list_keys(data_dir: Path | None) -> None:
    """Show each key's id, date, state and name."""
    for key in _keys(data_dir).all():
        made = datetime.fromtimestamp(key.created_at, UTC)
        state = "revoked" if key.revoked_at else "in use"
        click.echo(f"{key.id}  {made:%Y-%m-%d}  {state:7}  {key.name}")


@command.command()
@click.argument("name_or_id")
@service.data_dir_flag
def revoke(name_or_id: str, data_dir: Path | None) -> None:
    """Refuse a key from now on. Its jobs stay until they expire."""
    _keys(data_dir).revoke(name_or_id)


def _keys(data_dir: Path | None) -> "Keys":
    from glowhdr_jobs.backend import Backend

    backend = Backend(service.load_settings(data_dir=data_dir))
    backend.prepare(patience=3, store=False)
    return backend.keys
