"""Whether two pictures show the same thing, judged by their stored outlines and previews."""

from collections.abc import Callable
from typing import Any, Protocol

from tracker.model import Source
from tracker.store.database import Tracker
from tracker.store.pictures import load_outline, outline_ids, preview_of

LARGEST_AREA_GAP = 0.05
MOST_REMEMBERED = 50_000
_remembered: dict[tuple[object, ...], bool] = {}


class Likeness(Protocol):
    def same_view(self, one: Source, other: Source) -> bool:
        """The same outline in the same part of the frame, at whatever resolution."""

    def same_organoid(self, one: Source, other: Source) -> bool:
        """The same size and edge, wherever it lies and however it has turned."""

    def resaved(self, one: Source, other: Source) -> bool:
        """Alike in every part of the frame, as one picture is after being compressed again."""


class StoredLikeness:
    """Imports its image libraries only when two pictures compete, which few commands see."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

    def same_view(self, one: Source, other: Source) -> bool:
        from tracker.record.shapes import coincide, same_edge, same_greys

        # Two round organoids of one size, both well centred, coincide too.
        return (
            _comparable(one, other, scaled=True)
            and self._ask(coincide, one, other, self._shape)
            and (
                self._ask(same_edge, one, other, self._shape)
                or self._ask(same_greys, one, other, self._preview)
            )
        )

    def same_organoid(self, one: Source, other: Source) -> bool:
        from tracker.record.shapes import same_edge

        return _comparable(one, other, scaled=False) and (
            self._ask(same_edge, one, other, self._shape) or self.same_view(one, other)
        )

    def resaved(self, one: Source, other: Source) -> bool:
        from tracker.record.shapes import same_greys

        return (
            one.flags == other.flags
            and self.same_view(one, other)
            and self._ask(same_greys, one, other, self._preview)
        )

    def _shape(self, source: Source) -> object:
        first = outline_ids(self._tracker, source.picture_id)[0]
        return load_outline(self._tracker, first), source.width

    def _preview(self, source: Source) -> object:
        return preview_of(self._tracker, source.picture_id)

    @staticmethod
    def _ask(
        test: Callable[[Any, Any], bool],
        one: Source,
        other: Source,
        load: Callable[[Source], object],
    ) -> bool:
        """Each new picture of an organoid would otherwise compare all its old ones again."""
        one, other = sorted((one, other), key=lambda source: source.picture_key or "")
        key = (test.__name__, one.picture_key, one.area_px, other.picture_key, other.area_px)
        if (answer := _remembered.get(key)) is None:
            if len(_remembered) > MOST_REMEMBERED:
                _remembered.clear()
            answer = _remembered[key] = test(load(one), load(other))
        return answer


def _comparable(one: Source, other: Source, scaled: bool) -> bool:
    if not (one.area_px and one.width and one.height and other.area_px and other.width):
        return False
    zoom = other.width / one.width if scaled else 1
    same_frame = abs(one.height * zoom - (other.height or 0)) <= 2 * max(1, zoom)
    return same_frame and abs(one.area_px * zoom**2 / other.area_px - 1) <= LARGEST_AREA_GAP
