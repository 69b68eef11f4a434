"""Where reports go, and the job that draws one."""

from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from uuid import uuid4

from daemon.config import Config
from daemon.opening import open_tracker
from tracker.database import Tracker
from tracker.experiments import active_experiments
from tracker.records import file_safe


def report_path(config: Config, experiment: str, day: date) -> Path:
    return config.report.folder / f"{day}_{file_safe(experiment)}.pdf"


@dataclass(frozen=True)
class WriteReport:
    config: Config
    experiment_id: int | None
    target: Path
    day: date | None = None
    """An earlier day to rebuild, or None for all that is known now."""

    def __call__(self) -> Path:
        from tracker.report.content import gather
        from tracker.report.document import draw

        with open_tracker(self.config) as tracker:
            pdf = draw(gather(tracker, self.experiment_id, self.day), self.config.report.paper)
        return save(pdf, self.target)


def reports_now(
    tracker: Tracker,
    config: Config,
    chosen: dict[int, str] | None,
    day: date | None,
    out: Path | None,
) -> list[WriteReport]:
    """`out` gets the experiment with the latest news; the others get their names added to it."""
    experiments = chosen or active_experiments(tracker, day or date.today())
    if not experiments:
        return [
            WriteReport(config, None, out or report_path(config, "empty", day or date.today()), day)
        ]
    jobs = []
    for place, (experiment_id, name) in enumerate(experiments.items()):
        target = out.with_stem(f"{out.stem}_{file_safe(name)}") if out and place else out
        jobs.append(
            WriteReport(
                config, experiment_id, target or report_path(config, name, day or date.today()), day
            )
        )
    return jobs


def save(content: bytes, target: Path) -> Path:
    """Whole or not at all, and under a second name if a viewer has the first one open."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        raise IsADirectoryError(21, "It is a folder, where a file's name is needed", str(target))
    partial = target.with_name(f".{target.name}.{uuid4().hex[:8]}.part")
    try:
        partial.write_bytes(content)
        try:
            return partial.replace(target)
        except PermissionError:
            others = (target.with_stem(f"{target.stem} ({number})") for number in count(2))
            return partial.replace(next(other for other in others if not other.exists()))
    finally:
        partial.unlink(missing_ok=True)
