"""Where an export goes."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from daemon.errors import UserError
from daemon.opening import current_tracker
from daemon.outputs.saving import OUTPUT_MARKER, make_output_folder
from daemon.settings.config import Config
from tracker.naming import file_safe
from tracker.store.database import Tracker


def export_to(
    parent: Path, tracker: Tracker, experiment_id: int, name: str, with_masks: bool
) -> Path:
    """An export replaces an earlier one, so it never goes into a folder that is not one."""
    from tracker.export.folder import export_experiment

    folder = parent / file_safe(name)
    if folder.exists() and not (folder / OUTPUT_MARKER).exists():
        raise UserError(
            f"{folder} exists and is not an earlier export. Give another folder with --out."
        )
    make_output_folder(folder)
    export_experiment(tracker, experiment_id, folder, with_masks)
    return folder


@dataclass(frozen=True)
class ZipExport:
    config: Config
    experiment_id: int
    name: str

    def __call__(self) -> bytes:
        with TemporaryDirectory() as scratch, current_tracker(self.config) as tracker:
            folder = export_to(
                Path(scratch) / "export", tracker, self.experiment_id, self.name, with_masks=True
            )
            return Path(shutil.make_archive(str(folder.parent), "zip", folder.parent)).read_bytes()
