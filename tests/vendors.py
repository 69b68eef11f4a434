"""The least that each vendor's format needs."""

import io
import struct

import numpy as np
import tifffile
from pylibCZIrw.czi import create_czi

from tests.support import rendered

GREY = rendered(15_000, (512, 384))
RGB = np.dstack([GREY, GREY // 10 * 9, GREY // 10 * 7])


def tiff(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    return buffer.getvalue()


def lif(*pictures, padding=0):
    """The least that Leica's format needs, with a scale of 2 µm."""
    elements, blocks = "", b""
    for number, pixels in enumerate(pictures):
        rows = np.pad(pixels[..., ::-1].reshape(len(pixels), -1), ((0, 0), (0, padding)))
        dimensions = "".join(
            f'<DimensionDescription DimID="{axis}" NumberOfElements="{size}" Origin="0"'
            f' Length="{(size - 1) * 2e-6}" Unit="m" BitInc="0" BytesInc="{stride}"/>'
            for axis, size, stride in (
                (1, pixels.shape[1], 3),
                (2, pixels.shape[0], pixels.shape[1] * 3 + padding),
            )
        )
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="{3 - place}" Resolution="8"'
            ' NameOfMeasuredQuantity=""'
            ' Min="0" Max="255" Unit="" LUTName="" IsLUTInverted="0"'
            f' BytesInc="{place}" BitInc="0"/>'
            for place in range(3)
        )
        elements += (
            f'<Element Name="i{number}"><Data><Image><ImageDescription>'
            f"<Channels>{channels}</Channels><Dimensions>{dimensions}"
            f'</Dimensions></ImageDescription></Image></Data><Memory Size="{rows.size}"'
            f' MemoryBlockID="M{number}"/></Element>'
        )
        blocks += struct.pack("<IIBQBI", 0x70, 18, 0x2A, rows.size, 0x2A, 2) + f"M{number}".encode(
            "utf-16-le"
        )
        blocks += rows.tobytes()
    xml = (
        f'<LMSDataContainerHeader Version="2"><Element Name="x"><Children>{elements}</Children>'
        "</Element></LMSDataContainerHeader>"
    )
    return (
        struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml))
        + xml.encode("utf-16-le")
        + blocks
    )


def czi(folder, planes, **metadata):
    with create_czi(str(folder / "made.czi"), exist_ok=True) as file:
        for plane, pixels in planes:
            file.write(np.ascontiguousarray(pixels[..., None]), plane=plane)
        file.write_metadata(**metadata)
    return (folder / "made.czi").read_bytes()
