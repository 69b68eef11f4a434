"""JPEG, PNG and BMP. Their resolution fields are print sizes and are never read."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image

from daemon.readers.metadata import moment
from daemon.readers.picture import Picture, Stated, check_size, incomplete, undecodable

Image.MAX_IMAGE_PIXELS = None  # check_size sets the limit, with a clearer message
_JPEG_END = b"\xff\xd9"


def read_plain(content: bytes) -> Picture:
    stream = io.BytesIO(content)
    with Image.open(stream, formats=["JPEG", "PNG", "BMP"]) as header:
        check_size(*header.size)
        exif = Image.Exif()
        exif.load(header.info.get("exif", b""))
        if header.format == "PNG":
            header.verify()
        # Opening leaves the stream at the picture's own scan, past any thumbnail.
        elif header.format != "BMP" and content.find(_JPEG_END, stream.tell()) < 0:
            raise incomplete("the JPEG has no end")
    # OpenCV, because Pillow cuts 48-bit colour down to 8 bits. Rotation tags are ignored,
    # since a calibration belongs to the camera's own width and height.
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    flags |= (
        cv2.IMREAD_GRAYSCALE
        if header.mode in ("1", "L", "LA", "I", "I;16")
        else cv2.IMREAD_COLOR_RGB
    )
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if pixels is None:
        raise undecodable()
    taken = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    return Picture(pixels, Stated(time=moment(taken)), moment(exif.get(ExifTags.Base.DateTime)))
