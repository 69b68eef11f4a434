"""The command. Each subcommand imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from daemon import logs
from daemon.commands import (
    editing,
    evaluating,
    files,
    measuring,
    naming,
    results,
    setting_up,
    training,
)
from daemon.explanations import explain


class PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("ORGANOID_WATCH_DEBUG"):
                raise
            raise click.ClickException(logs.printable(explain(error))) from error


@click.group(
    cls=PlainErrors,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    default="config.toml",
    show_default=True,
    help="The config file.",
)
@click.version_option(package_name="organoid-watch")
@click.pass_context
def command(context: click.Context, config: Path) -> None:
    """Measures organoids as their pictures arrive, and reports on their growth.

    Try `organoid-watch demo`. Then `init`, edit config.toml, and `run`.
    """
    context.obj = config
    logs.log_to_terminal()


for module in (setting_up, measuring, naming, results, editing, files, evaluating, training):
    for subcommand in module.COMMANDS:
        subcommand.short_help = subcommand.get_short_help_str(200)  # wrapped, not cut off
        command.add_command(subcommand)


def main() -> None:
    # Our matrices are tiny, and idle BLAS threads would spin on the camera's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a seventh of `status`
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # pythonw.exe has no console
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    command(prog_name="organoid-watch")
