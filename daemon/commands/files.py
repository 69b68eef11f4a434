"""segment and split-scan. They need no config."""

from collections import Counter
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.options import say
from daemon.errors import UserError
from daemon.explanations import explain
from daemon.logs import printable


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.ANY_PATH, metavar="IMAGE...")
@click.option(
    "--out",
    type=options.FOLDER,
    required=True,
    metavar="DIR",
    help="Gets <stem>.png for each image.",
)
@click.option("--model", type=options.FILE, help="Default: the shipped model.")
def segment(images: tuple[Path, ...], out: Path, model: Path | None) -> None:
    """Write a 0/255 mask for each image, or for each one in a folder."""
    from daemon.naming.file_names import is_picture
    from daemon.outputs.masking import write_masks

    files = [
        f
        for path in images
        for f in (
            sorted(p for p in path.iterdir() if is_picture(p.name)) if path.is_dir() else [path]
        )
    ]
    files = list(dict.fromkeys(files))
    if not files:
        raise UserError("No picture was found there. Subfolders are not searched.")
    [(stem, times)] = Counter(file.stem.casefold() for file in files).most_common(1)
    if times > 1:
        raise UserError(
            f"{times} images are called {stem} and would share one mask."
            " Segment them into different folders."
        )
    failures = 0
    for file, result in write_masks(files, out, model):
        if isinstance(result, str):
            say(f"{file.name}: {result}")
        else:
            failures += 1
            click.echo(printable(f"{file}: {explain(result)}"), err=True)
    raise click.exceptions.Exit(int(failures > 0))


@click.command("split-scan")
@click.argument("scan", type=options.ANY_PATH)
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option(
    "--out", type=options.FOLDER, required=True, metavar="DIR", help="Such as the watch folder."
)
def split_scan(scan: Path, names: tuple[str, ...], out: Path) -> None:
    """Cut an MRI scan of several tubes side by side into one scan for each NAME."""
    from daemon.outputs.splitting import split_scan

    for line in split_scan(scan, names, out):
        say(line)


COMMANDS = [segment, split_scan]
