"""The analysis across batches, as a folder, a zip file, or a summary for the page."""

import io
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from daemon.errors import UserError
from daemon.ingest.experiment_folders import read_designs
from daemon.opening import current_tracker
from daemon.outputs.saving import save
from daemon.settings.config import Config
from tracker.model import Summary
from tracker.store.database import Tracker

if TYPE_CHECKING:
    from tracker.statistics.results import Results

EARLIER_COMPARISON = ".organoid-watch-comparison"


def _results(tracker: Tracker, experiment_ids: Collection[int], measure: str) -> "Results":
    from tracker.statistics.results import results_of

    problems = read_designs(tracker)[1]
    if problem := next(filter(None, map(problems.get, experiment_ids)), None):
        raise UserError(f"{problem} Nothing was compared.")
    results = results_of(tracker, experiment_ids, measure)
    if results.sizes.empty:
        raise UserError(
            f"There is no {measure.replace('_', ' ')} to compare yet. It needs calibrated pictures"
            f"{', or an imported table' * (measure in ('area', 'diameter'))}."
        )
    return results


@dataclass(frozen=True)
class Compare:
    config: Config
    experiment_ids: tuple[int, ...]
    measure: str

    def _files(self) -> tuple[Summary, Iterator[tuple[str, bytes]]]:
        from tracker.export.comparison import comparison_files
        from tracker.report.across_batches import summary_of
        from tracker.store.frames import sources_of

        with current_tracker(self.config) as tracker, tracker.transaction("DEFERRED"):
            results = _results(tracker, self.experiment_ids, self.measure)
            sources = sources_of(tracker, self.experiment_ids)
        return summary_of(results), comparison_files(results, sources, self.config.report.paper)

    def into(self, folder: Path) -> tuple[Summary, Path]:
        """Replaces an earlier comparison there, but no file of anyone else's. Returns the PDF."""
        summary, made = self._files()
        files = dict(made)
        if (folder / EARLIER_COMPARISON).exists():
            for stale in (*folder.glob("figures/doses_*"), *folder.glob("figures/comparison.*")):
                stale.unlink()
        elif taken := [name for name in files if (folder / name).exists()]:
            raise UserError(
                f"{folder} has a {taken[0]} that is not from an earlier comparison. Give another"
                " folder with --out."
            )
        save(b"", folder / EARLIER_COMPARISON)
        written = {name: save(content, folder / name) for name, content in files.items()}
        return summary, written["report.pdf"]

    def as_zip(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self._files()[1]:
                archive.writestr(name, content)
        return buffer.getvalue()

    def as_pdf(self) -> bytes:
        return dict(self._files()[1])["report.pdf"]

    def for_page(self) -> tuple[Summary, dict[str, bytes]]:
        """With the figures as SVG, by file name."""
        from tracker.export.figures import comparison_plots, figure_files
        from tracker.report.across_batches import summary_of

        with current_tracker(self.config) as tracker, tracker.transaction("DEFERRED"):
            results = _results(tracker, self.experiment_ids, self.measure)
        return summary_of(results), dict(figure_files(comparison_plots(results), ["svg"]))
