"""What real vendor software leaves in the folder, beyond one plain picture."""

import struct

import cv2
import numpy as np
import pytest
from pylibCZIrw.czi import create_czi

from daemon.naming.file_names import identify
from daemon.readers.files import decode
from daemon.readers.picture import UnreadableError, UnsupportedError
from tests.support import DATA, about, encoded, needs_data, rendered, unique
from tests.vendors import GREY, RGB, czi, lif, tiff

STEM = "org01_wt_d02_Ours"
GLOW = cv2.circle(np.full(GREY.shape, 6, np.uint8), (256, 192), 40, 180, -1) + GREY // 64
ZEN = (
    "<M><Information><Image><SizeX>{}</SizeX></Image></Information><Scaling><Items>"
    '<Distance Id="X"><Value>3e-06</Value></Distance></Items></Scaling></M>'
)
LAS = "<LasImage><XMetresPerPixel>3E-06</XMetresPerPixel><NumPixelsX>{}</NumPixelsX></LasImage>"
SCALES = "SELECT round(um_per_px, 6) FROM measurements ORDER BY org_id"


@pytest.mark.parametrize("dpi", [300, 600, 1200])
def test_a_print_size_in_microns_is_no_scale(dpi):
    imagej = {"resolution": (dpi / 25_400,) * 2, "imagej": True, "metadata": {"unit": "micron"}}
    for options in (imagej, {"ome": True, "metadata": {"PhysicalSizeX": 25_400 / dpi}}):
        assert decode(tiff(GREY, **options)).stated.um_per_px is None


def test_a_bare_tag_is_confirmed_once_and_then_believed(lab):
    def save(number, um):
        tag = {"resolution": (1e4 / um,) * 2, "resolutionunit": "CENTIMETER"}
        lab.put(f"org{number}_wt_d02_Ours.tif", tiff(unique(GREY, str(number)), **tag))
        lab.ingest()

    save(1, 2.5)
    assert lab.column(SCALES) == [None]
    assert "--um 2.5 --px 1" in lab.column("SELECT message FROM anomalies")[0]
    lab("calibrate", "--lab", "Ours", "--um", 2.5, "--px", 1)
    save(2, 2.5)
    save(3, 2.0)
    assert lab.column(SCALES) == [2.5] * 3
    assert lab.warnings() == [("org03", 2, "scale_mismatch")]


@pytest.mark.parametrize(
    ("picture", "sidecar", "xml"),
    [
        (".jpg", ".jpg.cal.xml", LAS),
        ("_c1_ORG.tif", ".tif_metadata.xml", ZEN),
        ("_b0c0x0-512y0-384_ORG.tif", "_meta.xml", ZEN),
        ("-Image Export-01_c1.tif", "-Image Export-01_meta.xml", ZEN),
    ],
)
def test_a_sidecar_holds_only_for_its_own_size(lab, picture, sidecar, xml):
    for number, width in ((1, 512), (2, 1024)):
        lab.photograph(f"org{number}_wt_d02_Ours{picture}", 15_000, size=(512, 384))
        lab.put(f"org{number}_wt_d02_Ours{sidecar}", xml.format(width).encode())
    lab.ingest()
    assert lab.column(SCALES) == [3, None]


def test_a_folders_own_file_serves_the_pictures_that_it_lists(lab):
    def list_them(*numbers):
        items = "".join(
            f"<Item><Name>org{n}_wt_d02_Ours.jpg</Name>{LAS.format(512)}</Item>" for n in numbers
        )
        lab.put(".las", f'\ufeff<Item xmlns="urn:x"><Children>{items}</Children></Item>'.encode())
        return lab.ingest()

    for number in (1, 2):
        lab.photograph(f"org{number}_wt_d02_Ours.jpg", 15_000, size=(512, 384))
    list_them(1)
    assert lab.column(SCALES) == [3, None]
    assert "1 measured, 1 unchanged" in list_them(1, 2)
    assert lab.column(SCALES) == [3, 3]


def test_an_overviews_scale_is_not_the_pictures(tmp_path):
    from tifffile import TiffWriter

    with TiffWriter(tmp_path / "two.tif", ome=True) as file:
        file.write(GREY[::4, ::4], metadata={"PhysicalSizeX": 12.0})
        file.write(GREY, metadata={"PhysicalSizeX": 3.0})
    assert decode((tmp_path / "two.tif").read_bytes()).stated.um_per_px == 3


def test_stitched_pictures_of_any_size_share_a_calibration(lab):
    lab("calibrate", "--lab", "Ours", "--image-size", "any", "--um", 2, "--px", 1)
    lab("calibrate", "--lab", "Ours", "--image-size", "512x384", "--um", 4, "--px", 1)
    for number, size in enumerate([(900, 700), (913, 688), (512, 384)]):
        lab.photograph(f"org{number}_wt_d02_Ours.jpg", 15_000, size=size)
    lab.photograph("org7_wt_d02_Ours_m03_ORG.tif")
    assert "Stitch the tiles" in lab.ingest()
    assert lab.column(SCALES) == [2, 2, 4]


@pytest.mark.parametrize(
    "marks",
    [
        ("_ch00", "_ch01"),
        ("_ch00_SV", "_ch01_SV"),
        ("-Image Export-01_AF488", "-Image Export-01_Bright"),
    ],
)
def test_a_glowing_first_channel_is_never_measured(lab, marks):
    lab.put(f"{STEM}{marks[0]}.tif", tiff(GLOW))
    lab.ingest()
    assert lab.areas() == []
    lab.put(f"{STEM}{marks[1]}.tif", tiff(GREY))
    lab.ingest()
    assert lab.areas() == about(15_000)


