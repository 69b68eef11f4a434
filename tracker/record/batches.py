"""Takes whose dates cannot belong to one culture: another batch under the same names."""

from collections.abc import Sequence

from tracker.naming import file_name
from tracker.record.takes import ASK, Hold, Take
from tracker.store.database import timestamp

DAY = 86_400
# Nobody retakes a day's picture this much later; weekly batches are further apart.
LONGEST_RETAKE_DELAY = 5 * DAY
# How far the calendar may run ahead of the culture days before it is another culture.
LONGEST_COPY_DELAY = 21 * DAY


def _start(take: Take) -> float:
    """When day 0 was. For a table's row: the latest that it can have been."""
    return (take.captured if take.is_picture else take.files[0].noticed) - take.day * DAY


def of_another_batch(takes: Sequence[Take]) -> dict[Take, Hold]:
    """Each of one organoid's takes that does not fit the history which arrived first."""
    takes = [t for t in takes if t.exclusion is None and t.best.former_state != "overwritten"]
    takes.sort(key=lambda take: take.arrival)
    starts = list(map(_start, takes))
    times = [take.captured for take in takes]
    if not takes or min(max(both) - min(both) for both in (starts, times)) <= LONGEST_RETAKE_DELAY:
        return {}
    copied = {take for take in takes if _dated_by_copying(take, takes)}
    history: list[Take] = []
    rivals: dict[Take, Take] = {}
    for take in takes:
        rival = next((known for known in history if _clash(take, known, copied)), None)
        if rival and not take.is_confirmed:
            rivals[take] = rival
        elif not rival:
            history.append(take)
    # A new batch's later days, and its pictures from other labs, follow its first.
    for stranger, rival in list(rivals.items()):
        for take in history:
            if take.is_picture and stranger.is_picture:
                start = _start(take)
                follows = abs(start - _start(stranger)) < abs(start - _start(rival))
                follows = follows and abs(take.captured - rival.captured) > LONGEST_RETAKE_DELAY
            else:
                follows = take.place == stranger.place
            if follows and take.arrival > rival.arrival and not take.is_confirmed:
                rivals.setdefault(take, rival)
    return {take: Hold(_reason(take, rival), "batch:", rival) for take, rival in rivals.items()}


def _reason(take: Take, rival: Take) -> str:
    def when(one: Take) -> str:
        if one.is_picture:
            return f"day {one.day:g} on {timestamp(one.captured)[:10]}"
        return f"day {one.day:g} in {file_name(one.source.path)}"

    remedy = (
        "Run `organoid-watch experiment new NAME` and move the file into that folder."
        " If it is the same organoid, run `organoid-watch relabel FILE` to confirm its name."
    )
    return (
        f"This organoid was at {when(rival)}, so {when(take)} looks like another batch with the"
        f" same names. {remedy if take.is_picture else ASK}"
    )


def _dated_by_copying(take: Take, takes: Sequence[Take]) -> bool:
    """Pictures of different days with nearly one file time got that time in a bulk copy."""
    return not take.source.time_is_stated and any(
        abs(other.day - take.day) >= 1 and abs(other.captured - take.captured) < DAY / 4
        for other in takes
    )


def _clash(one: Take, other: Take, copied: set[Take]) -> bool:
    earlier, later = sorted((one, other), key=lambda take: take.captured)
    if one.source.modality != other.source.modality or not later.is_picture:
        return False
    if not earlier.is_picture:
        # By the time of its import, the table cannot have had days that the culture had not.
        return _start(later) - _start(earlier) > LONGEST_RETAKE_DELAY and later not in copied
    if one.lab != other.lab:
        return False
    if later in copied and one.slot != other.slot:
        return False
    if later.day <= earlier.day:
        return later.captured - earlier.captured > LONGEST_RETAKE_DELAY
    return _start(later) - _start(earlier) > LONGEST_COPY_DELAY
