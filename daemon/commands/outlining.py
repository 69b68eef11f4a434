"""segment and correct."""

from collections import Counter
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.editing import PICTURE_HELP, why
from daemon.commands.lab import confirm, the_tracker
from daemon.commands.options import say
from daemon.editing import correct_outline, find_takes, signature
from daemon.errors import UserError
from daemon.explanations import explain
from daemon.logs import printable
from daemon.naming.file_names import is_picture
from daemon.outputs.masking import write_masks
from daemon.readers.files import read_content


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


@click.command(epilog=PICTURE_HELP)
@click.argument("picture")
@click.argument("outline", type=options.FILE)
@click.option(
    "--pieces",
    type=click.Choice(["largest", "separate"]),
    help="If it has several: keep the largest, or take each for an organoid.",
)
@click.option("--holes", type=click.Choice(["fill", "keep"]), help="If it has any.")
@why
@options.by_whom
@options.one_experiment
def correct(
    picture: str,
    outline: Path,
    pieces: str | None,
    holes: str | None,
    reason: str,
    by: str | None,
    experiment: str | None,
) -> None:
    """Replace a picture's outline by OUTLINE: a mask of its size, or an ImageJ ROI."""
    with the_tracker() as tracker:
        one = find_takes(tracker, picture, experiment)[0]
        content, signed = read_content(outline), signature(by, reason)
        confirm(tracker, correct_outline(tracker, one, content, signed, pieces, holes))
