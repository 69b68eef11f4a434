"""A methods paragraph to paste into a paper. It says only what was done to these data."""

from collections.abc import Iterable
from importlib.metadata import version

import pandas as pd

from tracker.model import IMPORTED, MANUAL
from tracker.naming import counted, in_words
from tracker.report.content import Content
from tracker.report.style import day_range
from tracker.statistics.cysts import REPEAT_CAVEAT
from tracker.statistics.results import Results


def _listed(items: Iterable[str], most: int = 8) -> str:
    entries = list(items)
    return "; ".join(entries[:most]) + (
        f"; and {len(entries) - most} more" if len(entries) > most else ""
    )


def daily_methods(content: Content) -> str:
    parts = [methods(content.results, content.sources)] if len(content.measurements) else []
    if held := sum(files.count for files in content.unsettled):
        parts.append(f"Files held or unreadable, and so not counted: {held}.")
    return " ".join([*parts, *_mri(content)]) or "Nothing has been measured yet."


def methods(results: Results, sources: pd.DataFrame) -> str:
    rows = sources[sources.counts & (sources.modality == "photo")]
    return " ".join(
        [*_measuring(results, rows), *_curation(results, rows, sources), *_statistics(results)]
    )


def organoids_and_dishes(rows: pd.DataFrame) -> str:
    """Once organoids are pooled, an id stands for a dish."""
    is_dish = rows.is_pooled.astype(bool)
    alone, dishes = (rows.organoid_id[which].nunique() for which in (~is_dish, is_dish))
    single, pooled = counted(alone, "organoid"), f"the organoids in {counted(dishes, 'dish')}"
    return f"{single} and {pooled}" if alone and dishes else pooled if dishes else single


def _measuring(results: Results, rows: pd.DataFrame) -> Iterable[str]:
    named = [design.batch for design in results.designs.values() if design.batch]
    batches = counted(rows.experiment.nunique(), "batch") + f" ({_listed(named)})" * bool(named)
    yield (
        f"The projected area of {organoids_and_dishes(rows)} of"
        f" {counted(results.rows.line.nunique(), 'clone')} in {batches} was measured on"
        f" {day_range(rows.day)} ({counted(len(rows), 'measurement')}) with organoid-watch"
        f" {version('organoid-watch')}."
    )
    if models := {
        m: n for m, n in rows.model.value_counts().items() if m not in (IMPORTED, MANUAL)
    }:
        used = _listed(f"{model}, {counted(count, 'picture')}" for model, count in models.items())
        yield (
            f"Outlines were drawn by neural networks (name@SHA-256: {used}),"
            " and shape features follow PyRadiomics' shape2D definitions."
        )
    if imported := int((rows.model == IMPORTED).sum()):
        yield f"Areas imported from a table: {imported:,}."
    sources = {"file": "stated in the picture files", "table": "implied by the imported table"}
    scales = []
    for (lab, source), own in rows.groupby(["lab", "calibration"]):
        values = " to ".join(
            dict.fromkeys(f"{value:.5g}" for value in (own.um_per_px.min(), own.um_per_px.max()))
        )
        scales.append(
            f"{values} µm per pixel"
            f" ({f'{lab}, {sources[source]}' if source in sources else source})"
        )
    if scales:
        yield f"The scale was {_listed(scales)}."


def _curation(results: Results, rows: pd.DataFrame, sources: pd.DataFrame) -> Iterable[str]:
    excluded = sources.exclusion[sources.state == "measured"].dropna().value_counts()
    reasons = _listed(f"{reason}: {count}" for reason, count in excluded.items())
    yield (
        f"Measurements excluded: {excluded.sum()} ({reasons})."
        if len(excluded)
        else "No measurement was excluded."
    )
    if replaced := int((sources.state == "superseded").sum()):
        yield f"Measurements set aside for a retake: {replaced}."
    if corrected := int((rows.model == MANUAL).sum()):
        yield f"Outlines corrected by hand: {corrected}."
    if relabelled := int(rows.is_relabelled.sum()):
        yield f"Pictures relabelled by hand: {relabelled}."
    if unsized := int(rows.area_um2.isna().sum()):
        yield f"Left out for lack of an organoid or a calibration: {unsized}."
    if len(reasons_out := rows.left_out.value_counts()):
        counts = _listed(f"{in_words(kind)}: {count}" for kind, count in reasons_out.items())
        yield f"Left out as perhaps no true size of their organoid: {reasons_out.sum()} ({counts})."
    if warned := int(results.sizes.is_warned.sum()):
        yield f"Measurements included despite an open warning: {warned}."


