import re
import runpy
from typing import get_args

import click

from daemon.cli import command
from daemon.settings.config import Config
from daemon.settings.experiment_files import ExperimentFile
from daemon.settings.toml_files import Section
from tests.support import ROOT, invoke
from tracker.anomalies.finding import Kind

PRIVATE_VIEWS = {"measurement_details", "outline_details", "scan_details", "unsettled_files"}


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def examples(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def undocumented(names, name):
    return [wanted for wanted in names if not re.search(rf"`{re.escape(wanted)}[` ]", page(name))]


def commands(group, prefix=""):
    for name in group.list_commands(None):
        inner = group.get_command(None, name)
        yield from (
            commands(inner, f"{name} ") if isinstance(inner, click.Group) else [prefix + name]
        )


def keys(section):
    for name, field in section.model_fields.items():
        kinds = [
            kind
            for kind in (field.annotation, *get_args(field.annotation))
            if isinstance(kind, type) and issubclass(kind, Section)
        ]
        yield from (f"{name}.{key}" for key in kinds[0].model_fields) if kinds else [name]


def test_every_command_and_setting_is_documented():
    assert undocumented([*commands(command), *keys(Config)], "config") == []
    assert all("Usage" in invoke(*name.split(), "--help") for name in commands(command))
    [example] = examples("names", "toml")
    assert [
        key for key in keys(ExperimentFile) if f"\n{key.split('.')[-1]} =" not in "\n" + example
    ] == []


def test_every_anomaly_kind_is_documented():
    assert undocumented(Kind, "report") == []


def test_every_view_and_column_is_documented(lab):
    lab("history")
    views = set(lab.column("SELECT name FROM sqlite_master WHERE type = 'view'")) - PRIVATE_VIEWS
    columns = {
        column
        for view in views
        for column in lab.column("SELECT name FROM pragma_table_info(?)", view)
    }
    assert undocumented(columns | (views - {"measurements"}), "sql") == []


def test_every_recipe_runs_and_finds_something(lab, monkeypatch):
    (lab.inbox / "experiment.toml").write_text(examples("names", "toml")[0])
    lab.photograph("org01_wt2D_d02_LabA.jpg")
    lab.photograph("org01_wt2D_d05_LabA.jpg", 200_000)
    lab.photograph("Snap.jpg")
    lab.ingest()
    assert [len(lab.rows(recipe)) for recipe in examples("sql", "sql")] == [2, 2, 1, 1, 1, 1]
    monkeypatch.chdir(lab.folder)
    (lab.folder / "recipe.py").write_text(examples("sql", "python")[0])
    assert sorted(runpy.run_path("recipe.py")["sizes"].day) == [2, 5]


def test_links_lead_somewhere():
    for source in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", source.read_text("utf-8")
        ):
            path = source.parent / target if target else source
            assert path.exists(), (source.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    source.name,
                    anchor,
                )
