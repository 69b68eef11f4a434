"""The plots as files for a journal: vector graphics whose text stays text."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tracker.naming import file_safe
from tracker.report import curves, endpoints, scatter
from tracker.report.axes import condition_legend, legend_width
from tracker.report.style import house_style
from tracker.statistics.labs import TIME
from tracker.statistics.results import Results

LEFT, TOP, HEIGHT = 42, 18, 170
WIDEST = 510
"""In points: a journal's two columns, 180 mm."""


@dataclass(frozen=True)
class Plot:
    draw: Callable[[Axes], None]
    width: float = 230
    right: float = 10
    below: float = 30
    """In points: of the axes, and the room beside and below them."""


def comparison_plots(results: Results) -> dict[str, Plot]:
    if results.sizes.empty:
        return {}
    beside = legend_width(list(results.designs)) if len(results.designs) > 1 else 10
    width = min(WIDEST - LEFT - beside, 40 + 46 * len(results.conditions))
    dots = partial(endpoints.dot_plot, results=results, time=results.endpoint, width=width)
    below = endpoints.label_height(results, results.endpoint, width) + 4
    legend = legend_width(results.conditions)
    plots = {
        "superplot": Plot(dots, width, beside, below),
        "growth": Plot(partial(curves.all_conditions, results=results), right=legend),
    }
    if results.comparisons.ratio[results.comparisons.measure == results.measure].notna().any():
        plots["comparison"] = Plot(partial(curves.ratios_by_day, results=results), right=legend)
    for series in results.doses.to_dict("records"):
        draw = partial(endpoints.dose_plot, results=results, series=series)
        plots[f"doses_{series['name']}"] = Plot(draw)
    return plots


def batch_plots(results: Results) -> dict[str, Plot]:
    plots = comparison_plots(results)
    for condition in results.conditions if plots else ():
        draw = partial(curves.one_condition, results=results, condition=condition, title_width=180)
        plots[f"growth_{condition}"] = Plot(draw)
    for labs in results.lab_agreement.to_dict("records"):
        draw = partial(scatter.bland_altman, results=results, labs=labs)
        plots[f"agreement_{labs['lab']}_{labs['lab_other']}"] = Plot(draw)

    def diversity(axes: Axes, day: object) -> None:
        scatter.diversity_panel(axes, results, day)
        condition_legend(axes, results, results.conditions)

    for (day, _, stage), rows in results.diversity.groupby(TIME):
        plots[f"diversity_d{day:02g}_{stage}".rstrip("_")] = Plot(
            partial(diversity, day=rows), right=legend_width(results.conditions)
        )
    return plots


def figure_files(plots: dict[str, Plot], formats: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content."""
    for name, plot in plots.items():
        width, height = LEFT + plot.width + plot.right, TOP + HEIGHT + plot.below
        files = {extension: io.BytesIO() for extension in formats}
        with house_style():
            figure = Figure((width / 72, height / 72))
            place = (LEFT / width, plot.below / height, plot.width / width, HEIGHT / height)
            plot.draw(figure.add_axes(place))
            for extension, file in files.items():
                figure.savefig(file, format=extension)
        yield from ((f"{file_safe(name)}.{end}", file.getvalue()) for end, file in files.items())
