import csv
import io
import os
import re
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from daemon.readers.files import decode, read_picture
from daemon.readers.picture import UnreadableError, UnsupportedError
from daemon.readers.sidecars import parse_sidecar
from tests.support import DATA, LAB_A_SCALE, encoded, needs_data, rendered, wait_for
from tests.vendors import GREY, RGB, czi, lif, tiff

BLURRED = cv2.GaussianBlur(GREY, (0, 0), 12)
NOISE = np.random.default_rng(0).integers(0, 255, GREY.shape, np.uint8)


def by_pillow(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def test_every_way_of_saving_one_picture_gives_one_area(lab):
    channels = {"axes": "CYX", "Channel": {"Name": ["DAPI", "Brightfield"]}}
    files = {
        "jpeg.jpg": encoded(GREY),
        "progressive.jpg": by_pillow(Image.fromarray(RGB), "JPEG", progressive=True, quality=95),
        "bmp.bmp": encoded(RGB, ".bmp"),
        "alpha.png": by_pillow(Image.fromarray(RGB).convert("RGBA"), "PNG"),
        "greyalpha.png": by_pillow(Image.fromarray(GREY).convert("LA"), "PNG"),
        "palette.png": by_pillow(Image.fromarray(RGB).quantize(), "PNG"),
        "12bit.png": encoded(GREY.astype(np.uint16) * 16, ".png"),
        "48bit.png": encoded(RGB.astype(np.uint16) * 4, ".png"),
        "14bit.tif": tiff(GREY.astype(np.uint16) * 64, byteorder=">"),
        "48bit.tif": tiff(RGB.astype(np.uint16) * 16, compression="lzw"),
        "planar.tif": tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"),
        "palette.tif": by_pillow(Image.fromarray(RGB).quantize(), "TIFF"),
        "alpha.tif": by_pillow(Image.fromarray(RGB).convert("RGBA"), "TIFF"),
        "inverted.tif": tiff(~GREY, photometric="miniswhite"),
        "float.tif": tiff(GREY.astype(np.float32) / 255),
        "onechannel.tif": tiff(GREY[..., None]),
        "stack.tif": tiff(
            np.stack([BLURRED, GREY, BLURRED]), imagej=True, metadata={"axes": "ZYX"}
        ),
        "channels.tif": tiff(np.stack([NOISE, GREY]), ome=True, metadata=channels),
        "mistyped.tif": encoded(GREY, ".png"),
        "leica.lif": lif(RGB),
        "stack.czi": czi(lab.folder, [({"Z": 0}, BLURRED), ({"Z": 1}, GREY)]),
        "channels.czi": czi(
            lab.folder,
            [({"C": 0}, NOISE), ({"C": 1}, GREY)],
            channel_names={0: "GFP", 1: "TL Bright"},
        ),
    }
    for name, content in files.items():
        lab.put(f"{name.replace('.', '-')}_wt_d02_LabC{Path(name).suffix}", content)
    lab.ingest()
    areas = dict(
        lab.rows("SELECT org_id, area_px FROM measurements WHERE flags IN ('', 'no_calibration')")
    )
    assert areas == pytest.approx({name.replace(".", "-"): 15_000 for name in files}, rel=0.03)
    assert lab.rows("SELECT org_id, round(um_per_px, 9) FROM measurements WHERE um_per_px") == [
        ("leica-lif", 2)
    ]


@pytest.mark.parametrize(
    "content",
    [lif(RGB), tiff(RGB), encoded(RGB[..., ::-1], ".png"), encoded(RGB[..., ::-1], ".bmp")],
    ids=range(4),
)
def test_red_stays_red(content):
    assert np.array_equal(decode(content).pixels, RGB)


@needs_data
def test_real_vendor_files_are_read_rightly_or_held():
    held = {
        "Example_2DTime.lif": "time series",
        "xyz__multiple_images.czi": "2 scenes",
        "Snap-1858.czi": "transmitted",
    }
    with (DATA / "formats/manifest.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            path, scale = DATA / "formats" / row["file"], float(row["um_per_px"] or 0) or None
            if path.suffix in (".xml", ".xlif"):
                assert parse_sidecar(
                    path.read_bytes(), int(row["width"])
                ).um_per_px == pytest.approx(scale)
            elif path.name in held:
                with pytest.raises(UnsupportedError, match=held[path.name]):
                    read_picture(path)
            else:
                picture = read_picture(path)
                assert picture.pixels.shape[:2] == (int(row["height"]), int(row["width"]))
                assert picture.stated.um_per_px == (scale and pytest.approx(scale, rel=1e-5))
    twins = [
        read_picture(DATA / "formats" / name)
        for name in ("czi/test_image.czi", "ome_tiff/test_image.ome.tif")
    ]
    assert np.abs(twins[0].pixels.astype(int) - twins[1].pixels).mean() < 1


def test_what_is_not_one_picture_is_held_with_the_reason(lab):
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 0, 0, 0, 0)
    small = encoded(GREY, ".png")
    files = {
        "time series": tiff(np.stack([GREY] * 2), imagej=True, metadata={"axes": "TYX"}),
        "holds 2 pictures": lif(RGB, RGB),
        "marks none as transmitted": tiff(
            np.stack([GREY] * 2), imagej=True, metadata={"axes": "CYX"}
        ),
        "150 megapixels": small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:],
        "limit of 1 GB": b"",
    }
    for number, (reason, content) in enumerate(files.items()):
        path = lab.put(f"org{number}_wt_d02_LabA.tif", content)
        if "GB" in reason:
            os.truncate(path, 1_100_000_000)
    lab.ingest()
    reasons = lab.column("SELECT reason FROM files WHERE state = 'held' ORDER BY path")
    assert [wanted in reason for wanted, reason in zip(files, reasons, strict=True)] == [True] * 5


