"""Findings as people are shown them: those of one picture, or of one cause, as one matter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tracker.anomalies.finding import Finding, Kind
from tracker.anomalies.points import Moment, moment_name
from tracker.grouping import grouped
from tracker.naming import stage_order
from tracker.store.findings import StoredFinding

PRECEDENCE = {kind.value: place for place, kind in enumerate(Kind)}


def with_summaries(findings: Iterable[Finding]) -> list[Finding]:
    """In order of precedence. The first of a picture's findings gets all that they say."""
    told = []
    for alike in grouped(findings, lambda f: (f.subject, f.severity)).values():
        alike.sort(key=lambda finding: PRECEDENCE[finding.kind])
        signers = " and ".join(
            dict.fromkeys(f.accepted_by for f in alike if f.accepted_by is not None)
        )
        closing = f" Accepted by {signers}." if signers else ""
        summary = " ".join(finding.message for finding in alike) + closing
        alike[-1] = replace(alike[-1], message=alike[-1].message + closing)
        told += [replace(alike[0], summary=summary), *alike[1:]]
    return told


@dataclass(frozen=True)
class Matter:
    findings: Sequence[StoredFinding]
    """One of each kind, in order of precedence."""

    @property
    def first(self) -> StoredFinding:
        return self.findings[0]

    @property
    def message(self) -> str:
        return " ".join(finding.message for finding in self.findings)

    @property
    def moment(self) -> Moment | None:
        day, stage = self.first.day, self.first.stage
        return None if day is None else (day, stage_order(stage), stage)

    @property
    def subject(self) -> str:
        first = self.first
        who = f"{first.org_id} ({first.clone})" if first.org_id else first.whom or "All clones"
        parts = [who, self.moment and moment_name(self.moment), first.lab]
        more = f" and {first.alike - 1} more" if first.alike > 1 else ""
        return ", ".join(filter(None, parts)) + more


def matters_of(findings: Iterable[StoredFinding]) -> list[Matter]:
    ordered = sorted(findings, key=lambda finding: PRECEDENCE[finding.kind])
    return list(
        map(Matter, grouped(ordered, lambda f: (f.experiment_id, f.cause, f.severity)).values())
    )
