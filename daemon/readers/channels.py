"""Which channel is the transmitted light. It is never taken to be the first."""

import re
from collections.abc import Sequence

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
DARKEST_GROUND = 0.2
"""Of the brightest part. On a darker ground a channel is hardly brightfield."""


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


def transmitted_channel(count: int, descriptions: Sequence[str]) -> int:
    index = 0 if count == 1 else _transmitted(descriptions[:count])
    if index is None:
        raise UnsupportedError(
            f"The file has {count} channels and marks none as transmitted light."
            " Export the brightfield channel alone, or each channel as a file of its own."
        )
    return index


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
    if _transmitted([said]) is not None:
        return "transmitted"
    if re.search(_FLUORESCENT, said, re.I):
        return "other"
    ground, brightest = np.quantile(np.atleast_3d(pixels[::8, ::8]).max(axis=2), [0.7, 0.998])
    return "dark" if ground < DARKEST_GROUND * brightest else ""
