"""Which channel is the transmitted light. It is never taken to be the first."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from daemon.naming.file_names import channel_of
from daemon.readers.picture import UnsupportedError
from models.arrays import Array
from tracker.model import Light

_BEST_FIRST = (
    r"bright|\bbf\b|hellfeld",
    r"transmi|\btl\b|\btrans\b|\bt[ -]?pmt|\besid|\bphase|\bph\d?\b|\bdic\b|oblique|\bpgc\b",
)
_FLUORESCENT = r"fluo|dapi|hoechst|[cgry]fp|cherry|tomato|alexa|\baf\d|\bcy\d|fitc|tritc|dsred"
DARKEST_GROUND = 0.25
"""Of the way from the darkest part to the brightest. Brightfield's ground lies higher."""


def _own_words(descriptions: Sequence[str]) -> list[str]:
    """What all channels say, such as the file's name in ImageJ's labels, tells none apart."""
    words = [re.findall(r"[^\W_]+", re.sub(r" - .*\.\w+( .*)?$", "", one)) for one in descriptions]
    shared = set.intersection(*map(set, words)) if len(words) > 1 else set()
    return [" ".join(word for word in own if word not in shared) for own in words]


def _transmitted(descriptions: Sequence[str]) -> int | None:
    own = _own_words(descriptions)
    found = (
        at for best in _BEST_FIRST for at, text in enumerate(own) if re.search(best, text, re.I)
    )
    return next(found, None)


def _unmarked_light(description: str, pixels: Array) -> Light:
    if re.search(_FLUORESCENT, description, re.I):
        return "other"
    sample = np.atleast_3d(pixels[::8, ::8]).max(axis=2)
    darkest, ground, brightest = np.quantile(sample, [0.002, 0.7, 0.998])
    return "" if ground - darkest > DARKEST_GROUND * (brightest - darkest) else "dark"


def transmitted_channel(
    count: int, descriptions: Sequence[str], pixels_of: Callable[[int], Array]
) -> int:
    """The one that is marked, or else the only one that is no dye and no glow on a dark ground."""
    if (marked := 0 if count == 1 else _transmitted(descriptions[:count])) is not None:
        return marked
    said = dict(enumerate(descriptions))
    lit = [at for at in range(count) if not _unmarked_light(said.get(at, ""), pixels_of(at))]
    if len(lit) != 1:
        raise UnsupportedError(
            f"The file has {count} channels and marks none as transmitted light."
            " Export the brightfield channel alone, or each channel as a file of its own."
        )
    return lit[0]


def light_of(file_name: str, descriptions: Sequence[str], pixels: Array) -> Light:
    """Of a file that is one channel of a capture, by its name and its sidecar's list of them."""
    mark = channel_of(file_name)
    if number := re.fullmatch(r"(ch?)(\d+)", mark):
        index, best = int(number[2]) - (number[1] == "c"), _transmitted(descriptions)
        if best is not None and index < len(descriptions):
            return "transmitted" if index == best else "other"
        said = " ".join(descriptions[index : index + 1])
    elif not (said := mark):
        return ""
    return "transmitted" if _transmitted([said]) is not None else _unmarked_light(said, pixels)
