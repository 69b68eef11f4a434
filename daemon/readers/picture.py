"""What every reader returns or raises, and the limits that all of them keep."""

import math
from dataclasses import dataclass, replace

from daemon.errors import UserError
from models.arrays import Array

LARGEST_FILE_BYTES = 1_000_000_000
LARGEST_PLANE_PIXELS = 150_000_000
LARGEST_STACK_VALUES = 1_000_000_000
SMALLEST_SIDE = 16


class UnreadableError(UserError):
    """Damaged, or not yet written to its end."""


class UnsupportedError(UserError):
    """Sound, but not one picture of one organoid."""


@dataclass(frozen=True)
class Stated:
    """What a file says of itself."""

    um_per_px: float | None = None
    time: float | None = None
    offered_um_per_px: float | None = None
    """A scale that may be a print size, the camera's pitch, or meant for another size."""
    channels: tuple[str, ...] = ()
    """Whatever describes each channel of the capture."""

    def otherwise(self, other: "Stated") -> "Stated":
        return Stated(**{key: value or getattr(other, key) for key, value in vars(self).items()})

    def doubted(self) -> "Stated":
        offered = self.offered_um_per_px or self.um_per_px
        return replace(self, um_per_px=None, offered_um_per_px=offered)


@dataclass(frozen=True)
class Picture:
    pixels: Array
    """(height, width) grey or (height, width, 3) RGB."""
    stated: Stated
    saved: float | None = None
    """When a program last saved it, which may be long after the capture."""
    is_whole: bool = False
    """Its own structure shows that it was written to its end."""


def incomplete(detail: str) -> UnreadableError:
    return UnreadableError(f"The file is incomplete or damaged ({detail}). Save or copy it again.")


def undecodable(name: str = "The file") -> UnreadableError:
    return UnreadableError(
        f"{name} cannot be decoded. If it is incomplete, save or copy it again. If it opens"
        " elsewhere, it is a kind that is not supported, so export it in a plainer format."
    )


def check_size(width: int, height: int, *other_sizes: int) -> None:
    """Call with the header's numbers, before any memory is spent."""
    if width * height > LARGEST_PLANE_PIXELS:
        raise UnsupportedError(
            f"The picture is {width} x {height},"
            f" over the limit of {LARGEST_PLANE_PIXELS // 10**6} megapixels. Export it smaller."
        )
    if width * height * math.prod(other_sizes) > LARGEST_STACK_VALUES:
        raise UnsupportedError("The stack holds over a billion values. Export one plane of it.")
    if min(width, height) < SMALLEST_SIDE:
        raise UnsupportedError(
            f"The picture is only {width} x {height} pixels. Save it at full size."
        )