@pytest.mark.parametrize("share", [0.3, 0.5, 0.9])
@pytest.mark.parametrize("preallocated", [False, True])
@pytest.mark.parametrize("kind", ["jpg", "png", "bmp", "tif", "lzw", "planar", "lif", "czi"])
def test_half_a_file_is_never_taken_for_a_picture(tmp_path, kind, preallocated, share):
    makers = {
        "tif": lambda: tiff(RGB),
        "lzw": lambda: tiff(RGB, compression="lzw"),
        "planar": lambda: tiff(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"),
        "lif": lambda: lif(RGB),
        "czi": lambda: czi(tmp_path, [({}, GREY)]),
    }
    whole = makers.get(kind, lambda: encoded(RGB, f".{kind}"))()
    with pytest.raises(UnreadableError):
        decode(whole[: int(len(whole) * share)].ljust(len(whole) * preallocated, b"\0"))


@pytest.mark.parametrize(
    ("options", "scale"),
    [
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, None),
        ({"resolution": (59.06, 59.06), "resolutionunit": "CENTIMETER"}, None),
        ({"resolution": (472.44, 472.44), "resolutionunit": "CENTIMETER"}, None),
        ({"resolution": (10_000, 10_000), "resolutionunit": "CENTIMETER"}, None),
        ({"resolution": (4000, 2000), "resolutionunit": "CENTIMETER"}, None),
        ({"resolution": (4000, 4000), "resolutionunit": "CENTIMETER"}, None),
        ({"resolution": (400, 400), "imagej": True, "metadata": {"unit": "mm"}}, 2.5),
        ({"resolution": (72, 72), "imagej": True, "metadata": {"unit": "inch"}}, None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 2500, "PhysicalSizeXUnit": "nm"}}, 2.5),
    ],
)
def test_a_print_resolution_is_never_a_scale(options, scale):
    assert decode(tiff(GREY, **options)).stated.um_per_px == pytest.approx(scale)


SIDECARS = {
    ".Metadata/{}.tif.cal.xml": '<LasImage xmlns="urn:a">'
    "<XMetresPerPixel>2.5E-06</XMetresPerPixel></LasImage>",
    "{}.tif.eax": '<E xmlns="urn:b"><Calibration>'
    "<MetresPerPixel>1,25E-06</MetresPerPixel></Calibration>"
    "<ImageSize><Width>1024</Width></ImageSize></E>",
    "MetaData/{}_Properties.xml": '<D><DimensionDescription DimID="X" NumberOfElements="512"'
    ' Length="1,277.50" Unit="µm"/></D>',
    "{}.tif_metadata.xml": '<M><Other><Distance Id="X"><Value>9e-6</Value></Distance></Other>'
    '<Scaling><Items><Distance Id="X"><Value>2.5e-6</Value></Distance></Items></Scaling></M>',
}


def test_sidecars_give_the_scale_also_when_they_come_later(lab):
    lab.start()
    for number, (place, xml) in enumerate(SIDECARS.items()):
        stem = f"org{number}_wt_d02_LabC"
        lab.wait_for_state(lab.photograph(f"{stem}.tif", 15_000, size=(512, 384)), "measured")
        lab.put(place.format(stem), xml.encode())
    wait_for(lambda: lab.column("SELECT round(um_per_px, 6) FROM measurements") == [2.5] * 4)
    wait_for(lambda: not lab.warnings())


def test_the_configured_scale_wins_and_a_disagreement_is_a_warning(lab):
    for number, stated in enumerate((LAB_A_SCALE * 1.02, LAB_A_SCALE * 1.04)):
        resolution = {"resolution": (1 / stated,) * 2, "imagej": True, "metadata": {"unit": "um"}}
        lab.put(f"org{number}_wt_d02_LabA.tif", tiff(rendered(60_000 + number), **resolution))
    lab.ingest()
    assert lab.column("SELECT um_per_px FROM measurements") == [LAB_A_SCALE] * 2
    assert lab.warnings() == [("org01", 2, "scale_mismatch")]


def test_the_cameras_time_comes_before_the_files(lab):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2026:03:04 10:11:12"
    lab.put("org01_wt_d02_LabA.jpg", by_pillow(Image.fromarray(rendered()), "JPEG", exif=exif))
    lab.ingest()
    assert lab.column("SELECT captured_at FROM measurements") == ["2026-03-04 10:11:12"]


numbers = (
    st.sampled_from(["", "0", "-1", "nan", "inf", "1e999", "1,2,3"])
    | st.floats().map(str)
    | st.text("019.,eE-")
)


@given(st.sampled_from(list(SIDECARS.values())), st.data())
def test_a_damaged_sidecar_says_nothing_or_something_believable(xml, data):
    content = re.sub(r"(?<=[>\"])\d[\d.,eE-]*", lambda _: data.draw(numbers), xml).encode()
    cut = data.draw(st.integers(0, 3 * len(content)))
    scale = parse_sidecar(
        content[:cut] + data.draw(st.binary(max_size=2)) + content[cut:], 512
    ).um_per_px
    assert scale is None or 0.01 <= scale <= 100
