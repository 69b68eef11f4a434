"""What every reader returns or raises, and the limits that all of them keep."""

import math
from dataclasses import dataclass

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

    def otherwise(self, other: "Stated") -> "Stated":
        return Stated(self.um_per_px or other.um_per_px, self.time or other.time)


@dataclass(frozen=True)
class Picture:
    pixels: Array
    """(height, width) grey or (height, width, 3) RGB."""
    stated: Stated
    saved: float | None = None
    """When a program last saved it, which may be long after the capture."""


def incomplete(detail: str) -> UnreadableError:
    return UnreadableError(f"The file is incomplete or damaged ({detail}). Save or copy it again.")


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
