"""Zeiss CZI, through Zeiss's own library."""

from pathlib import Path
from tempfile import TemporaryDirectory

from defusedxml.ElementTree import fromstring
from pylibCZIrw.czi import open_czi

from daemon.readers.metadata import from_zen
from daemon.readers.picture import Picture, check_size
from daemon.readers.stacks import check_dimensions, several, sharpest, transmitted_channel

_CHANNELS = "Metadata/Information/Image/Dimensions/Channels/Channel"


def read_czi(content: bytes) -> Picture:
    # The library wants a path, and holding the original open would block ZEN.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder) / "copy.czi"
        copy.write_bytes(content)
        with open_czi(str(copy)) as czi:
            if (scenes := len(czi.scenes_bounding_rectangle)) > 1:
                raise several(f"holds {scenes} scenes")
            bounds = czi.total_bounding_box
            sizes = {axis: end - start for axis, (start, end) in bounds.items()}
            check_dimensions(sizes)
            check_size(sizes["X"], sizes["Y"], sizes["Z"])
            header = fromstring(czi.raw_metadata)
            descriptions = [
                " ".join(
                    [
                        c.get("Name", ""),
                        c.findtext("IlluminationType", ""),
                        c.findtext("ContrastMethod", ""),
                    ]
                )
                for c in header.findall(_CHANNELS)
            ]
            channel = bounds["C"][0] + transmitted_channel(sizes["C"], descriptions)
            planes = (
                czi.read(plane={"C": channel, "Z": z})[..., ::-1] for z in range(*bounds["Z"])
            )
            pixels = sharpest(planes, sizes["Z"])  # reversed above, because CZI stores BGR
    return Picture(pixels, from_zen(header, sizes["X"]))
