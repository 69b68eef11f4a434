"""evaluate."""

from pathlib import Path

import click
import pandas as pd

from daemon.commands import options
from daemon.commands.options import say
from daemon.errors import UserError
from daemon.learning import evaluating
from daemon.learning.cysts import auc_lines, marked_in_folder, score_pictures
from daemon.learning.evaluating import cautions, summary_lines
from daemon.learning.labelled_sets import examples_in
from daemon.learning.worst_outlines import draw_worst
from daemon.outputs.saving import make_output_folder
from daemon.tables.cysts import read_diffusion
from tracker.export.csv_files import as_csv
from tracker.statistics.cysts import REPEAT_CAVEAT, cystic_against_compact

TASKS = ["outline", "cysts", "mri-organoid", "mri-cysts"]
MORGANA = [
    f"morgana-{learner}-{mask}"
    for learner in ("logistic", "mlp")
    for mask in ("classifier", "watershed")
]
USUAL_BASELINES = ("cellprofiler", "organoseg", "morgana-mlp-watershed")


def tell_scores(scores: pd.DataFrame, task: str, table: Path) -> None:
    for line in (*(auc_lines if task == "cysts" else summary_lines)(scores), *cautions(scores)):
        say(line)
    table.write_bytes(as_csv(scores))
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

    if task == "diffusion":
        _compare_diffusion(data)
        return
    if task == "outline":
        scores = _score_outlines(data, models, predictions, recipes, out)
    elif task == "cysts":
        pictures = marked_in_folder(data)
        scores = pd.concat(score_pictures(pictures, model, str(model)) for model in models)
    else:
        from daemon.learning.scans import labelled_scans, score_scans

        scores = score_scans(
            labelled_scans(data, task), task, {str(model): model for model in models}
        )
    make_output_folder(out)
    tell_scores(scores, task, out / "scores.csv")


def _score_outlines(
    folder: Path,
    models: tuple[Path, ...],
    predictions: tuple[Path, ...],
    recipes: list[str],
    out: Path,
) -> pd.DataFrame:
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
    tests = cystic_against_compact(pd.DataFrame(read_diffusion(table)))
    if tests.empty:
        raise UserError(f"{table} needs two cystic and two non-cystic scans at the least.")
    for line in (
        *tests.to_string(index=False, float_format="{:.3g}".format).splitlines(),
        REPEAT_CAVEAT,
    ):
        say(line)
