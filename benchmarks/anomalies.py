"""How often the anomaly rules warn on the reference study's sizes, clean and with faults put in.

    python -m benchmarks.anomalies [--rounds 40]

The rules see only the days up to the faulty one, as they would on the day itself.
"""

import argparse
import csv
import os
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

from daemon.naming.file_names import identify
from tracker.anomalies.matters import with_summaries
from tracker.anomalies.points import Experiment, Point
from tracker.anomalies.survey import survey
from tracker.model import Design

DATA = Path(os.environ.get("ORGANOID_WATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def table(name):
    with (DATA / "study" / name).open() as file:
        return list(csv.DictReader(file))


def study_points():
    points = []
    for number, row in enumerate(table("sizes.csv")):
        label = identify(row["img_id"] + ".jpg").label
        identity = (label.org_id, label.clone, label.day, label.lab, label.stage, "")
        areas = (float(row["org_size_px2"]), float(row["org_size_mikrometer2"]))
        ids = (number, int(row["org_id"]), None, number)
        points.append(Point(*ids, *identity, *areas, *[None] * 5, "", *[None] * 4))
    return points


def warnings(points):
    ordered = sorted(points, key=lambda point: (point.moment, point.lab))
    found = survey(Experiment(1, Design(), ordered, set(), {}, {}))
    return [finding for finding in found if finding.severity == "warning"]


def warned(points, areas, until):
    """The kind of warning on each row, after giving some rows other areas."""
    changed = [
        replace(point, area_um2=areas[point.source_id]) if point.source_id in areas else point
        for point in points
        if point.moment <= until
    ]
    leading = (f for f in with_summaries(warnings(changed)) if f.point and f.summary)
    return {f.point.source_id: f.kind for f in leading}


def scaled_rows(points, factor, rounds, rng):
    kinds = Counter()
    for _ in range(rounds):
        for moment in sorted({point.moment for point in points}):
            rows = [point for point in points if point.moment == moment]
            # One organoid of each clone, so that the faults do not meet.
            chosen = {point.clone: point for point in rng.sample(rows, len(rows))}.values()
            areas = {p.source_id: p.area_um2 * factor ** rng.choice([-1, 1]) for p in chosen}
            found = warned(points, areas, moment)
            kinds.update(found.get(key) for key in areas)
    return kinds


def swapped_rows(points, rounds, rng):
    kinds = Counter()
    while kinds.total() < rounds * 22:
        one = rng.choice(points)
        other = rng.choice([p for p in points if (p.moment, p.lab) == (one.moment, one.lab)])
        if one.area_um2 / other.area_um2 >= 1.5:
            areas = {one.source_id: other.area_um2, other.source_id: one.area_um2}
            found = warned(points, areas, one.moment)
            kinds.update(found.get(key) for key in areas)
    return kinds


def covered(points, findings):
    """Rows that are warned about singly or as part of a group."""
    return {
        point.source_id
        for finding in findings
        for point in points
        if (
            point is finding.point
            if finding.organoid_id
            else finding.clone in (None, point.clone)
            and finding.lab in (None, point.lab)
            and finding.moment in (None, point.moment)
        )
    }


def share_warned(kinds):
    return 1 - kinds[None] / kinds.total()


def figures(rounds):
    rng, points = random.Random(0), study_points()
    lab_a = [point for point in points if point.lab == "LabA"]
    predicted = {r["img_id"]: float(r["segformer_px2"]) for r in table("published_predictions.csv")}
    ratios = [predicted[r["img_id"]] / float(r["org_size_px2"]) for r in table("sizes.csv")]
    modelled = [replace(p, area_um2=p.area_um2 * r) for p, r in zip(points, ratios, strict=True)]
    errors = {number for number, ratio in enumerate(ratios) if abs(ratio - 1) > 0.25}
    caught = covered(modelled, warnings(modelled))
    fourfold, swaps = scaled_rows(points, 4, rounds, rng), swapped_rows(points, rounds, rng)
    return {
        "clean: rows warned": len(covered(points, warnings(points))) / len(points),
        "clean, one lab: rows warned": len(covered(lab_a, warnings(lab_a))) / len(lab_a),
        "1.5-fold: warned": share_warned(scaled_rows(points, 1.5, rounds, rng)),
        "1.5-fold, one lab: warned": share_warned(scaled_rows(lab_a, 1.5, rounds, rng)),
        "4-fold: warned": share_warned(fourfold),
        "4-fold: as a wrong objective": fourfold["wrong_objective"] / fourfold.total(),
        "swapped: warned": share_warned(swaps),
        "swapped: as a swap": swaps["swapped_labels"] / swaps.total(),
        "swapped, one lab: warned": share_warned(swapped_rows(lab_a, rounds, rng)),
        "SegFormer: errors over 25% warned": len(errors & caught) / len(errors),
        "SegFormer: rows warned": len(caught) / len(points),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    for name, share in figures(parser.parse_args().rounds).items():
        print(f"{name:36} {share:6.1%}")
