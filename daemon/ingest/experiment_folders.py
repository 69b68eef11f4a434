"""Which experiment a folder is. Its name proves nothing, so its pictures decide."""

import hashlib
import logging
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from daemon.errors import ConfigError
from daemon.ingest.scanning import Sighting, scan
from daemon.settings.config import Config
from daemon.settings.experiment_files import FILE_NAME, make_experiment, read_design, sheet_in
from tracker.grouping import grouped
from tracker.model import Design
from tracker.record.settings import adopt_design
from tracker.store import experiments
from tracker.store.database import Tracker
from tracker.store.experiments import Home

log = logging.getLogger(__name__)

GONE = "gone"
MOST_SAMPLED = 12
LONGEST_PAUSE_SECONDS = 60 * 86_400


def known_experiment(tracker: Tracker, folder: Path) -> int | None:
    return next((h.experiment_id for h in experiments.homes(tracker) if h.folder == folder), None)


def experiment_in(tracker: Tracker, folder: Path, config: Config) -> int:
    """A folder that was renamed, moved or copied is the same experiment. Any other is a new one."""
    with tracker.transaction():
        home = next((home for home in experiments.homes(tracker) if home.folder == folder), None)
        if home and _is_still_its_own(tracker, home, config, has_news=True):
            return home.experiment_id
        if experiment_id := _recognised(tracker, folder, config):
            if not _live_homes(tracker, experiment_id, config):
                experiments.rename_experiment(tracker, experiment_id, folder.name)
            name = experiments.experiment_name(tracker, experiment_id)
            log.info("%s continues the experiment %s.", folder, name)
        else:
            experiment_id = experiments.add_experiment(tracker, folder.name or "experiment")
        settle_in(tracker, experiment_id, folder)
    return experiment_id


def settle_in(tracker: Tracker, experiment_id: int, folder: Path) -> None:
    home = experiments.add_home(tracker, experiment_id, folder)
    experiments.stamp_home(tracker, home, *_stamps(folder))
    with suppress(ConfigError):  # it is told when the designs are next read
        if design := read_design(folder):
            adopt_design(tracker, experiment_id, design)


def experiment_called(tracker: Tracker, config: Config, name: str) -> int:
    """A new one gets a folder in the first watch folder."""
    if known := experiments.find_experiment(tracker, name):
        return known
    is_first_folder = name.casefold() == config.watch[0].name.casefold()
    return experiment_in(
        tracker, config.watch[0] if is_first_folder else make_experiment(config, name), config
    )


def existing_experiment(tracker: Tracker, config: Config, name: str) -> int:
    """Also one whose folder has had no picture yet."""
    notice_folders(tracker, config)
    return experiments.experiment_named(tracker, name)


def notice_folders(tracker: Tracker, config: Config) -> None:
    """Takes up experiments in and just below the watch folders that have no picture yet."""
    known = {home.folder for home in experiments.homes(tracker)}
    for root in config.watch:
        with suppress(OSError, ConfigError):
            folders = [file.parent for file in root.glob(f"*/{FILE_NAME}")]
            for folder in folders + [root] * bool(read_design(root)):
                if folder not in known:
                    experiment_in(tracker, folder, config)


def follow_designs(tracker: Tracker, config: Config) -> list[str]:
    """Takes up every `experiment.toml`, and returns what is wrong with any."""
    for home in experiments.homes(tracker):
        _is_still_its_own(tracker, home, config)
    designs, problems = read_designs(tracker)
    for experiment_id, design in designs.items():
        adopt_design(tracker, experiment_id, design)
    return list(problems.values())


def read_designs(tracker: Tracker) -> tuple[dict[int, Design], dict[int, str]]:
    """The good files by experiment, and what is wrong with the others. Of copies, the latest."""
    designs, problems = {}, {}
    by_experiment = grouped(experiments.homes(tracker), lambda home: home.experiment_id)
    for experiment_id, homes in by_experiment.items():
        try:
            folders = [home.folder for home in homes]
            if design := read_design(max(folders, key=_edited_at) if folders[1:] else folders[0]):
                designs[experiment_id] = design
        except ConfigError as error:
            problems[experiment_id] = str(error)
    return designs, problems


def _edited_at(folder: Path) -> float:
    with suppress(OSError, ConfigError):
        files = filter(None, [folder / FILE_NAME, sheet_in(folder)])
        return max((file.stat().st_mtime for file in files if file.exists()), default=0)
    return 0


def _stamps(folder: Path) -> tuple[str, str | None]:
    """Both outlast a renaming of the folder, and neither a copying."""
    folder_stamp, file_stamp = GONE, None
    with suppress(OSError):
        folder_stamp = str(folder.stat().st_ino)
        file = (folder / FILE_NAME).stat()
        file_stamp = f"{getattr(file, 'st_birthtime_ns', file.st_ctime_ns)}:{file.st_mtime_ns}"
    return folder_stamp, file_stamp


