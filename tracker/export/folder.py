"""Writes an experiment's export, from one snapshot of the tracker."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tracker.export.csv_files import as_csv
from tracker.export.dictionary import dictionary
from tracker.export.figures import batch_plots, figure_files
from tracker.export.tables import batch_tables, history_table, in_order, provenance, view_tables
from tracker.export.workbook import wide_sheets, write_workbook
from tracker.naming import file_safe
from tracker.statistics.cysts import cystic_against_compact
from tracker.statistics.results import bands_of, results_of, scans_of
from tracker.store.database import Tracker
from tracker.store.experiments import experiment_name
from tracker.store.frames import sources_of, view_of
from tracker.store.measurements import counting
from tracker.store.thumbnails import mask_png

MASK_THREADS = 8


def export_experiment(tracker: Tracker, experiment_id: int, folder: Path, with_masks: bool) -> None:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    _remove_earlier(folder)
    # The masks take half of the time. Threads spend most of it waiting, so several share a core.
    with ThreadPoolExecutor(MASK_THREADS) as beside, tracker.transaction("DEFERRED"):
        pictures = [one for one in counting(tracker, experiment_id) if with_masks and one.frame]
        masks = {f"{file_safe(one.name)}.png": mask_png(tracker, one) for one in pictures}
        written = beside.map(
            _write_mask, (folder / "masks" / name for name in masks), masks.values()
        )
        _write_tables(tracker, experiment_id, folder)
        list(written)


def _write_tables(tracker: Tracker, experiment_id: int, folder: Path) -> None:
    name, results = experiment_name(tracker, experiment_id), results_of(tracker, [experiment_id])
    tables = view_tables(tracker, name)
    tables |= batch_tables(results, bands_of(tracker, experiment_id, results.rows))
    if len(scans := scans_of(tracker, experiment_id)):
        tables["mri_measurements"] = in_order(view_of(tracker, "mri_measurements", name))
        tables["diffusion"] = cystic_against_compact(scans)
    tables["history"] = history_table(tracker, experiment_id)
    tables["provenance"] = provenance(sources_of(tracker, [experiment_id]))
    tables["dictionary"] = dictionary(tables)
    for title, table in tables.items():
        (folder / f"{title}.csv").write_bytes(as_csv(table))
    # Without dishes, the objects only repeat the measurements.
    left_out = {"features", *["objects"] * (not results.rows.is_pooled.any())}
    tidy = {title: table for title, table in tables.items() if title not in left_out}
    write_workbook(tidy, dict(wide_sheets(results)), folder / "results.xlsx")
    for file_name, content in figure_files(batch_plots(results), ["svg"]):
        (folder / "figures" / file_name).write_bytes(content)


def _remove_earlier(folder: Path) -> None:
    """What an earlier export wrote, and this one does not, must not linger beside newer numbers."""
    tables = ("mri_measurements.csv", "diffusion.csv", "*_comparison*.csv", "clone_growth.csv")
    for pattern in ("figures/*.svg", "masks/*.png", *tables):
        for stale in folder.glob(pattern):
            stale.unlink()


def _write_mask(path: Path, encode: Callable[[], bytes]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode())
