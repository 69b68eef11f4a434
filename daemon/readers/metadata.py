"""Scales and times as vendors write them. Whatever is doubtful gives None."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from daemon.naming.optics import LARGEST_UM_PER_PX, SMALLEST_UM_PER_PX
from daemon.numbers import small_number
from daemon.readers.picture import Stated

UM_PER_UNIT = {"m": 1e6, "cm": 1e4, "mm": 1e3, "nm": 1e-3} | dict.fromkeys(
    ("um", "\u00b5m", "\u03bcm", "\\u00b5m", "micron", "microns", "micrometer"), 1.0
)
_FIRST_PLAUSIBLE_YEAR = 2003  # a camera whose clock was never set starts in 1970, 1980 or 2000
_FILETIME_OF_1970 = 11_644_473_600
_ZEN_LIGHT = ("IlluminationType", "ContrastMethod")
_OME_LIGHT = ("Name", "IlluminationType", "ContrastMethod", "AcquisitionMode")
_PRINT_DPI = (
    254, 300, 330, 350, 360, 400, 450, 500, 600, 720, 800, 900, 1000, 1200, 1440, 2400, 4800, 9600,
)  # fmt: skip


def number(text: object) -> float | None:
    try:
        return small_number(str(text).strip()[:40])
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


def for_width(stated: Stated, meant_for: float | None, width: int) -> Stated:
    """A picture of another width was shrunk or cropped, and nothing says which."""
    if not (stated.um_per_px and meant_for) or meant_for == width:
        return stated
    return replace(stated, um_per_px=scale(stated.um_per_px * meant_for / width, None, 1)).doubted()


def unless_print_size(stated: Stated) -> Stated:
    """ImageJ and OME converters turn a file's dots per inch into µm."""
    dpi = 25_400 / stated.um_per_px if stated.um_per_px else 0
    return stated.doubted() if any(abs(dpi / usual - 1) < 5e-4 for usual in _PRINT_DPI) else stated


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
    """Leica LAS and LAS EZ: `.cal.xml`, an entry of `.las`, and `.eax`.

    The last gives the scale at the camera's own width, whatever size was captured.
    """
    time = moment(text_of(root, "AcquiredDate"))
    if metres := number(text_of(root, "Calibration", "MetresPerPixel")):
        valid_for = number(text_of(root, "ImageSize", "Width")) or width
        return Stated(scale(metres * valid_for / width, None, 1e6), time)
    x, y = (number(text_of(root, f"{axis}MetresPerPixel")) for axis in "XY")
    return for_width(Stated(scale(x, y, 1e6), time), number(text_of(root, "NumPixelsX")), width)


def from_las_x(root: Element, width: int) -> Stated:
    """Leica LAS X: a LIF's header, `.xlif` and `_Properties.xml`."""
    steps: dict[str, tuple[float, float]] = {}
    for dimension in named(root, "DimensionDescription"):
        axis = {"1": "X", "2": "Y"}.get(dimension.get("DimID", ""), dimension.get("DimID", ""))
        pixels, length = number(dimension.get("NumberOfElements")), number(dimension.get("Length"))
        unit = UM_PER_UNIT.get(dimension.get("Unit", "").lower())
        if pixels and pixels > 1 and length and unit:
            steps.setdefault(axis, (abs(length) * unit / (pixels - 1), pixels))
    time = None
    if ticks := re.match(r"\s*(1[c-f][0-9a-f]{13})\b", text_of(root, "TimeStampList") or ""):
        time = int(ticks[1], 16) / 1e7 - _FILETIME_OF_1970
    (x, meant_for), (y, _) = (steps.get(axis, (None, None)) for axis in "XY")
    channels = tuple(
        f"{channel.get('UserDefName', '')} {channel.get('ContrastingMethodName', '')}"
        for channel in named(root, "WideFieldChannelInfo")
    )
    # The list is repeated for each of the microscope's settings.
    count = len([*named(root, "ChannelDescription")]) or len(channels)
    return for_width(Stated(scale(x, y, 1), time, channels=channels[:count]), meant_for, width)


def from_zen(root: Element, width: int) -> Stated:
    """Zeiss ZEN: a CZI's header and an export's sidecar. Metres, although labelled µm."""
    metres = {
        distance.get("Id"): number(text_of(distance, "Value"))
        for scaling in named(root, "Scaling")
        for items in scaling.findall("{*}Items")
        for distance in items.findall("{*}Distance")
    }
    channels = tuple(
        " ".join([one.get("Name", ""), *(one.findtext(key, "") for key in _ZEN_LIGHT)])
        for one in root.findall(".//Information/Image/Dimensions/Channels/Channel")
    )
    time = moment(text_of(root, "AcquisitionDateAndTime"))
    stated = Stated(scale(metres.get("X"), metres.get("Y"), 1e6), time, channels=channels)
    return for_width(stated, number(text_of(root, "Information", "Image", "SizeX")), width)


def from_axiovision(root: Element, width: int) -> Stated:
    """Zeiss AxioVision: numbered tags, the id in `I<n>` and the value in `V<n>`."""
    fields = {child.tag: child.text for child in next(iter(root.findall("Tags")), ())}
    tags = {
        text: number(fields.get("V" + tag[1:])) for tag, text in fields.items() if tag[0] == "I"
    }
    unit = 1 if tags.get("770") in (None, 76) else None  # 76 is µm
    days = tags.get("1047") or 0
    time = _believable(datetime(1899, 12, 30) + timedelta(days)) if 0 < days < 100_000 else None
    stated = Stated(scale(tags.get("769"), tags.get("772"), unit), time)
    return for_width(stated, tags.get("515"), width)


def from_ome(root: Element, width: int) -> Stated:
    """Of the picture that is this wide, since an overview or a label may come first."""
    every = [*named(root, "Pixels")] or [Element("Pixels")]
    pixels = next((one for one in every if number(one.get("SizeX")) == width), every[0])
    x, y = (number(pixels.get(f"PhysicalSize{axis}")) for axis in "XY")
    unit = UM_PER_UNIT.get(pixels.get("PhysicalSizeXUnit", "um").lower())
    time = text_of(root, "AcquisitionDate") or text_of(root, "CreationDate")
    channels = [*named(pixels, "Channel"), *named(root, "LogicalChannel")]
    described = tuple(" ".join(one.get(key, "") for key in _OME_LIGHT) for one in channels)
    stated = Stated(scale(x, y, unit), moment(time), channels=described)
    return for_width(unless_print_size(stated), number(pixels.get("SizeX")), width)
