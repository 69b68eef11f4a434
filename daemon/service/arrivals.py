"""Which files have stopped changing, and which of those goes first. Times are monotonic."""

import heapq
from dataclasses import dataclass

from daemon.ingest.scanning import Sighting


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
    def __init__(self) -> None:
        self.pending: dict[str, Arrival] = {}
        self._settling: list[tuple[float, str]] = []
        self._ready: list[Arrival] = []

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
        """The latest to settle: the person at the microscope comes before any backlog."""
        settled = []
        while self._settling and self._settling[0][0] <= now:
            due, path = heapq.heappop(self._settling)
            if (arrival := self.pending.get(path)) and arrival.due == due:
                arrival.due = -1  # a coarse clock can list it twice
                settled.append(arrival)
        # Within one scan, the oldest file first.
        self._ready += sorted(settled, key=lambda a: (a.steady_since, -a.file.modified))
        while self._ready:
            if self.is_current(arrival := self._ready.pop()):
                return arrival
        return None

    def seconds_until_due(self, now: float) -> float:
        return max(0.0, self._settling[0][0] - now) if self._settling else float("inf")

    @property
    def has_backlog(self) -> bool:
        return any(arrival.tries == 0 for arrival in self.pending.values())
