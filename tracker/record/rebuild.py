"""Works out what follows from the facts: who each picture shows, its scale, and what counts."""

from collections.abc import Iterable, Iterator, Sequence

from tracker.decisions import Relabel, Step
from tracker.grouping import grouped
from tracker.model import Source, Verdict
from tracker.naming import file_name
from tracker.record.captures import gather, trails_of
from tracker.record.identity import Rules, decided
from tracker.record.likeness import Likeness, StoredLikeness
from tracker.record.scales import Scales, lab_spellings
from tracker.record.takes import StepsByPicture, Take, outline_in_force, takes_of
from tracker.record.which_counts import Outcome, excluded, held, which_counts
from tracker.store import edits, experiments, scales, sources, verdicts
from tracker.store.database import Tracker


def derive(
    facts: Sequence[Source], steps: Sequence[Step], rules: Rules, scale: Scales, likeness: Likeness
) -> list[Verdict]:
    """A verdict for each source that has no successor. It reads and changes nothing else."""
    on_picture = grouped(steps, lambda step: step.picture_id)
    takes = takes_of(gather(trails_of(facts, steps, rules), likeness), rules, scale, on_picture)
    outcomes: dict[Take, Outcome] = {}
    for take in takes:
        if take.source.is_withdrawn:
            outcomes[take] = Outcome("withdrawn")
        elif take.exclusion is not None and (take.hold or not take.label):
            outcomes[take] = excluded(take)
        elif take.hold:
            outcomes[take] = held(take.hold)
    named = (take for take in takes if take not in outcomes)
    for own in grouped(named, lambda t: (t.experiment_id, t.label and t.label.organoid)).values():
        outcomes |= which_counts(own, likeness, scale)
    return [v for take in takes for v in _verdicts(take, outcomes[take], scale, on_picture)]


def _verdicts(
    take: Take, outcome: Outcome, scale: Scales, on_picture: StepsByPicture
) -> Iterator[Verdict]:
    capture_id = min(source.id for file in take.files for source in file.selves)
    copy = Outcome("duplicate", f"The same capture as {file_name(take.source.path)}.")
    for file in take.files:
        source, is_best = file.source, file is take.best
        own = outcome if is_best or outcome.state == "held" else copy
        yield Verdict(
            source_id=source.id,
            first_source_id=file.selves[0].id,
            reading_id=source.reading_id,
            capture_id=capture_id,
            experiment_id=take.experiment_id,
            label=file.label,
            outline_id=outline_in_force(source, on_picture),
            scale=scale.of(source, file.label) if file.label else None,
            exclusion=take.exclusion if is_best else file.exclusion,
            is_relabelled=any(not rule.by for _, rule in decided(take.steps, Relabel)),
            state=own.state,
            reason=own.reason,
            counts=own.counts,
            question=own.question or (take.open_question if own.counts else None),
            rival_id=own.rival.source.id if own.rival else None,
            doubts=(*take.doubts, *filter(None, [own.doubt])) if own.counts else (),
        )


def rules_of(tracker: Tracker, experiment_ids: Iterable[int]) -> Rules:
    steps = edits.rule_steps(tracker)
    wanted = {*experiment_ids, *(step.experiment_id for step in steps if step.experiment_id)}
    return Rules(steps, {key: experiments.design_of(tracker, key) for key in wanted})


def settle(tracker: Tracker, source_ids: Iterable[int]) -> None:
    """Brings these sources up to date, with all that they bear on. Call it in the transaction
    that changed their facts.
    """
    ids = set(source_ids)
    families: set[sources.Family] = set()
    wanted = sources.families_of(tracker, ids)
    entries = scales.calibrations(tracker)
    derived: list[Verdict] = []
    while wanted:
        while wanted:
            families |= wanted
            new = sources.members_of(tracker, wanted) - ids
            ids |= new
            wanted = sources.families_of(tracker, new) - families
        facts, steps = sources.load_sources(tracker, ids), edits.steps_on(tracker, ids)
        involved = {family[0] for family in families} | {step.experiment_id for step in steps}
        derived = derive(
            facts,
            steps,
            rules_of(tracker, filter(None, involved)),
            Scales(entries, scales.merged_scales(tracker, ids)),
            StoredLikeness(tracker),
        )
        # A take that has gone to another organoid competes with that one's.
        wanted = {(v.experiment_id, v.label.organoid) for v in derived if v.label} - families
    verdicts.store_verdicts(tracker, ids, derived, lab_spellings(entries))


def rebuild(tracker: Tracker) -> None:
    """All verdicts afresh. Findings and growth steps follow at the next analysis."""
    with tracker.transaction():
        verdicts.empty_derived_tables(tracker)
        experiments.mark_stale(tracker, experiments.all_experiments(tracker))
        for ids in sources.ids_by_experiment(tracker):
            settle(tracker, ids)