def test_the_channel_comes_from_a_sidecar_or_is_asked_once(lab):
    def save(number):
        for channel, area in enumerate((8_000, 15_000)):
            lab.photograph(f"org{number}_wt_d02_Ours_ch0{channel}.tif", area, size=(512, 384))
        return lab.ingest()

    listed = "".join(
        f'<WideFieldChannelInfo ContrastingMethodName="{m}"/>' for m in ("FLUO", "TL-BF")
    )
    lab.put("MetaData/org1_wt_d02_Ours_Properties.xml", f"<D>{listed}</D>".encode())
    save(1)
    assert "ch00 or ch01?" in save(2)
    assert lab.areas() == about(15_000)
    assert "ch00, ch01" in lab.answer("channel", "ch07", status=1)
    said = lab.answer("channel", "ch01")
    save(3)
    assert lab.areas() == about(15_000, 15_000, 15_000)
    lab.undo(said)
    assert len(lab.areas()) == 1


def test_of_unmarked_channels_only_one_alone_on_a_lit_ground_is_measured(tmp_path):
    def stack(*planes, labels=tuple(f"c:{n}/2 - plate_BF.czi #1" for n in (1, 2))):
        return tiff(np.stack(planes), imagej=True, metadata={"axes": "CYX", "Labels": labels})

    blank, faint = np.zeros_like(GREY), GLOW // 8 + 100
    for content in (
        stack(GLOW, GREY),
        stack(blank, GREY),
        stack(faint, GREY),
        stack(GREY // 2, GREY, labels=["DAPI", "second"]),
        czi(tmp_path, [({"C": 0}, GLOW), ({"C": 1}, GREY)]),
    ):
        assert np.array_equal(decode(content).pixels, GREY)
    for content in (stack(GLOW, faint), stack(GREY, GREY), stack(GLOW, GREY, labels=["a", "GFP"])):
        with pytest.raises(UnsupportedError, match="marks none"):
            decode(content)


def test_sound_files_of_rarer_kinds_are_read(tmp_path):
    from_one = czi(tmp_path, [({"Z": 1, "T": 2}, cv2.blur(GREY, (9, 9))), ({"Z": 2, "T": 2}, GREY)])
    pmt = czi(tmp_path, [({"C": 0}, GLOW), ({"C": 1}, GREY)], channel_names={0: "A", 1: "T PMT"})
    for content in (from_one, pmt, pmt + bytes(400)):
        assert np.array_equal(decode(content).pixels, GREY)
    bgra = np.dstack([RGB[..., ::-1], np.full_like(GREY, 255)]).view(np.float32)
    with create_czi(str(tmp_path / "bgra.czi")) as file:
        file.write(bgra)
    content = (tmp_path / "bgra.czi").read_bytes()
    as_colour = content.replace(b"DV" + struct.pack("<i", 2), b"DV" + struct.pack("<i", 9))
    assert np.array_equal(decode(as_colour).pixels, RGB)
    assert np.array_equal(decode(lif(RGB[:, :510], padding=2)).pixels, RGB[:, :510])


def test_a_file_that_cannot_be_decoded_is_not_called_damaged():
    compression = struct.pack("<HHI", 259, 3, 1)
    with pytest.raises(UnreadableError, match=r"^((?!damaged).)*not supported"):
        decode(tiff(GREY).replace(compression + b"\x01\0", compression + b"\xfe\x7f"))


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Project_org01_wt_d02_Ours_ch00.tif", STEM),
        ("Exp 12_B07_wt_d02_Ours_ch00.tif", None),
        ("B07_C3_KO_d02_Ours_ch00.tif", "B07_C3_KO_d02_Ours"),
        (f"{STEM}-Create Image Subset-01.tif", STEM),
        (f"{STEM}-Orthogonal Projection-12_c2.tif", STEM),
        (f"{STEM}0007.jpg", STEM),
        (f"{STEM}_b0t0z0c0x0-512y0-384.tif", STEM),
        (f"{STEM}_b0s0c0x0-512y0-384m2.tif", None),
        (f"{STEM}_s03_ch00.tif", None),
        (f"{STEM}-Image Export-01_before.tif", f"{STEM}-Image Export-01_before"),
        ("org01_wt_d02_LSM880.tif", "org01_wt_d02_LSM880"),
    ],
)
def test_what_vendors_add_to_a_name(name, label):
    assert (found := identify(name).label) == label or str(found) == label


def test_zens_counter_makes_no_new_lab(lab):
    lab.put("org01_wt_d02_LabA-01.jpg", encoded(rendered()))
    lab.ingest()
    assert lab.rows("SELECT lab, calibration IS NOT NULL FROM measurements") == [("LabA", 1)]


@needs_data
@pytest.mark.parametrize("case", ["czi-mosaic-pyramid", "czi-bgra32", "lif-padded-rows"])
def test_the_reported_files(lab, case):
    lab("ingest", folder := DATA.parent / "cases/files" / case)
    assert lab.areas() == about(*[15_000] * len([*folder.iterdir()]))
    assert set(lab.column(SCALES)) == {2 if "lif" in case else 3}
