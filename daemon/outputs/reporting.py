"""Where reports go, and the job that draws one."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from daemon.ingest.experiment_folders import read_designs
from daemon.opening import open_tracker
from daemon.outputs.saving import save
from daemon.service import liveness
from daemon.settings.config import Config
from tracker.naming import file_safe
from tracker.store.database import Tracker
from tracker.store.experiments import active_experiments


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
            content = gather(tracker, self.experiment_id, self.day)
            problem = content.day == date.today() and read_designs(tracker)[1].get(
                self.experiment_id or 0
            )
        problems = {
            "The experiment's settings cannot be read": problem,
            "The tracker is not backed up": content.day == date.today()
            and liveness.noted(self.config, "backup"),
        }
        told = [(title, text) for title, text in problems.items() if text]
        pdf = draw(replace(content, problems=told), self.config.report.paper)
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
