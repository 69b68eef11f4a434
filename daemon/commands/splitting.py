"""split-scan, which needs the `mri` extra."""

from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.options import say
from daemon.outputs import splitting


@click.command("split-scan")
@click.argument("scan", type=options.ANY_PATH)
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option(
    "--out", type=options.FOLDER, required=True, metavar="DIR", help="Such as the watch folder."
)
def split_scan(scan: Path, names: tuple[str, ...], out: Path) -> None:
    """Cut an MRI scan of several tubes side by side into one scan for each NAME."""
    for line in splitting.split_scan(scan, names, out):
        say(line)
