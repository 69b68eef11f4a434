"""segment, evaluate and train. They need no config."""

from collections import Counter
from contextlib import ExitStack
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
    from daemon.masking import write_masks
    from daemon.names import is_picture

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
            f"{times} images are called {stem} and would share one mask. Segment them into different folders."
        )
    failures = 0
    for file, result in write_masks(files, out, model):
        if isinstance(result, str):
            say(f"{file.name}: {result}")
        else:
            failures += 1
            click.echo(printable(f"{file}: {explain(result)}"), err=True)
    raise click.exceptions.Exit(int(failures > 0))


MORGANA = [
    f"morgana-{learner}-{mask}"
    for learner in ("logistic", "mlp")
    for mask in ("classifier", "watershed")
]
USUAL_BASELINES = ("cellprofiler", "organoseg", "morgana-mlp-watershed")


@click.command()
@click.argument("folder", type=options.FOLDER, metavar="DIR")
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
    folder: Path,
    models: tuple[Path, ...],
    predictions: tuple[Path, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    out: Path,
) -> None:
    """Score outlines on DIR's images/ and masks/, or imgs/ and labels/."""
    from daemon import evaluating
    from daemon.labelled_sets import examples_in
    from daemon.scanning import make_output_folder
    from daemon.worst_outlines import draw_worst
    from tracker.export import write_csv

    examples = examples_in(folder)
    recipes = list(dict.fromkeys(baseline + USUAL_BASELINES * baselines))
    methods = [evaluating.model_method(model) for model in dict.fromkeys([*models, None])]
    methods += [
        evaluating.predictions_method(other, examples) for other in dict.fromkeys(predictions)
    ]
    methods += [evaluating.baseline_method(name, examples) for name in recipes]
    scores = evaluating.score_all(examples, methods)
    make_output_folder(out)
    write_csv(scores, out / "scores.csv")
    draw_worst(examples, methods, scores, out / "worst.png")
    for line in evaluating.summary_lines(scores):
        say(line)
    if recipes:
        say(
            "The baselines are our versions of those programs' recipes. The MOrgAna style is scored out of fold."
        )
    say(
        f"Each picture's score is in {out / 'scores.csv'}, and the worst outlines in {out / 'worst.png'}."
    )


@click.command()
@click.argument("folder", type=options.FOLDER, metavar="[DIR]", required=False)
@click.option(
    "--out", type=options.FILE, default="model.onnx", show_default=True, help="The model to write."
)
@click.option(
    "--reviewed", is_flag=True, help="Learn from the tracker's corrected and approved outlines."
)
@click.option("--lab", help="With --reviewed: only this lab's.")
@click.option(
    "--folds", type=click.IntRange(2), help="Score every organoid out of fold, then train on all."
)
@click.option("--steps", type=click.IntRange(1), help="Default: 400, or 1000 for segformer-b0.")
@click.option(
    "--model", "start", type=options.FILE, help="Start from this model. Default: the shipped one."
)
@click.option(
    "--architecture",
    type=click.Choice(["shipped", "segformer-b0"]),
    default="shipped",
    show_default=True,
)
@click.option(
    "--from-scratch",
    is_flag=True,
    help="Start from random weights, where pretrained ones would be downloaded.",
)
def train(
    folder: Path | None,
    out: Path,
    reviewed: bool,
    lab: str | None,
    folds: int | None,
    steps: int | None,
    start: Path | None,
    architecture: str,
    from_scratch: bool,
) -> None:
    """Fine-tune the model on DIR's images/ and masks/, or imgs/ and labels/."""
    if not folder and not reviewed:
        raise click.UsageError("Give a DIR with pictures and masks, or --reviewed.")
    if out.exists():
        raise UserError(
            f"{out} exists, and numbers in a tracker may rest on it. Give another name with --out."
        )
    from daemon import evaluating, training
    from daemon.labelled_sets import examples_in, reviewed_examples
    from models.evaluation import summarise
    from tracker.export import write_csv

    with ExitStack() as stack:
        examples = examples_in(folder) if folder else []
        if reviewed:
            examples += reviewed_examples(stack.enter_context(options.the_tracker()), lab)
        if unnamed := sum(example.label is None for example in examples):
            say(
                f"{unnamed} names do not say which organoid they show. Each is taken for another; if not, the scores are too good."
            )
        task = training.outline_task(examples, architecture, start, steps, from_scratch)
        scores, difference = training.train_and_score(task, folds, out)
    write_csv(scores, out.with_suffix(".scores.csv"))
    say("On organoids that this training did not see:")
    for line in evaluating.as_text(summarise(scores, [])).splitlines():
        say(line)
    for line in evaluating.cautions(scores):
        say(line)
    say(f"Wrote {out}; its logits are within {difference:.1g} of PyTorch's.")
    means = scores.groupby("method").dice.mean()
    say(
        "To use it, name it under [model] in the config and run `reprocess`."
        if means["after"] > means["before"]
        else "It is no better than the model before it, so keep that one."
    )


COMMANDS = [segment, evaluate, train]
