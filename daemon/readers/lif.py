"""Leica LIF files that hold one picture."""

import io

from liffile import LifFile

from daemon.readers.metadata import from_las_x, named
from daemon.readers.picture import Picture, check_size
from daemon.readers.stacks import check_dimensions, one_plane, several


def read_lif(content: bytes) -> Picture:
    with LifFile(io.BytesIO(content)) as lif:
        # Other entries are graphs, such as the incubator's temperature.
        images = [image for image in lif.images if {"X", "Y"} <= image.sizes.keys()]
        if len(images) != 1:
            raise several(f"holds {len(images)} pictures")
        [image] = images
        sizes = dict(image.sizes)
        check_dimensions(sizes)
        check_size(sizes.pop("X"), sizes.pop("Y"), *sizes.values())
        header = image.xml_element
        channels = [
            f"{channel.get('UserDefName', '')} {channel.get('ContrastingMethodName', '')}"
            for channel in named(header, "WideFieldChannelInfo")
        ]
        pixels = one_plane(image.asarray(), "".join(image.dims), channels)
        return Picture(pixels, from_las_x(header, image.sizes["X"]))
