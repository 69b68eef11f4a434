"""evaluate and train."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daemon.commands import options
from daemon.commands.options import say
from daemon.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

TASKS = ["outline", "cysts", "mri-organoid", "mri-cysts"]
MORGANA = [
    f"morgana-{learner}-{mask}"
    for learner in ("logistic", "mlp")
    for mask in ("classifier", "watershed")
]
USUAL_BASELINES = ("cellprofiler", "organoseg", "morgana-mlp-watershed")
ARCHITECTURES = {"outline": ["shipped", "segformer-b0"], "cysts": ["resnet34", "small"]}
CYST_FOLDS = 5


def _tell(scores: "pd.DataFrame", task: str, table: Path) -> None:
    from daemon.cyst_learning import auc_lines
    from daemon.evaluating import cautions, summary_lines
    from tracker.export import write_csv

    for line in (*(auc_lines if task == "cysts" else summary_lines)(scores), *cautions(scores)):
        say(line)
    write_csv(scores, table)
    say(f"Each score is in {table}.")


@click.command()
@click.argument("data", type=options.ANY_PATH, metavar="DIR")
@click.option(
    "--task", type=click.Choice([*TASKS, "diffusion"]), default="outline", show_default=True
)
@click.option(
    "--model", "models", type=options.FILE, multiple=True, help="Score this model too. Repeatable."
)
@click.option(
    "--predictions",
    type=options.FOLDER,
    multiple=True,
    metavar="DIR",
    help="Masks from another tool. Repeatable.",
)
@click.option("--baselines", is_flag=True, help=f"Add {', '.join(USUAL_BASELINES)}.")
@click.option(
    "--baseline",
    type=click.Choice([*USUAL_BASELINES[:2], *MORGANA]),
    multiple=True,
    help="Add just this one. Repeatable.",
)
@click.option(
    "--out",
    type=options.FOLDER,
    default="evaluation",
    show_default=True,
    help="Gets scores.csv and worst.png.",
)
def evaluate(
    data: Path,
    task: str,
    models: tuple[Path, ...],
    predictions: tuple[Path, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    out: Path,
) -> None:
    """Score outlines on DIR's images/ and masks/, or imgs/ and labels/.

    For the other tasks see docs/mri.md; diffusion takes a table in place of DIR.
    """
    recipes = list(dict.fromkeys(baseline + USUAL_BASELINES * baselines))
    if task != "outline" and (predictions or recipes):
        raise click.UsageError("--predictions and the baselines are for --task outline.")
    if task == "cysts" and not models:
        raise click.UsageError("No cyst classifier is shipped. Give yours with --model.")
    import pandas as pd

    from daemon.scanning import make_output_folder

    if task == "diffusion":
        _compare_diffusion(data)
        return
    if task == "outline":
        scores = _score_outlines(data, models, predictions, recipes, out)
    elif task == "cysts":
        from daemon.cyst_learning import marked_in_folder, score_pictures

        pictures = marked_in_folder(data)
        scores = pd.concat(score_pictures(pictures, model, str(model)) for model in models)
    else:
        from daemon.mri.learning import labelled_scans, score_scans

        scores = score_scans(
            labelled_scans(data, task), task, {str(model): model for model in models}
        )
    make_output_folder(out)
    _tell(scores, task, out / "scores.csv")


def _score_outlines(
    folder: Path,
    models: tuple[Path, ...],
    predictions: tuple[Path, ...],
    recipes: list[str],
    out: Path,
) -> "pd.DataFrame":
    from daemon import evaluating
    from daemon.labelled_sets import examples_in
    from daemon.scanning import make_output_folder
    from daemon.worst_outlines import draw_worst

    examples = examples_in(folder)
    methods = [evaluating.model_method(model) for model in dict.fromkeys([*models, None])]
    methods += [
        evaluating.predictions_method(other, examples) for other in dict.fromkeys(predictions)
    ]
    methods += [evaluating.baseline_method(name, examples) for name in recipes]
    scores = evaluating.score_all(examples, methods)
    make_output_folder(out)
    draw_worst(examples, methods, scores, out / "worst.png")
    say(f"The worst outlines are in {out / 'worst.png'}.")
    if recipes:
        say(
            "The baselines are our versions of those programs' recipes."
            " The MOrgAna style is scored out of fold."
        )
    return scores


def _compare_diffusion(table: Path) -> None:
    import pandas as pd

    from daemon.cyst_tables import read_diffusion
    from tracker.statistics.cysts import REPEAT_CAVEAT, cystic_against_compact

    tests = cystic_against_compact(pd.DataFrame(read_diffusion(table)))
    if tests.empty:
        raise UserError(f"{table} needs two cystic and two non-cystic scans at the least.")
    for line in (
        *tests.to_string(index=False, float_format="{:.3g}".format).splitlines(),
        REPEAT_CAVEAT,
    ):
        say(line)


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
    from daemon import cyst_learning, labelled_sets, training

    with ExitStack() as stack:
        tracker = stack.enter_context(options.the_tracker()) if reviewed else None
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
            from daemon.mri.learning import scan_task

            job = scan_task(folder or Path(), task, steps)
            folds = folds or len(set(job.organoids))
        scores, difference = training.train_and_score(job, folds, out)
    say("Scored on organoids that the training did not see.")
    _tell(scores, task, out.with_suffix(".scores.csv"))
    say(f"Wrote {out}; its logits are within {difference:.1g} of PyTorch's.")
    if task == "outline" and scores.groupby("method").dice.mean().idxmax() == "before":
        say("It is worse than the model before it, so keep that one.")
    else:
        say("To use it, name it under [model] in the config and run `reprocess`.")


COMMANDS = [evaluate, train]
