from datetime import date, timedelta

import pytest

from tests.support import LAB_A_SCALE, ROOT, Lab, invoke, pdf_text


def test_init_writes_the_default_and_never_overwrites(tmp_path):
    invoke("init", tmp_path)
    assert (tmp_path / "config.toml").read_bytes() == (ROOT / "config.toml").read_bytes()
    assert (tmp_path / "inbox").is_dir()
    (tmp_path / "config.toml").write_text("# mine")
    invoke("init", tmp_path)
    assert (tmp_path / "config.toml").read_text() == "# mine"


def test_the_reference_studys_scales_are_offered_and_never_assumed(tmp_path):
    lab = Lab(tmp_path, calibrated=False)
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.photograph("org02_wt_d02_LabA.jpg", size=(800, 600))
    lab.ingest()
    assert lab.column("SELECT area_mm2 FROM measurements") == [None, None]
    offered = "SELECT org_id FROM anomalies WHERE message LIKE '%calibrate --reference-study%'"
    assert lab.column(offered) == ["org01"]
    for _ in range(2):
        lab("calibrate", "--reference-study")
    assert lab.column("SELECT um_per_px FROM measurements ORDER BY org_id") == [LAB_A_SCALE, None]
    assert lab.config.read_text("utf-8").count("\n[[calibration]]") == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("watch =", "wacth =", "`wacth` is not a setting. Did you mean `watch`?"),
        (
            "image_size = [1388",
            "imagesize = [1388",
            "entry 2 of `calibration` is not a setting. Did you mean `image_size`?",
        ),
        ("keep = 14", 'tracker = "x.db"', "Move it to the top"),
        ("23:59:59", "25:00", 'as in time = "18:00"'),
        ("px = 158 }", "px = 0 }", "`px` of `scale_bar` in entry 1 of `calibration` cannot be 0"),
        ("px = 158 }", "px = nan }", "cannot be nan"),
        ("scale_bar = { um = 500, px = 158 }", "um_per_px = 3.16e-6", "Check the unit"),
        ("scale_bar = { um = 500, px = 158 }", "um_per_px = 3,16", "decimal point"),
        ("scale_bar = { um = 500, px = 158 }", "", "exactly one of"),
        ('["inbox"]', r'["C:\Users\me"]', "single quotes"),
        ('["inbox"]', r'["D:\new"]', "single quotes"),
        ('["inbox"]', '["inbox", "inbox/a"]', "keep the outer one"),
        ("# [mail]", '[mail]\npassword = "x"', "ORGANOID_WATCH_SMTP_PASSWORD"),
        (
            "# [model]",
            '[[calibration]]\nlab = "laba"\nimage_size = [1024, 768]\num_per_px = 2',
            "entries 1",
        ),
    ],
)
def test_a_mistake_is_named_with_its_fix(lab, old, new, message):
    lab.edit(old, new)
    output = lab("status", status=1)
    assert message in output
    assert len(output.splitlines()) == 1


def test_a_config_saved_by_notepad_is_read(lab):
    lab.edit('[report]\ntime = "23:59:59"', '[Report]\nTime = "6:30 PM"')
    lab.config.write_text(lab.config.read_text(), "utf-8-sig", newline="\r\n")
    assert "18:30" in lab("status")


def test_without_a_config_the_remedy_is_named(tmp_path):
    assert "organoid-watch init" in invoke("--config", tmp_path / "none.toml", "status", status=1)


def test_sizes_follow_the_labs_calibration(lab):
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.photograph("org01_wt_d02_LabB.tif", size=(1388, 1040))
    lab.ingest()
    rows = lab.rows(
        "SELECT area_px, area_um2, area_mm2, major_axis_um FROM measurements ORDER BY lab"
    )
    for (px, um2, mm2, major), scale in zip(rows, (LAB_A_SCALE, 500 / 167), strict=True):
        assert px == pytest.approx(60_000, rel=0.04)
        assert (um2, mm2) == pytest.approx((px * scale**2, px * scale**2 / 1e6))
        assert major == pytest.approx(276 * scale, rel=0.1)


