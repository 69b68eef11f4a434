"""The options that several commands share, and how they speak."""

from pathlib import Path

import click

from daemon.logs import printable

ANY_PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d"])


by_whom = click.option("--by", metavar="NAME", help="Who does this. Default: your account.")


one_experiment = click.option("--experiment", metavar="NAME", help="Only this experiment.")


into_experiment = click.option(
    "--experiment",
    metavar="NAME",
    help="The experiment to add to, made if it is new. Default: the first watch folder's.",
)


def say(text: object) -> None:
    click.echo(printable(str(text)))


def config_path() -> Path:
    path: Path = click.get_current_context().obj
    return path
