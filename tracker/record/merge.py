"""Takes in another PC's tracker: a union of facts, from which everything is worked out afresh."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tracker.decisions import Note, Signature, Step
from tracker.errors import NotATrackerError, RefusedChangeError, TrackerError
from tracker.naming import counted
from tracker.record.batches import LONGEST_COPY_DELAY
from tracker.record.rebuild import settle
from tracker.record.settings import adopt_design
from tracker.store import edits, experiments, places, sources, union
from tracker.store.database import Tracker
from tracker.store.file_format import format_version


@dataclass(frozen=True)
class Merged:
    added: Counter[str]
    """How many of each kind of fact were new."""
    remarks: list[str]


@contextmanager
def copy_of(path: Path) -> Iterator[Tracker]:
    """Even reading a tracker in its place would write files beside it, and could not upgrade it."""
    parts = [path.with_name(path.name + end) for end in ("", "-wal")]

    def stamps() -> list[tuple[int, int]]:
        return [(part.stat().st_size, part.stat().st_mtime_ns) for part in parts if part.exists()]

    if not path.is_file():
        raise RefusedChangeError(f"There is no file {path}.")
    with TemporaryDirectory() as scratch:
        copy, before = Path(scratch) / path.name, stamps()
        for part in filter(Path.exists, parts):
            shutil.copyfile(part, copy.with_name(part.name))
        if stamps() != before:
            raise RefusedChangeError(
                f"{path} is being written to. Try again, or merge a copy from `organoid-watch"
                " backup`."
            )
        try:
            version = format_version(copy)
        except NotATrackerError:
            version = 0
        except TrackerError as error:
            raise type(error)(str(error).replace(str(copy), str(path))) from error
        if not version:
            raise NotATrackerError(f"{path} is not a tracker, or is damaged. Nothing was merged.")
        with Tracker(copy) as other:
            yield other


def merge(
    ours: Tracker, theirs: Tracker, source: str, joins: Mapping[str, str], signature: Signature
) -> Merged:
    """`joins` gives, for some of their experiments, the name that each is to have here."""
    remarks: list[str] = []
    chosen = {experiments.experiment_named(theirs, name): own for name, own in joins.items()}
    with ours.transaction():
        ids = {
            their_id: _counterpart(ours, theirs, their_id, chosen.get(their_id), remarks)
            for their_id in union.experiments_in_use(theirs)
        }
        facts = union.Union(ours, theirs, ids)
        facts.take_all(time.time())
        for their_id, own_id in ids.items():
            design, own = (
                experiments.design_of(theirs, their_id),
                experiments.stored_design(ours, own_id),
            )
            adopt_design(ours, own_id, design, is_merged=True)
            if differing := [
                p
                for p, v in vars(design).items()
                if v and getattr(own, p) not in (v, None, (), "") and p not in ("stages", "sheet")
            ]:
                name = experiments.experiment_name(ours, own_id)
                remarks.append(
                    f"{name} keeps this PC's {' and '.join(differing)}; the other's differs."
                )
        if added := +facts.added:
            listed = ", ".join(counted(count, kind) for kind, count in added.items())
            edit_id, _ = edits.add_edit(ours, signature, can_be_undone=False)
            summary = f"Merged {source}: {listed}"
            edits.add_steps(
                ours, edit_id, [Step(Note(), summary, key) for key in set(ids.values())]
            )
            settle(ours, sources.ids_with_suffix(ours))
            for own_id in set(ids.values()):
                settle(ours, sources.ids_in(ours, own_id))
            experiments.mark_stale(ours, ids.values())
    if unread := [file for file in places.unsettled_files(theirs) if file.source_id is None]:
        remarks.append(
            f"Left behind, as the other PC could not read them: {counted(len(unread), 'file')}."
        )
    return Merged(added, remarks)


def _counterpart(
    ours: Tracker, theirs: Tracker, their_id: int, wanted: str | None, remarks: list[str]
) -> int:
    name = experiments.experiment_name(theirs, their_id)
    own_keys, their_keys = (
        experiments.experiments_by_key(ours),
        experiments.experiments_by_key(theirs),
    )
    keys = [key for key, owner in their_keys.items() if owner == their_id]
    if own_id := next((own_keys[key] for key in keys if key in own_keys), None):
        if wanted and experiments.find_experiment(ours, wanted) != own_id:
            raise RefusedChangeError(
                f"Their {name} is already {experiments.experiment_name(ours, own_id)} here."
                " Nothing was merged."
            )
        experiments.add_keys(ours, own_id, keys)
        return own_id
    own_id = experiments.find_experiment(ours, wanted or name)
    if own_id and not wanted:
        is_taken = any(owner == own_id and key in their_keys for key, owner in own_keys.items())
        if is_taken or not _is_same_batch(ours, own_id, theirs, their_id):
            own_id = experiments.add_experiment(ours, name, keys)
            remarks.append(
                f"Their {name} is {experiments.experiment_name(ours, own_id)} here, as its dates or"
                f" clones do not fit this PC's {name}."
            )
            return own_id
    if own_id:
        experiments.add_keys(ours, own_id, keys)
        remarks.append(f"Their {name} and this PC's {wanted or name} are now one experiment.")
    return own_id or experiments.add_experiment(ours, wanted or name, keys)


def _is_same_batch(ours: Tracker, own_id: int, theirs: Tracker, their_id: int) -> bool:
    """Namesakes are, if they were seeded at one time. Every PC has an inbox, so that needs more."""
    own, their = (
        experiments.culture_start(ours, own_id),
        experiments.culture_start(theirs, their_id),
    )
    if own and their and abs(own - their) > LONGEST_COPY_DELAY:
        return False
    clones = union.clones_named(ours, own_id)
    is_named_by_chance = union.is_a_watch_folder(ours, own_id)
    return not (
        is_named_by_chance and clones and clones.isdisjoint(union.clones_named(theirs, their_id))
    )
