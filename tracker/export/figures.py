"""The report's plots, each as an SVG file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tracker.model import Design
from tracker.naming import file_safe
from tracker.report import charts
from tracker.report.style import house_style
from tracker.statistics.labs import TIME
from tracker.statistics.results import Results


def write_figures(results: Results, design: Design, folder: Path) -> None:
    plots: dict[str, Callable[[Axes], None]] = {}
    if results.clones:
        plots["growth"] = partial(charts.all_clones, results=results, events=design.events)
    for clone in results.clones:
        plots[f"growth_{clone}"] = partial(
            charts.one_clone, results=results, clone=clone, events=design.events, title_width=220
        )
    if len(results.area_comparison):
        plots["comparison"] = partial(charts.ratios_by_day, results=results)
    for labs in results.lab_agreement.to_dict("records"):
        plots[f"agreement_{labs['lab']}_{labs['lab_other']}"] = partial(
            charts.bland_altman, results=results, labs=labs
        )
    for (day, _, stage), rows in results.diversity.groupby(TIME):
        plots[f"diversity_d{day:02g}_{stage}".rstrip("_")] = partial(
            charts.diversity_panel, results=results, day=rows
        )
    folder.mkdir(exist_ok=True)
    with house_style():
        for name, plot in plots.items():
            figure = Figure((6, 3.2))
            axes = figure.add_axes((0.1, 0.14, 0.62, 0.77))
            plot(axes)
            if name.startswith("diversity"):
                charts.clone_legend(axes, results, results.clones)
            figure.savefig(folder / f"{file_safe(name)}.svg")
