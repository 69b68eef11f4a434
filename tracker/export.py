"""Tables, figures and masks for use in other programs."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tracker.changes import label_of
from tracker.database import Tracker
from tracker.experiments import design_of
from tracker.records import Design, file_safe, natural_order
from tracker.report import charts
from tracker.report.style import house_style
from tracker.statistics.cysts import cystic_against_compact
from tracker.statistics.diversity import NINE_FEATURES
from tracker.statistics.labs import TIME
from tracker.statistics.results import Results, analyse, captures_of, frame, scans_of
from tracker.thumbnails import mask_of

VIEWS = ("measurements", "growth", "anomalies", "files", "features")
STATISTICS = (
    "area_by_day", "area_by_lab", "organoid_growth", "clone_growth", "area_comparison",
    "area_comparison_by_lab", "rate_comparison", "lab_agreement", "diversity",
)  # fmt: skip
WIDE_MEASURES = ["area_mm2", "equivalent_diameter_um", *NINE_FEATURES, "solidity"]
MOST_EXCEL_COLUMNS = 16_384


def export_experiment(tracker: Tracker, experiment_id: int, folder: Path, with_masks: bool) -> None:
    with tracker.transaction("DEFERRED"):
        name = tracker.value("SELECT name FROM experiments WHERE id = ?", experiment_id)
        captures = captures_of(tracker, experiment_id)
        measurements = captures[captures.counts & (captures.modality == "photo")]
        design = design_of(tracker, experiment_id)
        results = analyse(measurements, design)
        tables = {
            view: frame(tracker, f"SELECT * FROM {view} WHERE experiment = ?", name)
            for view in VIEWS
        }
        tables |= {
            title: getattr(results, title).drop(columns="stage_order", errors="ignore")
            for title in STATISTICS
        }
        if len(scans := scans_of(tracker, experiment_id)):
            tables["mri_measurements"] = frame(
                tracker, "SELECT * FROM mri_measurements WHERE experiment = ?", name
            )
            tables["diffusion"] = cystic_against_compact(scans)
        folder.mkdir(parents=True, exist_ok=True)
        # What an earlier export wrote for an organoid that no longer counts must not linger.
        for stale in (*folder.glob("figures/*.svg"), *folder.glob("masks/*.png")):
            stale.unlink()
        if with_masks:
            _write_masks(tracker, experiment_id, folder / "masks")
    for title, table in tables.items():
        write_csv(table, folder / f"{title}.csv")
    tidy = {title: table for title, table in tables.items() if title != "features"}
    _write_workbook(tidy, dict(_wide_sheets(measurements, results)), folder / "results.xlsx")
    _write_figures(results, design, folder / "figures")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""

    def inert(cell: object) -> object:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    texts = {
        column: table[column].map(inert) for column in table.select_dtypes(["object", "string"])
    }
    table.assign(**texts).to_csv(path, index=False, encoding="utf-8-sig")


def _wide_sheets(
    measurements: pd.DataFrame, results: Results
) -> Iterator[tuple[str, list[list[object]]]]:
    """Prism's grouped layout: a row for each day, and the same number of columns for each clone."""
    members = {
        clone: sorted(own.org_id.unique(), key=natural_order)
        for clone, own in measurements.groupby("clone")
    }
    clones = [*results.clones, *(clone for clone in members if clone not in results.clones)]
    widest = max(map(len, members.values()), default=0)
    if widest * len(clones) + 3 > MOST_EXCEL_COLUMNS:
        widest = 0
    columns = [
        (clone, org)
        for clone in clones
        for org in members[clone] + [None] * (widest - len(members[clone]))
    ]
    times = sorted(set(measurements[["lab", *TIME]].itertuples(index=False, name=None)))
    for measure in WIDE_MEASURES:
        if (
            values := measurements.set_index(["lab", *TIME, "clone", "org_id"])[measure]
            .dropna()
            .to_dict()
        ):
            rows: list[list[object]] = [
                [None, None, None, *(clone for clone, _ in columns)],
                ["lab", "stage", "day", *(org for _, org in columns)],
            ]
            rows += [
                [time[0], time[3], time[1], *(values.get((*time, *column)) for column in columns)]
                for time in times
            ]
            yield measure, rows


def _write_workbook(
    tidy: dict[str, pd.DataFrame], wide: dict[str, list[list[object]]], path: Path
) -> None:
    workbook = Workbook(write_only=True)
    sheets = wide | {
        title: [list(table.columns), *table.to_numpy(object).tolist()]
        for title, table in tidy.items()
        if len(table) or title == "measurements"
    }
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "D3" if title in wide else "A2"
        for row in rows:
            sheet.append(
                [
                    _as_text(sheet, cell)
                    if isinstance(cell, str)
                    else None
                    if cell != cell
                    else cell
                    for cell in row
                ]
            )
    workbook.save(path)


def _as_text(sheet: Any, text: str) -> object:
    text = ILLEGAL_CHARACTERS_RE.sub("?", text)
    if not text.startswith(("=", "#")):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell


def _write_figures(results: Results, design: Design, folder: Path) -> None:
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


def _write_masks(tracker: Tracker, experiment_id: int, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    pictures = (
        "SELECT * FROM capture_details WHERE experiment_id = ? AND counts"
        " AND modality = 'photo' AND picture_id IS NOT NULL"
    )
    for capture in tracker.rows(pictures, experiment_id):
        _, png = cv2.imencode(".png", mask_of(tracker, capture["capture_id"]))
        (folder / f"{file_safe(str(label_of(capture)))}.png").write_bytes(png.tobytes())
