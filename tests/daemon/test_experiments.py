"""An experiment is known by its pictures, and not by where its folder is or what it is called."""

import shutil

import pytest

from tests.support import Lab, about, wait_for

KEPT = "SELECT experiment, org_id, day FROM measurements ORDER BY 1, 2, 3"


@pytest.fixture
def exp1(lab):
    """Two days of two organoids, of which the second is excluded on day 2."""
    lab("experiment", "new", "exp1")
    for organoid in (1, 2):
        for day in (2, 5):
            lab.photograph(f"exp1/org{organoid}_wt_d{day}_LabA.jpg", 15_000 * day, days_ago=8 - day)
    lab.ingest()
    lab("exclude", "org2_wt_d2_LabA", "--reason", "bubble")
    return lab.inbox / "exp1"


def goes_on(lab, folder, name):
    lab.photograph(f"{folder}/org1_wt_d8_LabA.jpg", 100_000)
    lab.ingest()
    days = [("org01", 2), ("org01", 5), ("org01", 8), ("org02", 5)]
    assert lab.rows(KEPT) == [(name, *day) for day in days]
    assert lab.rows("SELECT day_from, day_to FROM growth ORDER BY 1") == [(2, 5), (5, 8)]
    assert "same_picture" not in [kind for _, _, kind in lab.warnings()]


@pytest.mark.parametrize("originals", ["kept", "archived"])
def test_renamed(lab, exp1, originals):
    if originals == "archived":
        for picture in exp1.glob("*.jpg"):
            picture.unlink()
    exp1.rename(lab.inbox / "January")
    goes_on(lab, "January", "January")


@pytest.mark.parametrize("seen_between", [True, False])
@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_copied_and_deleted(lab, exp1, copy, seen_between):
    shutil.copytree(exp1, lab.inbox / "done/exp1", copy_function=copy)
    if seen_between:
        lab.ingest()
    shutil.rmtree(exp1)
    goes_on(lab, "done/exp1", "exp1")
    assert all(path.startswith("done/") for path in lab.counted().values())


def test_copied_file_by_file_beside_the_daemon(lab, exp1):
    lab.start()
    (lab.inbox / "done/exp1").mkdir(parents=True)
    for picture in exp1.glob("*.jpg"):
        lab.wait_for_state(shutil.copy(picture, lab.inbox / "done/exp1"), "duplicate")
    shutil.copy(exp1 / "experiment.toml", lab.inbox / "done/exp1")
    shutil.rmtree(exp1)
    wait_for(lambda: all(path.startswith("done/") for path in lab.counted().values()))
    goes_on(lab, "done/exp1", "exp1")


def test_a_backup_copy_beside_it_doubles_nothing(lab, exp1):
    shutil.copytree(exp1, lab.inbox / "exp1 - Copy")
    goes_on(lab, "exp1", "exp1")


@pytest.mark.parametrize("originals", ["kept", "archived"])
def test_the_lab_folder_is_copied_to_a_new_drive(lab, exp1, tmp_path, originals):
    if originals == "archived":
        for picture in exp1.glob("*.jpg"):
            picture.unlink()
    new = Lab(tmp_path.resolve() / "new drive")
    shutil.copytree(lab.folder, new.folder, dirs_exist_ok=True, copy_function=shutil.copy)
    goes_on(new, "exp1", "exp1")
    assert all(path.startswith(str(new.inbox)) for path in new.column("SELECT path FROM files"))
    assert new.column("SELECT count(*) FROM measurement_history") == [5]


def test_the_watch_folder_is_copied_to_a_new_drive(lab, exp1, tmp_path):
    lab.photograph("org9_wt_d2_LabA.jpg")
    lab.ingest()
    lab("exclude", "org9_wt_d2_LabA", "--reason", "a test picture")
    lab.inbox = shutil.copytree(lab.inbox, tmp_path.resolve() / "E" / "inbox")
    lab.edit('["inbox"]', f"['{lab.inbox}']")
    goes_on(lab, "exp1", "exp1")
    assert set(lab.column("SELECT experiment FROM files")) == {"inbox", "exp1"}
    assert all(path.startswith(str(lab.inbox)) for path in lab.column("SELECT path FROM files"))


@pytest.mark.parametrize("again", ["2027/batch1", "2026/batch1"])
def test_next_years_folder_of_the_same_name_is_another_experiment(lab, again):
    lab.put("2026/batch1/experiment.toml", b'batch = "last year"')
    lab.photograph("2026/batch1/org1_wt_d2_LabA.jpg", days_ago=365)
    lab.ingest()
    archive = shutil.move(lab.inbox / "2026/batch1", lab.folder / "archive")
    lab.photograph(f"{again}/org1_mutant_d2_LabA.jpg")
    shutil.copy2(archive / "experiment.toml", lab.inbox / again)
    lab.ingest()
    assert lab.rows("SELECT experiment, clone FROM measurements ORDER BY 1") == [
        ("batch1", "wt"),
        ("batch1 (2)", "mutant"),
    ]


def test_a_copy_that_is_emptied_for_the_next_batch_is_another_experiment(lab, exp1):
    shutil.copytree(exp1, lab.inbox / "exp2")
    lab.ingest()
    for picture in (lab.inbox / "exp2").glob("*.jpg"):
        picture.unlink()
    lab.photograph("exp2/org1_mutant_d2_LabA.jpg")
    lab.ingest()
    assert lab.column("SELECT experiment FROM measurements WHERE clone = 'mutant'") == ["exp2"]


def test_editing_the_design_of_an_archived_experiment_does_not_split_it(lab, exp1):
    for picture in exp1.glob("*.jpg"):
        picture.unlink()
    (exp1 / "experiment.toml").write_text('control = "wt"')
    goes_on(lab, "exp1", "exp1")


def test_a_folder_that_becomes_an_experiment_takes_its_pictures_along(lab):
    lab.photograph("pilot/org01_wt_d02_LabA.jpg")
    lab.ingest()
    lab("experiment", "new", "pilot")
    lab.ingest()
    assert lab.column("SELECT experiment FROM measurements") == ["pilot"]


def test_pictures_moved_into_a_new_experiment_change_over(lab, exp1):
    lab.put("exp2/experiment.toml", b"")
    for picture in exp1.glob("org1*"):
        shutil.move(picture, lab.inbox / "exp2")
    lab.ingest()
    assert lab.rows(KEPT) == [("exp1", "org02", 5), ("exp2", "org01", 2), ("exp2", "org01", 5)]


@pytest.mark.parametrize("measured_before", [True, False])
def test_a_picture_put_into_an_experiment_stays_there(lab, measured_before):
    lab.photograph("org01_wt_d02_LabA.jpg", 40_000, days_ago=0.01)
    lab.ingest()
    other = lab.photograph("org01_wt_d02_LabA_2.jpg", 40_500)
    if measured_before:
        lab.ingest()
    lab("ingest", other, "--experiment", "B")
    lab.start()
    renamed = other.rename(lab.inbox / "org01_wt_d02_LabA_3.jpg")
    lab.wait_for_state(renamed, "measured")
    assert lab.rows(KEPT) == [("B", "org01", 2), ("inbox", "org01", 2)]
    assert lab.areas() == about(40_500, 40_000)
