"""run. It imports next to nothing, so that a library that fails to load can be reported."""

import sys
from pathlib import Path

import click

from daemon import logs
from daemon.commands import options
from daemon.service.starting import start


@click.command()
@click.option("--quiet", is_flag=True, hidden=True, help="Whoever started it shows any fault.")
def run(quiet: bool) -> None:
    """Watch the folders, measure, report, and serve the review page."""
    logs.log_to_terminal(with_times=True)
    is_windowless = Path(sys.executable).stem.lower() == "pythonw"
    start(
        options.config_path(), is_automatic=is_windowless, shows_faults=is_windowless and not quiet
    )
