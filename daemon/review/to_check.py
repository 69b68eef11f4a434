"""What needs a person, in the order in which the page lists it."""

from dataclasses import dataclass

from tracker.anomalies.matters import Matter, matters_of
from tracker.naming import file_name
from tracker.record.questions import Question, open_questions
from tracker.store import findings, places, rounds
from tracker.store.database import Tracker


@dataclass(frozen=True)
class Item:
    """A question, a file, or the warnings about one matter."""

    title: str
    kind: str
    source_id: int | None
    partner_id: int | None = None
    message: str = ""
    question: Question | None = None
    matter: Matter | None = None
    path: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}-{self.source_id or self.title}"


def to_check(tracker: Tracker) -> list[Item]:
    """Questions and files first, then the warnings of the latest experiment and day."""
    items = []
    for question in reversed(open_questions(tracker)):
        if held := [file for file in question.files if file.state == "held"]:
            title = file_name(held[0].path) + (f" and {len(held) - 1} more" if held[1:] else "")
            items.append(
                Item(title, "held", held[0].source_id, held[0].rival_id, question=question)
            )
    files = [f for f in places.unsettled_files(tracker) if f.state != "waiting" and not f.question]
    if current := rounds.open_round(tracker):
        files = [file for file in files if (file.source_id or 0) <= current.after_source_id]
    items += [
        Item(file_name(file.path), file.state, file.source_id, message=file.reason, path=file.path)
        for file in sorted(files, key=lambda file: (file.since, file.source_id or 0), reverse=True)
    ]
    matters = matters_of(findings.open_warnings(tracker))
    matters.sort(key=lambda m: (-m.first.experiment_id, -(m.first.day or 0), m.first.id))
    for matter in matters:
        partner_id = next((found.partner_id for found in matter.findings if found.partner_id), None)
        first = matter.first
        items.append(Item(matter.subject, first.kind, first.source_id, partner_id, matter=matter))
    return items