_TESTS = {
    "clones": "Where a side had several clones, the clone was the replicate: each clone's mean was"
    " adjusted for batch, and the conditions were compared by a t-test among clones, which in a"
    " balanced design is the nested analysis of variance."
    " A condition-by-batch variance was added where its F-test gave p < 0.1.",
    "batches": "Where each side had one clone, the batch was the replicate, in a paired t-test of"
    " batch means; such a result concerns those clones alone.",
    "organoids": "Within one batch of one clone a side, organoids were compared by Welch's t-test;"
    " there clone and batch are confounded, and the result is descriptive.",
}


def _statistics(results: Results) -> Iterable[str]:
    if results.sizes.empty:
        return
    yield f"The {in_words(results.measure)} was analysed as a logarithm, so means are geometric."
    if results.sizes.is_pooled.any():
        yield (
            "Once organoids were pooled, each dish entered as one unit, by the geometric mean of"
            " its organoids. Those that the frame cut were left out of that mean."
        )
    if not results.lab_pairs.empty:
        references = " and ".join(results.by_day.reference_lab.unique())
        yield (
            "The offset between labs, estimated from pictures of the same organoid on the same day,"
            f" was removed (reference: {references}), and its uncertainty added to the intervals."
        )
    if results.by_day.reference_lab.nunique() > 1:
        yield "Labs that shared no organoid were treated as separate strata."
    if results.panel.is_moved.any():
        yield (
            "Measurements from near days were moved to a shared day by their condition's own"
            " growth, and half of each move was added to the uncertainty."
        )
    if results.measure == "area" and not results.condition_growth.empty:
        events = _listed(f"{event.name}, day {event.day:g}" for event in results.events)
        yield (
            "Growth rates are each organoid's least-squares slope of ln(area) on day within a"
            f" phase of the protocol{f' (events: {events})' if events else ''}"
            + (", and were compared over shared days." if results.plan.pairs else ".")
        )
    yield from _comparisons(results)


def _comparisons(results: Results) -> Iterable[str]:
    table = results.comparisons
    if table.p.isna().all():
        return
    pairs = _listed(f"{condition} with {control}" for condition, control in results.plan.pairs)
    yield f"Each condition was compared with its own control within batches ({pairs})."
    yield from (test for level, test in _TESTS.items() if (table.level == level).any())
    family = (
        "over all conditions and days"
        if results.primary is None
        else f"over the conditions on the primary day ({results.primary_day:g}), and separately"
        " over the other days"
    )
    yield (
        "Tests were two-sided. Results are ratios with unadjusted 95% intervals; p values were"
        f" Holm-adjusted {family}."
    )
    if results.by_day.cut.any():
        yield (
            "An organoid cut by the frame gives only a lower bound. Where these were over a quarter"
            " of a condition the comparison was withheld, and otherwise its interval was widened."
        )
    if len(results.doses):
        yield (
            "The response to a dose was each organoid's change from baseline relative to the"
            " vehicle, and was tested for a linear trend with the dose's rank."
            + " The EC50 is that of a four-parameter logistic curve."
            * bool(results.doses.ec50.any())
        )


def _mri(content: Content) -> Iterable[str]:
    if len(content.scans):
        sources = {
            "supplied masks" if part.startswith("files@") else f"the 3D U-Net {part}"
            for model in content.scans.model
            for part in model.split(" + ")
        }
        yield (
            f"MRI volumes ({counted(len(content.scans), 'scan')}) are voxel counts times the voxel"
            f" size in the header, from {' and '.join(sorted(sources))}."
            " Compactness is the absolute difference between the mean intensities of organoid and"
            " medium after min-max normalisation."
        )
    if len(content.diffusion):
        yield (
            "Diffusion means were compared by two-sided Student t-tests with Holm-Šídák correction."
            f" {REPEAT_CAVEAT}"
        )
