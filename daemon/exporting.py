"""Where an export goes."""

from pathlib import Path

from daemon.errors import UserError
from daemon.scanning import OUTPUT_MARKER, make_output_folder
from tracker.database import Tracker
from tracker.export import export_experiment
from tracker.records import file_safe


def export_to(
    parent: Path, tracker: Tracker, experiment_id: int, name: str, with_masks: bool
) -> Path:
    """An export replaces an earlier one, so it never goes into a folder that is not one."""
    folder = parent / file_safe(name)
    if folder.exists() and not (folder / OUTPUT_MARKER).exists():
        raise UserError(
            f"{folder} exists and is not an earlier export. Give another folder with --out."
        )
    make_output_folder(folder)
    export_experiment(tracker, experiment_id, folder, with_masks)
    return folder
