"""A sheet of the pictures on which the first method does worst."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from daemon.learning.evaluating import Method
from daemon.learning.labelled_sets import Example
from models.framing import resized
from models.preview import for_display
from tracker.report.lettering import shortened
from tracker.report.style import OUTLINE, house_style

MOST_PICTURES = 12
TRUTH = "#00b7ff"


def draw_worst(
    examples: Sequence[Example], methods: Sequence[Method], scores: pd.DataFrame, path: Path
) -> None:
    """With several methods, each picture has a row and each method a column."""
    by_name = {example.name: example for example in examples}
    worst = scores[scores.method == methods[0].name].nsmallest(MOST_PICTURES, "dice").picture
    results = scores.set_index(["picture", "method"])
    columns = len(methods) if len(methods) > 1 else min(4, len(worst))
    rows = -(-len(worst) * len(methods) // columns)
    with house_style():
        figure = Figure((max(5, 2.9 * columns), 2.55 * rows + 0.4), layout="constrained")
        figure.suptitle("Worst outlines. Dashed blue: true. Yellow: the method's.", size=10)
        panels = (figure.add_subplot(rows, columns, place + 1) for place in range(rows * columns))
        for name in worst:
            pixels, truth = by_name[name].load()
            shown = for_display(pixels, 500)
            for method in methods:
                axes, result = next(panels), results.loc[name, method.name]
                axes.imshow(shown, cmap="gray", vmin=0, vmax=255)
                for mask, colour, dashes in (
                    (method.outline(by_name[name], pixels), OUTLINE, "-"),
                    (truth, TRUTH, "--"),
                ):
                    small = resized(mask.astype(np.float32), (shown.shape[1], shown.shape[0]))
                    if small.min() < 0.5 < small.max():
                        axes.contour(small, [0.5], colors=colour, linewidths=0.9, linestyles=dashes)
                figures = f"Dice {result.dice:.3f}, area {result.size_error:+.0%}"
                axes.set_title(
                    f"{shortened(name, 190, 7.5)}\n{shortened(method.name, 85, 7.5)}: {figures}",
                    size=7.5,
                )
                axes.set_axis_off()
        figure.savefig(path, dpi=120)