def _live_homes(tracker: Tracker, experiment_id: int, config: Config) -> list[Home]:
    return [
        home
        for home in experiments.homes(tracker)
        if home.experiment_id == experiment_id
        and (home.folder in config.watch or os.path.exists(home.folder / FILE_NAME))
    ]


def _is_still_its_own(tracker: Tracker, home: Home, config: Config, has_news: bool = False) -> bool:
    """False, and the folder is given up, if it has been emptied and set up for another batch."""
    folder_stamp, file_stamp = _stamps(home.folder)
    if home.folder in config.watch or not file_stamp:
        if folder_stamp == GONE and home.folder_stamp not in (None, GONE):
            experiments.stamp_home(tracker, home, GONE, home.file_stamp)
        return True
    is_rewritten = home.file_stamp not in (None, file_stamp)
    if is_rewritten or has_news:
        live = _live_homes(tracker, home.experiment_id, config)
        is_spare = len(live) > 1 and (is_rewritten or live[0].id != home.id)
        if (is_rewritten or is_spare) and (
            known := experiments.known_files(tracker, home.experiment_id)
        ):
            pause = time.time() - max(file.captured for file in known)
            is_set_up_anew = home.folder_stamp != folder_stamp or pause > LONGEST_PAUSE_SECONDS
            if (is_spare or is_set_up_anew) and not _holds_any(tracker, home, known, config):
                experiments.give_up_home(tracker, home)
                return False
    if (home.folder_stamp, home.file_stamp) != (folder_stamp, file_stamp):
        experiments.stamp_home(tracker, home, folder_stamp, file_stamp)
    return True


def _holds_any(
    tracker: Tracker, home: Home, known: list[experiments.KnownFile], config: Config
) -> bool:
    prefix = os.path.join(home.folder, "")
    for file in known:
        with suppress(OSError):
            if file.path.startswith(prefix) and os.stat(file.path).st_mtime == file.modified:
                return True
    return home.experiment_id in _owners(tracker, _pictures_in(home.folder, config))


def _pictures_in(folder: Path, config: Config) -> list[Sighting]:
    with suppress(OSError):
        own = (file for file in scan(folder, folder, config) if file.experiment == folder)
        return sorted(own, key=lambda file: file.modified)
    return []


def _owners(tracker: Tracker, files: list[Sighting]) -> Counter[int]:
    """For each experiment, how many of a sample of these files it has, byte for byte."""
    owners: Counter[int] = Counter()
    for file in files[:: 1 + len(files) // MOST_SAMPLED]:
        with suppress(OSError), open(file.path, "rb") as content:
            sha256 = hashlib.file_digest(content, "sha256").hexdigest()
            owners.update(experiments.experiments_with_content(tracker, sha256))
    return owners


def _recognised(tracker: Tracker, folder: Path, config: Config) -> int | None:
    homes = experiments.homes(tracker)
    if not experiments.all_experiments(tracker):
        return None
    files = _pictures_in(folder, config)
    names = {os.path.basename(file.path) for file in files}
    # Pictures that go into a folder within their own, or around it, leave their experiment.
    is_plain = not _stamps(folder)[1]
    others = {
        home.experiment_id
        for home in homes
        if home.folder in folder.parents
        or (is_plain and (home.file_stamp or folder in home.folder.parents))
    }
    for experiment_id, matches in _owners(tracker, files).most_common():
        known = experiments.known_files(tracker, experiment_id)
        share = sum(os.path.basename(file.path) in names for file in known) / len(known)
        is_mostly_it = share >= 0.5 or 2 * matches >= min(len(files), MOST_SAMPLED)
        live = _live_homes(tracker, experiment_id, config)
        is_whole_copy = share == 1 and any(os.path.exists(file.path) for file in known)
        is_itself = (
            not live or is_whole_copy or any(home.folder.name == folder.name for home in live)
        )
        if experiment_id not in others and is_mostly_it and is_itself:
            return experiment_id
    return next((home.experiment_id for home in homes if _has_moved(home, folder, config)), None)


def _has_moved(home: Home, folder: Path, config: Config) -> bool:
    """For an experiment whose originals have all been archived."""
    if home.file_stamp:
        return home.file_stamp == _stamps(folder)[1] and not home.folder.exists()
    # Format 1 kept no stamps, and its lab folder may have moved before the upgrade.
    lab = config.tracker.parent
    return (
        not home.folder_stamp
        and folder.is_relative_to(lab)
        and not home.folder.is_relative_to(lab)
        and home.folder.parts[-len(folder.relative_to(lab).parts) :]
        == folder.relative_to(lab).parts
    )
