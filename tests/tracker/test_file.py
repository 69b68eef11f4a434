import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import wait_for
from tracker.store import file_format, migrations
from tracker.store.backups import back_up_daily

ROW = ("org01", "wt", 2, "LabA", 0.3)


def test_a_newer_tracker_is_refused_untouched(lab):
    lab.import_rows([ROW])
    lab.rows("PRAGMA user_version = 999")
    before = lab.tracker.read_bytes()
    for command in (["status"], ["report"], ["backup"], ["ingest", lab.inbox]):
        assert "newer version" in lab(*command, status=1)
    assert lab.tracker.read_bytes() == before


def test_what_is_not_a_tracker_is_left_alone(lab):
    lab.rows("CREATE TABLE recipes (name)")
    assert "another program's" in lab("report", status=1)
    lab.tracker.write_text("not a database, " * 100)
    assert "backups" in lab("report", status=1)


@pytest.mark.parametrize("works", [True, False])
def test_a_migration_is_backed_up_first_and_is_all_or_nothing(lab, monkeypatch, works):
    lab.import_rows([ROW])
    lab.rows("CREATE VIEW mine AS SELECT org_id FROM measurements")
    script = lab.folder / "900_more.sql"
    script.write_text("CREATE TABLE more (x);\n" + ("" if works else "SELECT nonsense;\n"))
    for module in (file_format, migrations):
        monkeypatch.setattr(module, "MIGRATION_FILES", [*module.MIGRATION_FILES, script])
    lab("history", status=0 if works else 1)
    assert len(lab.rows("SELECT 1 FROM sqlite_master WHERE name = 'more'")) == works
    assert lab.column("SELECT * FROM mine") == ["org01"]
    [backup] = (lab.folder / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT org_id FROM measurements").fetchall() == [("org01",)]


def test_a_backup_taken_beside_the_daemon_restores(lab):
    daemon = lab.start()
    lab.wait_for_state(lab.photograph("org01_wt_d02_LabA.jpg"), "measured")
    wait_for(lambda: list(lab.folder.glob("backups/tracker-daily-*.db")))
    before, backup = lab.rows("SELECT * FROM measurements"), lab("backup").strip()
    daemon.kill()
    daemon.wait()
    for part in lab.folder.glob("tracker.db*"):
        part.unlink()
    shutil.copy(backup, lab.tracker)
    assert "1 unchanged" in lab.ingest()
    assert lab.rows("SELECT * FROM measurements") == before


def test_only_so_many_daily_backups_are_kept(lab):
    lab.import_rows([ROW])
    own = lab("backup").strip()
    for day in range(1, 6):
        back_up_daily(lab.tracker, lab.folder / "backups", f"2027-01-0{day}", keep=2)
    kept = sorted(map(str, (lab.folder / "backups").iterdir()))
    assert [kept[0], kept[1][-8:], kept[2][-8:], len(kept)] == [own, "01-04.db", "01-05.db", 3]


def test_growth_steps_follow_stages_and_keep_labs_apart(lab):
    (lab.folder / "t.csv").write_text(
        "img_id,area_mm2\no1_wt_d10_LabA,1\no1_wt_d12_LabA_after_embedding,1\no1_wt_d12_LabA_before_embedding,2\no1_wt_d11_LabB,9"
    )
    lab("import-table", lab.folder / "t.csv")
    steps = lab.rows(
        "SELECT day_from, day_to, round(fold_change, 9), round(rate_per_day, 4) FROM growth"
        " ORDER BY 1"
    )
    assert steps == [(10, 12, 2, 0.3466), (12, 12, 0.5, None)]
