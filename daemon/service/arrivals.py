"""Which files have stopped changing, and which of those goes first. `now` is monotonic."""

import heapq
from bisect import insort
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from daemon.ingest.scanning import Sighting

JUST_SAVED_SECONDS = 300  # allows for a share whose clock is somewhat off


@dataclass
class Arrival:
    file: Sighting
    steady_since: float
    due: float
    announced: bool = False
    """Whether the tracker lists it as waiting."""
    tries: int = 0
    fault: str = ""


class Arrivals:
    def __init__(self, wall_clock: Callable[[], float]) -> None:
        self._wall_clock = wall_clock
        self.pending: dict[str, Arrival] = {}
        self._settling: list[tuple[float, str]] = []
        self._just_saved: dict[Path, list[Arrival]] = {}
        self._backlog: list[Arrival] = []

    def notice(self, file: Sighting, now: float, settle_seconds: float) -> Arrival:
        """Starts the file's wait afresh. A measurement of it that is under way is then void."""
        earlier = self.pending.get(file.path)
        arrival = self.pending[file.path] = Arrival(
            file, now, now, bool(earlier and earlier.announced)
        )
        self.look_again(arrival, now + settle_seconds)
        return arrival

    def look_again(self, arrival: Arrival, due: float) -> None:
        arrival.due = due
        heapq.heappush(self._settling, (due, arrival.file.path))

    def is_current(self, arrival: Arrival) -> bool:
        return self.pending.get(arrival.file.path) is arrival

    def finish(self, arrival: Arrival) -> None:
        if self.is_current(arrival):
            del self.pending[arrival.file.path]

    def next_ready(self, now: float) -> Arrival | None:
        """The person at the microscope comes before any backlog, even one that is still growing."""
        self._queue_settled(now)
        while self._just_saved:
            # A bulk copy can give its files today's date, but it makes a long queue.
            experiment, queue = min(self._just_saved.items(), key=lambda item: len(item[1]))
            arrival = queue.pop()
            if not queue:
                del self._just_saved[experiment]
            if self.is_current(arrival):
                return arrival
        while self._backlog:
            if self.is_current(arrival := self._backlog.pop()):
                return arrival
        return None

    def _queue_settled(self, now: float) -> None:
        older = []
        while self._settling and self._settling[0][0] <= now:
            due, path = heapq.heappop(self._settling)
            if (arrival := self.pending.get(path)) and arrival.due == due:
                arrival.due = -1  # a coarse clock can list it twice
                if abs(self._wall_clock() - arrival.file.modified) < JUST_SAVED_SECONDS:
                    queue = self._just_saved.setdefault(arrival.file.experiment, [])
                    insort(queue, arrival, key=lambda a: a.file.modified)
                else:
                    older.append(arrival)
        # The latest to be noticed goes first, and within one scan the oldest file.
        self._backlog += sorted(older, key=lambda a: (a.steady_since, -a.file.modified))

    def seconds_until_due(self, now: float) -> float:
        return max(0.0, self._settling[0][0] - now) if self._settling else float("inf")

    @property
    def has_backlog(self) -> bool:
        return any(arrival.tries == 0 for arrival in self.pending.values())
