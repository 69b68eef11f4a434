"""A methods paragraph to paste into a paper. It says only what was done to this experiment."""

from collections.abc import Iterable
from importlib.metadata import version

from tracker.model import IMPORTED, MANUAL
from tracker.naming import counted
from tracker.report.content import Content
from tracker.report.style import day_range
from tracker.statistics.cysts import REPEAT_CAVEAT


def _listed(items: Iterable[str], most: int = 8) -> str:
    entries = list(items)
    return "; ".join(entries[:most]) + (
        f"; and {len(entries) - most} more" if len(entries) > most else ""
    )


def methods(content: Content) -> str:
    if content.measurements.empty:
        return " ".join(_mri(content)) or "Nothing has been measured yet."
    return " ".join(
        [*_measuring(content), *_curation(content), *_statistics(content), *_mri(content)]
    )


def _measuring(content: Content) -> Iterable[str]:
    rows = content.measurements
    batch = f" (batch {content.design.batch})" if content.design.batch else ""
    yield (
        f"The projected area of {counted(rows.organoid_id.nunique(), 'organoid')} of"
        f" {counted(rows.clone.nunique(), 'clone')}{batch} was analysed on {day_range(rows.day)}"
        f" ({counted(len(rows), 'measurement')}) with organoid-watch {version('organoid-watch')}."
    )
    if models := {
        m: n for m, n in rows.model.value_counts().items() if m not in (IMPORTED, MANUAL)
    }:
        used = _listed(f"{model}, {counted(count, 'picture')}" for model, count in models.items())
        yield (
            f"Outlines were drawn by a convolutional network (name@SHA-256: {used}),"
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


def _curation(content: Content) -> Iterable[str]:
    rows, sources = content.measurements, content.sources
    excluded = sources.exclusion[sources.state == "measured"].dropna().value_counts()
    reasons = _listed(f"{reason}: {count}" for reason, count in excluded.items())
    yield (
        f"Measurements excluded: {excluded.sum()} ({reasons})."
        if len(excluded)
        else "No measurement was excluded."
    )
    if replaced := int((sources.state == "superseded").sum()):
        yield f"Measurements set aside for a retake: {replaced}."
    if held := sum(files.count for files in content.unsettled):
        yield f"Files held or unreadable, and so not counted: {held}."
    if corrected := int((rows.model == MANUAL).sum()):
        yield f"Outlines corrected by hand: {corrected}."
    if relabelled := int(rows.is_relabelled.sum()):
        yield f"Pictures relabelled by hand: {relabelled}."
    if unsized := int(rows.area_um2.isna().sum()):
        yield f"Left out for lack of an organoid or a calibration: {unsized}."
    if warned := len(content.warned & set(content.results.sizes.source_id)):
        yield f"Measurements included despite an open warning: {warned}."


def _statistics(content: Content) -> Iterable[str]:
    results = content.results
    if results.sizes.empty:
        return
    yield "Areas were analysed as logarithms, with the organoid as the unit."
    if not results.lab_pairs.empty:
        references = " and ".join(results.area_by_day.reference_lab.unique())
        yield (
            "The offset between labs, estimated from pictures of the same organoid on the same day,"
            f" was removed (reference: {references}) before each organoid's values were averaged."
        )
    if results.area_by_day.reference_lab.nunique() > 1:
        yield "Labs that shared no organoid were treated as separate strata."
    if not results.clone_growth.empty:
        events = _listed(f"{event.name}, day {event.day:g}" for event in content.design.events)
        yield (
            "Growth rates are each organoid's least-squares slope of ln(area) on day within a"
            f" phase of the protocol{f' (events: {events})' if events else ''}."
        )
    if not results.area_comparison.empty:
        yield (
            f"Clones were compared with {results.control} by two-sided Welch t-tests and are given"
            " as ratios of geometric means with unadjusted 95% intervals; p values were"
            " Holm-adjusted over all clones and days, and separately over all clones and phases."
            " Organoids of a clone are replicates within one batch,"
            " so clone and batch are confounded."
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
