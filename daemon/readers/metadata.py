"""Scales and times as vendors write them. Whatever is doubtful gives None."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from daemon.naming.optics import LARGEST_UM_PER_PX, SMALLEST_UM_PER_PX
from daemon.readers.picture import Stated

UM_PER_UNIT = {"m": 1e6, "cm": 1e4, "mm": 1e3, "nm": 1e-3} | dict.fromkeys(
    ("um", "\u00b5m", "\u03bcm", "\\u00b5m", "micron", "microns", "micrometer"), 1.0
)
_FIRST_PLAUSIBLE_YEAR = 2003  # a camera whose clock was never set starts in 1970, 1980 or 2000
_FILETIME_OF_1970 = 11_644_473_600


def number(text: object) -> float | None:
    """Takes a decimal point or comma; where both occur, the last is the decimal one."""
    spelt = re.sub(r"[.,](?=.*[.,])", "", str(text).strip()[:40]).replace(",", ".")
    try:
        return float(spelt)
    except ValueError:
        return None


def scale(x: float | None, y: float | None, um_per_unit: float | None) -> float | None:
    """µm per pixel, if it is believable and the pixels are square."""
    if not x or not um_per_unit or (y and not abs(y / x - 1) < 0.01):
        return None
    um_per_px = x * um_per_unit
    is_placeholder = abs(um_per_px - 1) < 1e-9
    return (
        um_per_px
        if SMALLEST_UM_PER_PX <= um_per_px <= LARGEST_UM_PER_PX and not is_placeholder
        else None
    )


def moment(text: object) -> float | None:
    """From ISO 8601 or EXIF. Dates such as 03/04/2027 could mean two days and are not read."""
    try:
        return _believable(
            datetime.fromisoformat(re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", str(text).strip("\0 \n")))
        )
    except ValueError:
        return None


def _believable(when: datetime) -> float | None:
    return when.timestamp() if _FIRST_PLAUSIBLE_YEAR <= when.year < 2200 else None


def named(root: Element, name: str) -> Iterator[Element]:
    """Namespaces vary between versions, so only local names are matched."""
    return (element for element in root.iter() if element.tag.rpartition("}")[2] == name)


def text_of(root: Element, *names: str) -> str | None:
    """The text at the end of a chain of nested names, or an attribute of the last name."""
    if not names:
        return root.text
    if len(names) == 1 and names[0] in root.attrib:
        return root.attrib[names[0]]
    return next(filter(None, (text_of(e, *names[1:]) for e in named(root, names[0]))), None)


def from_las(root: Element, width: int) -> Stated:
    """Leica LAS and LAS EZ: `.eax` and `.cal.xml`."""
    time = moment(text_of(root, "AcquiredDate"))
    if metres := number(text_of(root, "Calibration", "MetresPerPixel")):
        valid_for = number(text_of(root, "ImageSize", "Width")) or width
        return Stated(scale(metres * valid_for / width, None, 1e6), time)
    x, y = (number(text_of(root, f"{axis}MetresPerPixel")) for axis in "XY")
    return Stated(scale(x, y, 1e6), time)


def from_las_x(root: Element, width: int) -> Stated:
    """Leica LAS X: a LIF's header, `.xlif` and `_Properties.xml`."""
    steps: dict[str, float] = {}
    for dimension in named(root, "DimensionDescription"):
        axis = {"1": "X", "2": "Y"}.get(dimension.get("DimID", ""), dimension.get("DimID", ""))
        pixels, length = number(dimension.get("NumberOfElements")), number(dimension.get("Length"))
        unit = UM_PER_UNIT.get(dimension.get("Unit", "").lower())
        if pixels and pixels > 1 and length and unit and (axis != "X" or pixels == width):
            steps.setdefault(axis, abs(length) * unit / (pixels - 1))
    time = None
    if ticks := re.match(r"\s*(1[c-f][0-9a-f]{13})\b", text_of(root, "TimeStampList") or ""):
        time = int(ticks[1], 16) / 1e7 - _FILETIME_OF_1970
    return Stated(scale(steps.get("X"), steps.get("Y"), 1), time)


def from_zen(root: Element, width: int) -> Stated:
    """Zeiss ZEN: a CZI's header and an export's sidecar. Metres, although labelled µm."""
    metres = {
        distance.get("Id"): number(text_of(distance, "Value"))
        for scaling in named(root, "Scaling")
        for items in scaling.findall("{*}Items")
        for distance in items.findall("{*}Distance")
    }
    # An export may have been shrunk or cropped, and the sidecar does not say which.
    same_size = number(text_of(root, "Information", "Image", "SizeX")) in (None, width)
    um_per_px = scale(metres.get("X"), metres.get("Y"), 1e6) if same_size else None
    return Stated(um_per_px, moment(text_of(root, "AcquisitionDateAndTime")))


def from_axiovision(root: Element, width: int) -> Stated:
    """Zeiss AxioVision: numbered tags, the id in `I<n>` and the value in `V<n>`."""
    fields = {child.tag: child.text for child in next(iter(root.findall("Tags")), ())}
    tags = {
        text: number(fields.get("V" + tag[1:])) for tag, text in fields.items() if tag[0] == "I"
    }
    usable = tags.get("770") in (None, 76) and tags.get("515") in (None, width)  # unit 76 is µm
    days = tags.get("1047") or 0
    time = _believable(datetime(1899, 12, 30) + timedelta(days)) if 0 < days < 100_000 else None
    return Stated(scale(tags.get("769"), tags.get("772"), 1) if usable else None, time)


def from_ome(root: Element) -> Stated:
    pixels = next(named(root, "Pixels"), Element("Pixels"))
    x, y = (number(pixels.get(f"PhysicalSize{axis}")) for axis in "XY")
    unit = UM_PER_UNIT.get(pixels.get("PhysicalSizeXUnit", "um").lower())
    time = text_of(root, "AcquisitionDate") or text_of(root, "CreationDate")
    return Stated(scale(x, y, unit), moment(time))
