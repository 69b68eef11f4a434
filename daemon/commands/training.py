"""train."""

from contextlib import ExitStack
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.evaluating import TASKS, tell_scores
from daemon.commands.lab import the_tracker
from daemon.commands.options import say
from daemon.errors import UserError
from daemon.learning import cysts as cyst_learning
from daemon.learning import labelled_sets, training

ARCHITECTURES = {"outline": ["shipped", "segformer-b0"], "cysts": ["resnet34", "small"]}
CYST_FOLDS = 5


@click.command()
@click.argument("folder", type=options.FOLDER, metavar="[DIR]", required=False)
@click.option("--task", type=click.Choice(TASKS), default="outline", show_default=True)
@click.option(
    "--out", type=options.FILE, default="model.onnx", show_default=True, help="The model to write."
)
@click.option(
    "--reviewed",
    is_flag=True,
    help="Learn from the tracker's corrected and approved outlines, or its cyst marks.",
)
@click.option("--lab", help="With --reviewed: only this lab's.")
@click.option(
    "--folds", type=click.IntRange(2), help="Score every organoid out of fold, then train on all."
)
@click.option(
    "--steps", type=click.IntRange(1), help="Of each training. The default suits the task."
)
@click.option(
    "--model",
    "start",
    type=options.FILE,
    help="The outline model to start from. Default: the shipped one.",
)
@click.option(
    "--architecture",
    type=click.Choice([name for names in ARCHITECTURES.values() for name in names]),
    help="Default: shipped, or resnet34 for cysts.",
)
@click.option(
    "--from-scratch",
    is_flag=True,
    help="Start from random weights, where pretrained ones would be downloaded.",
)
def train(
    folder: Path | None,
    task: str,
    out: Path,
    reviewed: bool,
    lab: str | None,
    folds: int | None,
    steps: int | None,
    start: Path | None,
    architecture: str | None,
    from_scratch: bool,
) -> None:
    """Fine-tune the model on DIR's images/ and masks/, or imgs/ and labels/.

    For the other tasks see docs/mri.md.
    """
    if architecture and architecture not in ARCHITECTURES.get(task, ()):
        raise click.UsageError(f"{architecture} is not an architecture for --task {task}.")
    if not folder and (not reviewed or task.startswith("mri")):
        raise click.UsageError(
            "Give a DIR to learn from" + ("." if task.startswith("mri") else ", or --reviewed.")
        )
    if out.exists():
        raise UserError(
            f"{out} exists, and numbers in a tracker may rest on it. Give another name with --out."
        )

    with ExitStack() as stack:
        tracker = stack.enter_context(the_tracker()) if reviewed else None
        if task == "outline":
            examples = labelled_sets.examples_in(folder) if folder else []
            examples += labelled_sets.reviewed_examples(tracker, lab) if tracker else []
            if unnamed := sum(example.label is None for example in examples):
                say(
                    f"{unnamed} names do not say which organoid they show."
                    " Each is taken for another; if not, the scores are too good."
                )
            job = training.outline_task(
                examples, architecture == "segformer-b0", start, steps, from_scratch
            )
        elif task == "cysts":
            if folder and tracker:
                raise click.UsageError(
                    "Give either DIR or --reviewed: their sizes have different units."
                )
            pictures = (
                cyst_learning.marked_in_tracker(tracker, lab)
                if tracker
                else cyst_learning.marked_in_folder(folder or Path())
            )
            job = cyst_learning.cyst_task(
                pictures, architecture == "small", not from_scratch, steps
            )
            folds = folds or min(CYST_FOLDS, len(set(job.organoids)))
        else:
            from daemon.learning.scans import scan_task

            job = scan_task(folder or Path(), task, steps)
            folds = folds or len(set(job.organoids))
        scores, difference = training.train_and_score(job, folds, out)
    say("Scored on organoids that the training did not see.")
    tell_scores(scores, task, out.with_suffix(".scores.csv"))
    say(f"Wrote {out}; its logits are within {difference:.1g} of PyTorch's.")
    if task == "outline" and scores.groupby("method").dice.mean().idxmax() == "before":
        say("It is worse than the model before it, so keep that one.")
    else:
        say("To use it, name it under [model] in the config and run `reprocess`.")
