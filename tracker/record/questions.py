"""One question for all the files that are held for one reason."""

from dataclasses import dataclass
from typing import get_args

from tracker.decisions import (
    Meaning,
)
from tracker.grouping import grouped
from tracker.model import Measurement
from tracker.naming import counted
from tracker.store import measurements
from tracker.store.database import Tracker

ANSWERS = {
    "retakes": "They are retakes, and replace the earlier pictures",
    "organoids": "They are other organoids",
    "day": "They are from another day",
    "plate": "They are on another plate",
    "experiment": "They belong to another experiment",
    "same": "They are the same organoids, whatever the dates say",
    "stage": "It is a stage: a time point of its own within the day",
    "objective": "It is the objective",
    "clone": "It is part of the clone's name, such as a treatment",
    "organoid": "It is part of the organoid's id",
    "nothing": "It means nothing",
    "channel": "This channel is the brightfield one",
    "exclude": "They are not to be counted",
}
NEEDS_VALUE = {"day": "DAY", "experiment": "NAME", "objective": "4x"}
_OTHERS = ("day", "experiment", "exclude")
_KINDS = {
    "folder": (
        "{files} in {folder} have names that are in use in another folder.",
        ("plate", "retakes", *_OTHERS),
    ),
    "sitting": (
        "{files} have names that were already used in another sitting.",
        ("day", "retakes", "organoids", "plate", "experiment", "exclude"),
    ),
    "look": (
        "{files} have names that are in use, and do not look like retakes.",
        ("organoids", "retakes", "plate", *_OTHERS),
    ),
    "merged": (
        "{files} have names that another PC has used for other pictures.",
        ("retakes", "organoids", "plate", *_OTHERS),
    ),
    "table": (
        "{files} have names under which {subject} and another source give different sizes.",
        ("experiment", "retakes", "organoids", "plate", "day", "exclude"),
    ),
    "batch": (
        "By their dates, {files} are from another batch with the same names.",
        ("experiment", "same", "day", "exclude"),
    ),
    "plate": ("{files} in {folder} are on no known plate.", ("plate", "experiment", "exclude")),
    "suffix": ("What does _{subject} mean in the names of {files}?", get_args(Meaning)),
    "channel": ("Which channel of {files} is brightfield: {channels}?", ("channel", "exclude")),
    "mask": ("{files} are masks or drawings, and not photographs.", ("exclude",)),
}


@dataclass(frozen=True)
class Question:
    kind: str
    subject: str
    files: list[Measurement]
    """In the order in which they were taken."""

    @property
    def number(self) -> int:
        return min(file.source_id for file in self.files)

    @property
    def experiment_id(self) -> int:
        return self.files[0].experiment_id

    @property
    def is_held(self) -> bool:
        """Otherwise it is about what counted before the upgrade, and still does."""
        return any(file.state == "held" for file in self.files)

    @property
    def answers(self) -> tuple[str, ...]:
        """The likeliest first."""
        return _KINDS[self.kind][1]

    @property
    def channels(self) -> list[str]:
        return self.subject.partition(" ")[2].split(",")

    def value_for(self, answer: str) -> str | None:
        """What must be given with this answer, if anything."""
        if answer == "channel":
            return "|".join(self.channels)
        is_named_by_folder = self.kind == "folder" or (self.kind == "plate" and self.subject)
        return "NAME" if answer == "plate" and not is_named_by_folder else NEEDS_VALUE.get(answer)

    def __str__(self) -> str:
        noun = "picture" if self.files[0].picture_id else "imported row"
        text = _KINDS[self.kind][0].format(
            files=counted(len(self.files), noun),
            folder=self.subject or "the experiment's own folder",
            subject=self.subject,
            channels=" or ".join(self.channels),
        )
        if len(self.files) == 1:
            for many, one in _SINGULARS.items():
                text = text.replace(many, one)
        return text


_SINGULARS = {
    "have names that are": "has a name that is",
    "have names that were": "has a name that was",
    "have names": "has a name",
    "do not look like retakes": "does not look like a retake",
    "are masks or drawings, and not photographs": "is a mask or a drawing, and not a photograph",
    "their dates": "its date",
    "in the names": "in the name",
    " are ": " is ",
}


def open_questions(tracker: Tracker) -> list[Question]:
    """A suffix or a channel is asked about once for all experiments, and anything else in each."""

    def key(one: Measurement) -> tuple[str, int]:
        question = one.question or ""
        return question, 0 if question.startswith(
            ("suffix:", "mask:", "channel:")
        ) else one.experiment_id

    asked = sorted(measurements.asked_about(tracker), key=lambda m: (m.captured or 0, m.source_id))
    questions = [
        Question(question.partition(":")[0], question.partition(":")[2], files)
        for (question, _), files in grouped(asked, key).items()
    ]
    return sorted(questions, key=lambda question: question.number)


def question_about(tracker: Tracker, source_id: int) -> Question | None:
    return next(
        (q for q in open_questions(tracker) if any(f.source_id == source_id for f in q.files)), None
    )
