"""Adds to one tracker the facts of another that it lacks."""

from collections import Counter
from collections.abc import Mapping

from tracker.model import Picture
from tracker.store import pictures
from tracker.store.database import Row, Tracker
from tracker.store.edits import next_number

_MARKS = ("ended_at", "successor_id")
_READING = (
    "outline_id",
    "captured",
    "captured_at",
    "time_is_stated",
    "stated_um_per_px",
    "offered_um_per_px",
    "light",
)


def clones_named(tracker: Tracker, experiment_id: int) -> set[str]:
    families = tracker.column(
        "SELECT DISTINCT family FROM sources WHERE experiment_id = ?", experiment_id
    )
    return {family.partition("|")[0] for family in families} - {""}


def is_a_watch_folder(tracker: Tracker, experiment_id: int) -> bool:
    sql = "SELECT 1 FROM experiment_folders WHERE experiment_id = ? AND path = ''"
    return bool(tracker.value(sql, experiment_id))


def experiments_in_use(tracker: Tracker) -> dict[int, str]:
    return dict(
        tracker.execute(
            "SELECT id, name FROM experiments WHERE id IN (SELECT experiment_id FROM sources"
            " UNION SELECT experiment_id FROM edit_steps) ORDER BY name"
        )
    )


class Union:
    """Use it within a transaction of `ours`. `experiments` gives our id for each of theirs."""

    def __init__(self, ours: Tracker, theirs: Tracker, experiments: Mapping[int, int]) -> None:
        self._ours, self._theirs, self._experiments = ours, theirs, experiments
        self._pictures: dict[int | None, int | None] = {None: None}
        self._outlines: dict[int | None, int | None] = {None: None}
        self._sources: dict[int | None, int | None] = {None: None}
        self._edits: dict[int | None, int | None] = {None: None}
        self._foreign: set[int] = set()
        self._last_known = ours.value("SELECT coalesce(max(id), 0) FROM sources")
        self.added: Counter[str] = Counter()

    def take_all(self, now: float) -> None:
        self._take_edits()
        self._take_sources(now)
        self._take_readings()
        self._take_scales()
        self._take_steps()

    def _take_edits(self) -> None:
        known = {row["key"]: row for row in self._ours.rows("SELECT * FROM edits")}
        # A calibration is undone in its own PC's config, so here it is only a line of history.
        calibrating = "SELECT edit_id FROM edit_steps WHERE action = 'Recalibrate'"
        for edit in self._theirs.rows(f"SELECT *, id IN ({calibrating}) AS is_local FROM edits"):
            their_id, is_local = edit.pop("id"), edit.pop("is_local")
            if not (own := known.get(edit["key"])):
                number = next_number(self._ours) if edit["number"] and not is_local else None
                self._edits[their_id] = self._ours.insert("edits", edit | {"number": number})
                self.added["edit"] += bool(edit["number"])
                continue
            self._edits[their_id] = own["id"]
            if edit["undone_at"] and not own["undone_at"]:
                undoing = {column: edit[column] for column in ("undone_at", "undone_by")}
                self._ours.table("edits").update(own["id"], undoing)
                self.added["undone edit"] += 1

    def _take_sources(self, now: float) -> None:
        known = {row["key"]: row for row in self._ours.rows("SELECT * FROM sources")}
        identity = self._theirs.setting("identity")
        rows = self._theirs.rows(
            "SELECT s.*, prefix FROM sources s JOIN watch_folders w ON w.id = watch_folder_id"
            " ORDER BY coalesce(merged, noticed), s.id"
        )
        # Those that turned up together stay together, so that the same one of them is first.
        turns = sorted({row["merged"] or row["noticed"] for row in rows})
        places = {turn: place for place, turn in enumerate(turns)}
        for row in rows:
            their_id, prefix = row["id"], row.pop("prefix")
            row |= {
                "path": prefix + row["path"],
                "experiment_id": self._experiments[row["experiment_id"]],
            }
            if row["key"] not in known:
                # They arrive now, so that nothing that counts here has to give way to them.
                own = (
                    row
                    | dict.fromkeys(("id", "reported_on", *_MARKS))
                    | {
                        "origin": row["origin"] or identity,
                        "merged": now + places[row["merged"] or row["noticed"]] * 1e-6,
                        "watch_folder_id": 0,
                        "import_id": self._edits[row["import_id"]],
                        "picture_id": self._picture(row["picture_id"], row["sha256"]),
                    }
                )
                known[row["key"]] = own | {"id": self._ours.insert("sources", own)}
                self.added["file" if row["picture_id"] else "imported row"] += 1
            self._sources[their_id] = known[row["key"]]["id"]
        for row in rows:
            if (own := known[row["key"]])["origin"]:
                self._foreign.add(row["id"])
                self._follow(own, row)

    def _follow(self, own: Row, theirs: Row) -> None:
        """Takes over their marks and, as format 1 rewrote its rows, a former source's name."""
        wanted = {}
        if theirs["ended_at"] and not own["successor_id"]:
            wanted = {"ended_at": theirs["ended_at"]}
            wanted["successor_id"] = self._sources[theirs["successor_id"]]
        if theirs["former_state"] and not theirs["origin"]:
            fixed = ("id", "origin", "merged", "watch_folder_id", "import_id", "picture_id")
            wanted |= {
                column: value
                for column, value in theirs.items()
                if column not in (*fixed, "reported_on", *_MARKS)
            }
        if not wanted.items() <= own.items():
            self._ours.table("sources").update(own["id"], wanted)
            self.added["change"] += own["id"] <= self._last_known

    def _picture(self, their_id: int | None, sha256: str | None) -> int | None:
        if their_id not in self._pictures:
            [(*columns, former_key)] = self._theirs.execute(
                "SELECT key, width, height, jpeg, is_mask, preview_key FROM pictures"
                " JOIN previews ON picture_id = id WHERE id = ?",
                their_id,
            )
            picture = Picture(*columns)
            # Two of their pictures may share a preview, and their edits must not mix.
            known = pictures.find_picture(self._ours, picture, sha256, by_preview=not former_key)
            self._pictures[their_id] = known or pictures.add_picture(
                self._ours, picture, former_key
            )
            for outline_id in pictures.outline_ids(self._theirs, their_id):
                self._outline(outline_id, self._pictures[their_id])
        return self._pictures[their_id]

    def _outline(self, their_id: int | None, picture_id: int | None) -> int | None:
        if their_id and their_id not in self._outlines:
            made_at = self._theirs.value("SELECT made_at FROM outlines WHERE id = ?", their_id)
            outline = pictures.load_outline(self._theirs, their_id)
            self._outlines[their_id] = pictures.add_outline(
                self._ours, picture_id, outline, made_at
            )
        return self._outlines[their_id]

    def _picture_of(self, source_id: int | None) -> int | None:
        found: int | None = self._ours.value(
            "SELECT picture_id FROM sources WHERE id = ?", source_id
        )
        return found

    def _take_readings(self) -> None:
        for their_id in sorted(self._foreign):
            source_id = self._sources[their_id]
            select = f"SELECT {', '.join(_READING)}, read_at FROM readings WHERE source_id = ?"
            own, picture_id = self._ours.rows(select, source_id), self._picture_of(source_id)
            if own and not picture_id:  # a table's row is read only once
                continue
            for row in self._theirs.rows(select, their_id):
                row["outline_id"] = self._outline(row["outline_id"], picture_id)
                if row not in own:
                    self._ours.insert("readings", row | {"source_id": source_id})
                    self.added["change"] += bool(own)

    def _take_scales(self) -> None:
        """The later of theirs and the one merged before."""
        latest = (
            "SELECT * FROM applied_scales WHERE id IN"
            " (SELECT max(id) FROM applied_scales WHERE {} GROUP BY source_id)"
        ).format
        known = {row["source_id"]: row for row in self._ours.rows(latest("is_merged"))}
        for row in self._theirs.rows(latest("TRUE")):
            if row["source_id"] not in self._foreign:
                continue
            row |= {"id": None, "source_id": self._sources[row["source_id"]], "is_merged": 1}
            own = known.get(row["source_id"])
            differs = any(own and own[c] != row[c] for c in ("lab", "objective", "um_per_px"))
            if not own or (differs and row["applied"] >= own["applied"]):
                self._ours.insert("applied_scales", row)
                self.added["new scale"] += bool(own)

    def _take_steps(self) -> None:
        """An edit that was merged before can have grown, as `ingest` adds to one while it runs."""
        taken = Counter(self._ours.column("SELECT edit_id FROM edit_steps"))
        for step in self._theirs.rows("SELECT * FROM edit_steps ORDER BY id"):
            edit_id = self._edits[step["edit_id"]]
            if taken[edit_id]:
                taken[edit_id] -= 1
                continue
            source_id = self._sources[step["source_id"]]
            step |= {
                "id": None,
                "edit_id": edit_id,
                "experiment_id": self._experiments.get(step["experiment_id"]),
                "source_id": source_id,
                "outline_id": self._outline(step["outline_id"], self._picture_of(source_id)),
                "reported_on": None,
            }
            self._ours.insert("edit_steps", step)
