"""Writes an experiment's export, from one snapshot of the tracker."""

from pathlib import Path

from tracker.export.csv_files import write_csv
from tracker.export.figures import write_figures
from tracker.export.workbook import wide_sheets, write_workbook
from tracker.naming import file_safe
from tracker.statistics.cysts import cystic_against_compact
from tracker.statistics.results import analyse, scans_of
from tracker.store.database import Tracker
from tracker.store.experiments import design_of, experiment_name
from tracker.store.frames import sources_of, view_of
from tracker.store.measurements import counting
from tracker.store.thumbnails import mask_png

VIEWS = ("measurements", "growth", "anomalies", "files", "features")
STATISTICS = (
    "area_by_day", "area_by_lab", "organoid_growth", "clone_growth", "area_comparison",
    "area_comparison_by_lab", "rate_comparison", "lab_agreement", "diversity",
)  # fmt: skip


def export_experiment(tracker: Tracker, experiment_id: int, folder: Path, with_masks: bool) -> None:
    with tracker.transaction("DEFERRED"):
        name = experiment_name(tracker, experiment_id)
        sources = sources_of(tracker, experiment_id)
        measurements = sources[sources.counts & (sources.modality == "photo")]
        design = design_of(tracker, experiment_id)
        results = analyse(measurements, design)
        tables = {view: view_of(tracker, view, name) for view in VIEWS}
        tables |= {
            title: getattr(results, title).drop(columns="stage_order", errors="ignore")
            for title in STATISTICS
        }
        if len(scans := scans_of(tracker, experiment_id)):
            tables["mri_measurements"] = view_of(tracker, "mri_measurements", name)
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
    write_workbook(tidy, dict(wide_sheets(measurements, results)), folder / "results.xlsx")
    write_figures(results, design, folder / "figures")


def _write_masks(tracker: Tracker, experiment_id: int, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for one in counting(tracker, experiment_id):
        if one.frame:
            (folder / f"{file_safe(one.name)}.png").write_bytes(mask_png(tracker, one.source_id))
