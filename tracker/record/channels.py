"""Which of a capture's channels is measured, where each is a file of its own."""

from collections.abc import Sequence

from tracker.model import ONE_CHANNEL
from tracker.record.captures import Trail


def possible_channels(files: Sequence[Trail], answered: str | None) -> list[str]:
    """Those that may be brightfield: one, where the files, their sidecar or a person settle it.

    A glow on a dark ground is taken only on a person's word.
    """
    lights = {file.name.channel: file.source.light for file in files if file.name.channel}
    said = [channel for channel, light in lights.items() if light == "transmitted"]
    if said or (answered and lights.get(answered) != "other"):
        return said[:1] or [answered or ""]
    return sorted(channel for channel, light in lights.items() if not light)


def is_settled(files: Sequence[Trail], possible: list[str]) -> bool:
    """A whole picture beside its channels settles it too."""
    has_whole = any(file.name.rank < ONE_CHANNEL for file in files)
    return has_whole or len(possible) == 1 or not any(file.name.channel for file in files)