def test_a_scale_is_never_guessed_and_fills_in_once_it_is_added(lab):
    lab.photograph("org01_wt_d02_LabA.jpg", size=(800, 600))
    lab.photograph("org02_wt_d02_LabA_10x.jpg")
    lab.photograph("org03_wt_d02_LabA_5x.jpg")
    lab.ingest()
    assert lab.column("SELECT um_per_px FROM measurements ORDER BY org_id") == [
        None,
        None,
        LAB_A_SCALE,
    ]
    assert (
        "--image-size 800x600"
        in lab.column("SELECT message FROM anomalies WHERE org_id = 'org01'")[0]
    )
    for picture in lab.inbox.iterdir():
        picture.unlink()
    lab.configure('[[calibration]]\nlab = "LabA"\nimage_size = [800, 600]\num_per_px = 3')
    lab("status")
    lab(
        "calibrate",
        "--lab",
        "LabA",
        "--image-size",
        "1024x768",
        "--objective",
        "10X",
        "--um",
        300,
        "--px",
        100,
    )
    assert lab.column("SELECT um_per_px FROM measurements ORDER BY org_id") == [3, 3, LAB_A_SCALE]
    assert lab.warnings() == []


def test_the_narrowest_calibration_applies(lab):
    for day, days_ago in ((2, 38), (12, 28), (30, 10), (39, 1)):
        lab.photograph(f"org01_wt_d{day}_LabA.jpg", days_ago=days_ago)
    lab.ingest()
    dates = lab.column("SELECT date(captured_at) FROM measurements ORDER BY day")
    calibrate = ("calibrate", "--lab", "LabA", "--px", 100, "--um")
    lab(*calibrate, 150, "--days", "0-10", "--correct")
    assert "different scales" in lab(*calibrate, 400, "--from-date", dates[2], status=1)
    lab(*calibrate, 400, "--from-date", dates[2], "--days", "11-99")
    lab(*calibrate, 500, "--from-date", dates[3], "--days", "11-99")
    assert lab.column("SELECT um_per_px FROM measurements ORDER BY day") == [1.5, LAB_A_SCALE, 4, 5]


def test_calibrate_corrects_an_entry_and_keeps_the_comments(lab):
    comments = [line.partition("#")[2] for line in lab.config.read_text().splitlines()]
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.ingest()
    lab("calibrate", "--lab", "laba", "--um", 500, "--px", 250, "--correct")
    assert lab.column("SELECT um_per_px FROM measurements") == [2]
    assert [line.partition("#")[2] for line in lab.config.read_text().splitlines()] == comments


def test_a_new_scale_needs_a_choice_and_can_be_undone(lab):
    for day, days_ago in ((2, 10), (11, 1)):
        lab.photograph(f"org01_wt_d{day}_LabA_5x.jpg", days_ago=days_ago)
    lab.ingest()
    config, scales = (
        lab.config.read_text("utf-8"),
        "SELECT um_per_px FROM measurements ORDER BY day",
    )
    calibrate = ("calibrate", "--lab", "LabA", "--um", 200, "--px", 100, "--by", "Kim")
    assert "would change 2 stored sizes" in lab(*calibrate, status=1)
    assert (lab.column(scales), lab.config.read_text("utf-8")) == ([LAB_A_SCALE] * 2, config)
    dated = ("--from-date", date.today() - timedelta(3))
    for choice, expected in ((dated, [LAB_A_SCALE, 2]), (["--correct"], [2, 2])):
        said = lab(*calibrate, *choice)
        assert f"changed {expected.count(2)} stored size" in said
        assert lab.column(scales) == expected
        assert "2 µm per pixel, which changed" in pdf_text(lab("report").strip())
        lab.undo(said)
        assert (lab.column(scales), lab.config.read_text("utf-8")) == ([LAB_A_SCALE] * 2, config)
    assert lab("history").count("Kim; undone by") == 2


def test_a_calibration_edited_by_hand_is_an_edit_too(lab):
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.ingest()
    lab.edit("scale_bar = { um = 500, px = 158 }", "um_per_px = 2")
    assert "from 3.1646 to 2 µm per pixel, which changed 1 stored size" in lab("history")
    lab.edit("um_per_px = 2", "um_per_px = 4")
    assert "Undo the later edit first" in lab("undo", 1, status=1)
    for number, scale in ((2, 2), (1, LAB_A_SCALE)):
        lab("undo", number)
        assert lab.column("SELECT um_per_px FROM measurements") == [scale]
