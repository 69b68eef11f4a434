"""What the review page does, from a shell."""

import click

from daemon import editing
from daemon.commands import options
from daemon.commands.lab import chosen_experiments, confirm, say_questions, the_config, the_tracker
from daemon.commands.options import say
from daemon.editing import find_takes, in_its_place, label_typed, signature
from daemon.errors import UserError
from tracker.errors import NameInUseError
from tracker.record import edits
from tracker.record.questions import open_questions
from tracker.store import experiments
from tracker.store.edits import history as edits_in

PICTURE_HELP = "PICTURE is a file's path or name, or a name such as org01_wt2D_d02_LabA."


why = click.option("--reason", default="", help="Why, for the record.")


@click.command(epilog=PICTURE_HELP)
@click.argument("picture")
@click.option("--reason", required=True, help="Why. The report's methods list it.")
@options.by_whom
@options.one_experiment
def exclude(picture: str, reason: str, by: str | None, experiment: str | None) -> None:
    """Leave a measurement out. A name covers all its retakes; a file only itself."""
    with the_tracker() as tracker:
        takes = find_takes(tracker, picture, experiment)
        number = edits.exclude(tracker, takes, signature(by, reason))
        confirm(tracker, number, in_its_place(tracker, takes[0]))


@click.command(epilog=PICTURE_HELP)
@click.argument("picture")
@click.argument("name", required=False)
@click.option("--swap", metavar="PICTURE", help="Exchange organoids with this picture.")
@click.option("--replace", is_flag=True, help="Let it replace a picture that has this name.")
@why
@options.by_whom
@options.one_experiment
def relabel(
    picture: str,
    name: str | None,
    swap: str | None,
    replace: bool,
    reason: str,
    by: str | None,
    experiment: str | None,
) -> None:
    """Give a picture its right NAME, or confirm the one it has. The file stays as it is."""
    if name and swap:
        raise click.UsageError("Give either a NAME or --swap.")
    with the_tracker() as tracker:
        takes, signed = find_takes(tracker, picture, experiment), signature(by, reason)
        if swap:
            other = find_takes(tracker, swap, experiment)[0]
            confirm(tracker, edits.swap(tracker, takes[0], other, signed))
            return
        takes = [take for take in takes if take.modality == takes[0].modality]
        try:
            number = edits.relabel(
                tracker, takes, label_typed(tracker, takes[0], name), signed, replace
            )
        except NameInUseError as error:
            raise UserError(f"{error} If that is meant, add --replace.") from error
        confirm(tracker, number, in_its_place(tracker, takes[0]))


@click.command()
@click.argument("question", required=False)
@click.argument("choice", required=False, metavar="[ANSWER]")
@click.argument("value", default="")
@why
@options.by_whom
def answer(
    question: str | None, choice: str | None, value: str, reason: str, by: str | None
) -> None:
    """List the questions about held files, or settle all the files of one.

    QUESTION is its number in the list, or any one of its files.
    """
    with the_tracker() as tracker:
        questions = open_questions(tracker)
        if question:
            is_number = question.isdecimal()
            wanted = (
                int(question)
                if is_number
                else editing.find_takes(tracker, question, None)[0].source_id
            )
            questions = [q for q in questions if wanted in (file.source_id for file in q.files)]
            if not questions:
                raise UserError(
                    f"No question about {question} is open. `organoid-watch answer` lists those"
                    " that are."
                )
        if choice:
            signed = editing.signature(by, reason)
            confirm(
                tracker,
                editing.answer(tracker, the_config(), questions[0], choice.lower(), value, signed),
            )
        elif questions:
            say_questions(questions)
        else:
            say("No question is open.")


@click.command()
@click.argument("edit", type=click.IntRange(0, 10**15))
@options.by_whom
def undo(edit: int, by: str | None) -> None:
    """Take back an edit, by its number in `history`."""
    with the_tracker() as tracker:
        say(
            f"Undone: {editing.undo(tracker, the_config(), edit, editing.signature(by, '').author)}"
        )


@click.command()
@options.one_experiment
def history(experiment: str | None) -> None:
    """List the edits that people have made."""
    with the_tracker() as tracker:
        everything = [(None, "calibrations"), *experiments.all_experiments(tracker).items()]
        chosen = list(chosen_experiments(tracker, experiment).items()) if experiment else everything
        for experiment_id, name in chosen:
            for edit in edits_in(tracker, experiment_id):
                undone = edit.undone_by and f"undone by {edit.undone_by}"
                told = "; ".join(filter(None, [edit.summary, edit.author, edit.reason, undone]))
                say(f"{edit.number or '':>5}  {edit.made_at}  {name}: {told}")
