"""What is wrong with a single picture, its scale or its name."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from rapidfuzz.distance import OSA

from tracker.anomalies.finding import Finding, Kind, about
from tracker.anomalies.points import Experiment, Point
from tracker.grouping import grouped
from tracker.model import REFERENCE_STUDY, SizeGate
from tracker.naming import name_key

LARGEST_SCALE_MISMATCH = 0.03
FEWEST_ESTABLISHED = 3

FLAG_MESSAGES = {
    "cystic": "The classifier takes it for cystic, which would inflate its size."
    " Look at it, and mark it cystic or not.",
    "empty_mask": "The MRI scan's organoid mask is empty, so there is no volume."
    " Supply another mask.",
    "mask_geometry": "A mask or map does not have the MRI scan's position in its header, and was"
    " matched voxel by voxel. Check the outlines on the slices.",
    "no_organoid": "No organoid was found, so there is no size."
    " Retake the picture, or draw the outline.",
    "several_organoids": "There are {count} organoids in the picture, and the size is the"
    " largest one's. Choose the right one under Fix outline or, if it is a dish, set the"
    " experiment's pooled_from_day.",
    "cut_by_frame": "The frame cuts the organoid, so its area is a lower bound."
    " Retake it centred or at a lower magnification.",
    "out_of_focus": "The picture is out of focus, so the edge is uncertain. Retake it.",
    "bad_exposure": "The picture is too dark, or the organoid is burnt out."
    " Retake it with another exposure.",
    "doubtful_outline": "The outline is doubtful: the model's two opinions agree by"
    " {confidence:.0%}. Look at it, and accept or correct it.",
}


def picture_findings(experiment: Experiment) -> Iterator[Finding]:
    # Once a person has confirmed the scale that a lab's files suggest, they are to be believed.
    confirmed = {p.lab for p in experiment.points if _agrees(p.offered_um_per_px, p.um_per_px)}
    for point in experiment.points:
        for flag in point.flags.split(","):
            if flag in FLAG_MESSAGES:
                yield about(
                    point,
                    Kind(flag),
                    FLAG_MESSAGES[flag].format(
                        count=point.organoid_count, confidence=point.confidence or 0
                    ),
                )
        if other := experiment.namesakes.get(point.source_id):
            folder, name = ["", *other.replace("\\", "/").split("/")][-2:]
            message = (
                f"The very same picture also counts as {folder}/{name}."
                " Exclude the one that is wrong."
            )
            yield about(point, Kind.same_picture, message)
        yield from _scale_findings(point, point.lab in confirmed)
        yield from _gate_findings(point, experiment.design.size_gates)
    for scan in experiment.scans:
        flags = filter(None, scan.flags.split(","))
        yield from (about(scan, Kind(flag), FLAG_MESSAGES[flag]) for flag in flags)
    for point in (*experiment.points, *experiment.scans):
        for kind, message in json.loads(point.doubts) if point.doubts else ():
            yield about(point, Kind(kind), message)
    yield from _clone_typos(
        experiment.points, {sample.clone for sample in experiment.design.samples}
    )


def _agrees(stated: float | None, used: float | None) -> bool:
    return bool(stated and used and abs(stated / used - 1) <= LARGEST_SCALE_MISMATCH)


def _scale_findings(point: Point, believes_offers: bool) -> Iterator[Finding]:
    stated = point.stated_um_per_px or (point.offered_um_per_px if believes_offers else None)
    if "no_calibration" in point.flags:
        if point.width:
            objective = f" --objective {point.objective}" if point.objective else ""
            message = (
                f"No calibration fits {point.lab} at {point.width} x {point.height}"
                f" pixels{' and ' + point.objective if point.objective else ''},"
                " so there are no sizes in µm. Add a [[calibration]] to the config, or run:"
                f" organoid-watch calibrate --lab {point.lab} --image-size"
                f" {point.width}x{point.height}{objective} --um LENGTH --px LENGTH"
            )
        else:
            message = (
                f"The table gives pixels, and the config has no single calibration for {point.lab}."
                " Add one, or import the areas in µm²."
            )
        if point.offered_um_per_px:
            message += (
                f" The file suggests {point.offered_um_per_px:.5g} µm per pixel, which may be a"
                " print size, the camera's own pixel, or meant for another size. If it is right,"
                f" confirm it with --um {point.offered_um_per_px:.6g} --px 1."
            )
        if point.objective in ("", "5x") and any(
            name_key(entry.lab) == name_key(point.lab)
            and (point.width, point.height) in (entry.image_size, (None, None))
            for entry in REFERENCE_STUDY
        ):
            message += (
                " Only if it is from the reference study's own microscope, run:"
                " organoid-watch calibrate --reference-study"
            )
        yield about(point, Kind.no_calibration, message)
    elif stated and point.um_per_px and not _agrees(stated, point.um_per_px):
        message = (
            f"The file says {stated:.4g} µm per pixel;"
            f" the config's {point.um_per_px:.4g} was used. Check which objective was in place,"
            " and which one the microscope's software was set to."
        )
        yield about(point, Kind.scale_mismatch, message)


def _gate_findings(point: Point, gates: tuple[SizeGate, ...]) -> Iterator[Finding]:
    diameter = point.equivalent_diameter_um
    for gate in gates:
        if diameter and gate.first_day <= point.day <= gate.last_day:
            for limit, side, sign in (
                (gate.min_diameter_um, "under", -1),
                (gate.max_diameter_um, "over", 1),
            ):
                if limit and (diameter - limit) * sign > 0:
                    message = (
                        f"At {diameter:.0f} µm across it is {side} the gate of {limit:g} µm"
                        " for this day. Decide whether to keep it."
                    )
                    yield about(point, Kind.outside_size_gate, message)


def likely_lab(typed: str, established: Iterable[str]) -> str | None:
    """One that is a slip or two away."""
    distances = {lab: OSA.distance(name_key(typed), name_key(lab)) for lab in established}
    near = [lab for lab, distance in distances.items() if 0 < distance <= 1 + (len(lab) > 5)]
    return None if 0 in distances.values() else min(near, key=distances.__getitem__, default=None)


def _clone_typos(points: list[Point], listed: set[str]) -> Iterator[Finding]:
    """Real clones can differ in one character too, but then each has a history, or is listed."""
    by_clone = grouped(points, lambda point: point.clone)
    sizes = Counter({clone: len(members) for clone, members in by_clone.items()})
    for clone, members in by_clone.items():
        own = {(point.org_id, point.lab, point.moment) for point in members}
        for other, size in sizes.most_common():
            if clone in listed or size < max(FEWEST_ESTABLISHED, 2 * len(members)):
                break
            one_slip_apart = OSA.distance(name_key(clone), name_key(other), score_cutoff=1) <= 1
            if not one_slip_apart or own & {(p.org_id, p.lab, p.moment) for p in by_clone[other]}:
                continue
            if len({p.moment for p in members}) > 1 and len(members) >= FEWEST_ESTABLISHED:
                continue
            message = (
                f"The clone {clone} is one character away from {other}, which has {size}"
                " measurements. If it is a typo, rename the file; if not, accept this warning."
            )
            yield from (about(point, Kind.clone_typo, message) for point in members)
            break
