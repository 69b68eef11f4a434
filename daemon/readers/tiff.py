"""TIFF: plain, ImageJ and OME, planar or not, with a palette or alpha."""

import io
from typing import Any

import numpy as np
from defusedxml.ElementTree import fromstring
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT, TiffFile, TiffPage

from daemon.readers import metadata
from daemon.readers.picture import Picture, Stated, UnsupportedError, check_size, incomplete
from daemon.readers.stacks import check_dimensions, one_plane, several
from models.arrays import Array


def read_tiff(content: bytes) -> Picture:
    with TiffFile(io.BytesIO(content), _multifile=False) as tiff:
        if not tiff.pages:
            raise incomplete("the TIFF lists no picture")
        first = tiff.pages.first
        check_size(first.imagewidth, first.imagelength, first.samplesperpixel)
        # In a set of OME files, each one's header describes the planes of all the others too.
        image: Any = first if len(tiff.pages) == 1 and not tiff.is_imagej else _only_series(tiff)
        page = image.keyframe
        sizes = dict(zip(image.axes, image.shape, strict=True))
        check_dimensions(sizes)
        check_size(sizes.pop("X"), sizes.pop("Y"), *sizes.values())
        _check_complete([first] if image is first else image.pages, content)
        stated = _header(tiff, page)
        pixels = _as_seen(one_plane(_samples(image, content), image.axes, stated.channels), page)
        taken = (first.tags.valueof("ExifTag") or {}).get("DateTimeOriginal")
        stated = stated.otherwise(Stated(time=metadata.moment(taken)))
        return Picture(pixels, stated, metadata.moment(first.tags.valueof("DateTime")))


def _only_series(tiff: TiffFile) -> Any:
    def area(series: Any) -> int:
        return int(series.keyframe.imagewidth * series.keyframe.imagelength)

    largest = max(tiff.series, key=area)
    pictures = [
        series for series in tiff.series if area(series) > area(largest) / 3
    ]  # not thumbnails
    if len(pictures) > 1:
        raise several(f"holds {len(pictures)} pictures")
    return largest


def _check_complete(pages: Any, content: bytes) -> None:
    """tifffile fills in what is missing with zeros, without raising."""
    for page in pages:
        if page is None or not page.dataoffsets or not all(page.databytecounts):
            raise incomplete("part of the picture is missing")
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
        if end > len(content):
            raise incomplete("it ends before its pixels do")
        if page.keyframe.compression != COMPRESSION.NONE and not any(
            content[max(0, end - 200) : end]
        ):
            raise incomplete("it ends in zeros")


def _samples(image: Any, content: bytes) -> Array:
    """A camera's plain 8-bit TIFF is used where it lies, since copying it costs a millisecond."""
    if isinstance(image, TiffPage) and image.is_final and image.dtype == np.uint8:
        return np.ndarray(image.shape, np.uint8, content, image.dataoffsets[0])
    return np.asarray(image.asarray(maxworkers=1))


def _as_seen(plane: Array, page: TiffPage) -> Array:
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        coloured: Array = page.colormap.T[plane[..., 0].astype(np.uint16)]
        return coloured
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        inverted: Array = ~plane if plane.dtype == bool else plane.max() - plane + plane.min()
        return inverted
    if page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR):
        raise UnsupportedError("The TIFF is neither grey nor RGB. Export it as one of these.")
    return plane


def _header(tiff: TiffFile, page: TiffPage) -> Stated:
    if tiff.ome_metadata:
        return metadata.from_ome(fromstring(tiff.ome_metadata.encode()), page.imagewidth)
    x, y = (1 / resolution if resolution else None for resolution in page.resolution)
    if imagej := tiff.imagej_metadata:
        unit, labels = str(imagej.get("unit")).lower(), imagej.get("Labels", [])
        stated = Stated(
            metadata.scale(x, y, metadata.UM_PER_UNIT.get(unit)),
            channels=(labels,) if isinstance(labels, str) else tuple(map(str, labels)),
        )
        # ImageJ shows a bare tag in centimetres, so that unit says no more than the tag.
        return stated.doubted() if unit == "cm" else metadata.unless_print_size(stated)
    # Inches always mean paper. Centimetres can be the specimen's, the camera's or the paper's.
    per_cm = page.resolutionunit == RESUNIT.CENTIMETER
    return Stated(offered_um_per_px=metadata.scale(x, y, 1e4) if per_cm else None)
