"""The command. Only the subcommand that runs is imported, so help and status are instant."""

import ast
import atexit
import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from daemon import logs
from daemon.explanations import explain

_MODULES = {
    "demo": "demo",
    "editing": "answer exclude history relabel undo",
    "evaluating": "evaluate",
    "importing": "import-cysts import-table merge",
    "measuring": "ingest reprocess",
    "naming": "round",
    "outlining": "correct segment",
    "results": "compare export report",
    "running": "run",
    "setting_up": "calibrate experiment init",
    "splitting": "split-scan",
    "training": "train",
    "upkeep": "backup open restore service status stop",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
_NOT_AS_BUILTINS = {"open": "open_page", "round": "name_round"}


def _function_for(name: str) -> str:
    return _NOT_AS_BUILTINS.get(name, name.replace("-", "_"))


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if module := _MODULE_OF.get(cmd_name):
            return getattr(import_module(f"daemon.commands.{module}"), _function_for(cmd_name))
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Reads each docstring from the source, without importing it."""
        summaries = {
            node.name: (ast.get_docstring(node) or "").partition("\n")[0]
            for module in _MODULES
            for node in ast.parse(
                (Path(__file__).parent / f"commands/{module}.py").read_bytes()
            ).body
            if isinstance(node, ast.FunctionDef)
        }
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, summaries[_function_for(name)]) for name in sorted(_MODULE_OF)]
            )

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
    cls=Commands,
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

    Try `organoid-watch demo`. Then `run` in an empty folder, and open the page that it names.
    """
    context.obj = config
    logs.log_to_terminal()


def main() -> None:
    # Our matrices are tiny, and idle BLAS threads would spin on the camera's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Otherwise the C library gives each picture's memory back, and fetches it again.
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(32 << 20))
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(16 << 20))
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a seventh of `status`
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # pythonw.exe has no console
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    command(prog_name="organoid-watch")
