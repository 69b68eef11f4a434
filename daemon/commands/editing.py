"""What the review page does, from a shell."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from daemon.commands import options
from daemon.commands.options import say, the_tracker
from daemon.errors import UserError

if TYPE_CHECKING:
    from tracker.database import Tracker

PICTURE_HELP = "PICTURE is a file's path or name, or a name such as org01_wt2D_d02_LabA."


def signed(function: Callable[..., Any]) -> Callable[..., Any]:
    function = click.option(
        "--by", metavar="NAME", help="Who made the change. Default: your account."
    )(function)
    return options.one_experiment(function)


why = click.option("--reason", default="", help="Why, for the record.")


def _confirm(tracker: "Tracker", batch: int) -> None:
    from tracker.journal import summary_of

    say(f"{summary_of(tracker, batch)}. To take it back: organoid-watch undo {batch}")


@click.command(epilog=PICTURE_HELP)
@click.argument("picture")
@click.option("--reason", required=True, help="Why. The report's methods list it.")
@signed
def exclude(picture: str, reason: str, by: str | None, experiment: str | None) -> None:
    """Leave a measurement out. A name covers all its retakes; a file only itself."""
    from daemon.editing import find_captures, signature, still_counting
    from tracker import changes

    with the_tracker() as tracker:
        captures = find_captures(tracker, picture, experiment)
        _confirm(tracker, changes.exclude(tracker, captures, signature(by, reason)))
        if remark := still_counting(tracker, captures[0]):
            say(remark)


@click.command(epilog=PICTURE_HELP)
@click.argument("picture")
@click.argument("name", required=False)
@click.option("--swap", metavar="PICTURE", help="Exchange organoids with this picture.")
@why
@signed
def relabel(
    picture: str,
    name: str | None,
    swap: str | None,
    reason: str,
    by: str | None,
    experiment: str | None,
) -> None:
    """Give a picture its right NAME, or confirm the one it has. The file stays as it is."""
    from daemon.editing import find_captures, relabel_as, signature
    from tracker import changes

    if name and swap:
        raise click.UsageError("Give either a NAME or --swap.")
    with the_tracker() as tracker:
        capture = find_captures(tracker, picture, experiment)[0]
        if swap:
            batch = changes.swap(
                tracker, capture, find_captures(tracker, swap, experiment)[0], signature(by, reason)
            )
        else:
            batch = relabel_as(tracker, capture, name, signature(by, reason))
        _confirm(tracker, batch)


@click.command(epilog=PICTURE_HELP)
@click.argument("picture")
@click.argument("outline", type=options.FILE)
@why
@signed
def correct(
    picture: str, outline: Path, reason: str, by: str | None, experiment: str | None
) -> None:
    """Replace a picture's outline by OUTLINE: a mask of its size, or an ImageJ ROI."""
    from daemon.editing import correct_outline, find_captures, signature
    from daemon.readers.files import read_content

    with the_tracker() as tracker:
        capture = find_captures(tracker, picture, experiment)[0]
        _confirm(
            tracker, correct_outline(tracker, capture, read_content(outline), signature(by, reason))
        )


@click.command()
@click.argument("change", type=int)
@click.option("--by", metavar="NAME", help="Who takes it back. Default: your account.")
def undo(change: int, by: str | None) -> None:
    """Take back a change, by its number in `history`."""
    from daemon.editing import signature
    from tracker import journal

    with the_tracker() as tracker:
        say(f"Undone: {journal.undo(tracker, change, signature(by, '').author)}")


@click.command()
@options.one_experiment
def history(experiment: str | None) -> None:
    """List the changes that people have made."""
    with the_tracker() as tracker:
        for experiment_id, name in options.chosen_experiments(tracker, experiment).items():
            for row in tracker.rows(
                "SELECT DISTINCT batch, made_at, author, summary, reason, undone_by FROM changes"
                " WHERE experiment_id = ? ORDER BY id",
                experiment_id,
            ):
                remarks = [
                    row["author"],
                    row["reason"],
                    row["undone_by"] and f"undone by {row['undone_by']}",
                ]
                say(
                    f"{row['batch'] or '':>5}  {row['made_at']}  {name}:"
                    f" {'; '.join(filter(None, [row['summary'], *remarks]))}"
                )


@click.command("import-cysts")
@click.argument("file", type=options.FILE)
@signed
def import_cysts(file: Path, by: str | None, experiment: str | None) -> None:
    """Mark organoids cystic or not from a table with organoid, clone, cystic and perhaps day."""
    from daemon.editing import signature
    from daemon.tables.cysts import marks_from
    from tracker.cyst_marks import mark_cysts
    from tracker.experiments import experiment_named

    with the_tracker() as tracker:
        if not (
            marks := marks_from(
                file, tracker, experiment_named(tracker, experiment) if experiment else None
            )
        ):
            raise UserError(f"{file} has no row with yes or no under `cystic`.")
        _confirm(tracker, mark_cysts(tracker, marks, signature(by, f"from {file.name}")))


COMMANDS = [exclude, relabel, correct, import_cysts, undo, history]
