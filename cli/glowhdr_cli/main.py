"""The `glowhdr` command. A subcommand's module is imported only when it is called."""

import atexit
import gc
from importlib import import_module

import click

# Each is the `command` in the module of the same name.
SUMMARIES = {
    "serve": "Run page, API, broker and worker in one.",
    "convert": "Turn photos into HDR files, with no server.",
    "submit": "Send photos to a server and fetch the results.",
    "gateway": "Run a deployment's HTTP gateway.",
    "worker": "Run a deployment's worker.",
    "keys": "Make, list and revoke API keys.",
    "train": "Train a prior on a folder of photos.",
    "sample": "Draw HDR images from an unguided prior.",
    "evaluate": "Score methods against true HDR scenes.",
    "study": "Run a blind paired comparison in the browser.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = import_module(f"glowhdr_cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> object:
        from pydantic import ValidationError

        from glowhdr.errors import GlowHDRError

        try:
            return super().invoke(ctx)
        except (GlowHDRError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except ValidationError as error:
            if not error.title.endswith("Settings"):
                raise
            causes = (
                f"GLOWHDR_{str(e['loc'][0]).upper()}: {e['msg']}" if e["loc"] else e["msg"]
                for e in error.errors()
            )
            raise click.ClickException("; ".join(causes)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="glowhdr")
def main() -> None:
    """Give overexposed photos their highlights back."""
    # At exit, the collector would spend a third of a second on torch's objects.
    atexit.register(gc.freeze)
