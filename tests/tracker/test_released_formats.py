"""Every released format has a tracker in `released/`, as that release wrote it."""

import json
import shutil

import pytest

from tests.support import ROOT, Lab, pdf_text
from tests.tracker.released.keep import contents

RELEASED = ROOT / "tests/tracker/released"


@pytest.fixture(params=sorted(RELEASED.glob("format-?.zip")), ids=lambda path: path.stem)
def old(lab, request):
    shutil.unpack_archive(request.param, lab.folder)
    return lab


def test_it_opens_whole(old):
    assert old("history") == (old.folder / "history.txt").read_text("utf-8")
    for view, kept in json.loads((old.folder / "views.json").read_text()).items():
        assert contents(old, view, kept["columns"]) == kept, view


def test_it_ends_up_like_a_new_one(old):
    """Fails when a released migration or a view is edited without a new migration."""
    new = Lab(old.folder / "new")
    for lab in (old, new):
        lab("history")
    schema = "SELECT name, sql FROM sqlite_master WHERE tbl_name != '_sqlite_migrations' ORDER BY 1"
    assert old.rows(schema) == new.rows(schema)


def test_work_goes_on_in_it(old):
    old("undo", 2)
    assert old.column("SELECT day FROM measurements WHERE org_id = 'org03' ORDER BY 1") == [2, 5]
    # The findings have been worked out afresh, and org04 is still accepted and known to be lost.
    assert old.rows("SELECT kind, severity FROM anomalies WHERE org_id = 'org04'") == [
        ("cut_by_frame", "note")
    ]
    old("calibrate", "--lab", "NewLab", "--um", 200, "--px", 100)
    assert old.column("SELECT area_um2 / area_px FROM measurements WHERE lab = 'NewLab'") == [4]
    assert "embedding" in pdf_text(old("report", "--experiment", "batch").strip())
    old("export")
    assert len(list(old.folder.glob("export/batch/masks/*.png"))) == 7
