"""How well a missed or doubled well is found in the reference study's real rounds of 64.

    python -m benchmarks.slips

Each round is judged by the two before it in the same lab. The detector is not told how many
pictures are to come, as during a round, except in the last two figures.
"""

import random

from benchmarks.anomalies import study_points
from tracker.grouping import grouped
from tracker.record.slips import forecast_from, slips


def study_rounds():
    for points in grouped(study_points(), lambda point: point.lab).values():
        days = [
            {point.organoid_id: point for point in present}
            for _, present in sorted(grouped(points, lambda point: point.moment).items())
        ]
        for place, now in enumerate(days[1:], start=1):
            wells, earlier = sorted(now), days[max(0, place - 2) : place]
            last = forecast_from(
                [[day[w].log_area if w in day else None for day in earlier] for w in wells]
            )
            yield (
                tuple(now[well].log_area for well in wells),
                last,
                tuple(now[w].clone for w in wells),
            )


def figures(every=1):
    rng, rounds, trials = random.Random(0), list(study_rounds()), []
    for new, last, groups in rounds:
        for well in range(0, len(new) - 4, every):
            missed = new[:well] + new[well + 1 :]
            doubled = (*new[: well + 1], new[well] + rng.gauss(0, 0.02), *new[well + 1 : -1])
            for name, taken, is_finished in (
                ("missed", missed, False),
                ("doubled", doubled, False),
                ("missed, by the count", missed, True),
            ):
                found = slips(taken, last, groups, is_finished)
                is_near = any(
                    abs(s.well - well) <= 2 and s.is_missed == (taken is missed) for s in found
                )
                trials += [(f"{name}: found", bool(found)), (f"{name}: within two wells", is_near)]
    shares = {
        name: sum(hit for _, hit in own) / len(own)
        for name, own in grouped(trials, lambda t: t[0]).items()
    }
    alarms = [
        sum(bool(slips(*one, is_finished)) for one in rounds) for is_finished in (False, True)
    ]
    return {
        "rounds": len(rounds),
        "false alarms": alarms[0],
        "rounds held back wrongly": alarms[1],
    } | shares


if __name__ == "__main__":
    for name, value in figures().items():
        print(f"{name:40} {value:.3g}")
