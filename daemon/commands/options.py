"""The options that several commands share, and how they speak."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from daemon.logs import printable

ANY_PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d"])
PATIENCE_SECONDS, BAR_CELLS = 2, 16

by_whom = click.option("--by", metavar="NAME", help="Who does this. Default: your account.")
one_experiment = click.option("--experiment", metavar="NAME", help="Only this experiment.")
into_experiment = click.option(
    "--experiment",
    metavar="NAME",
    help="The experiment to add to, made if it is new. Default: the first watch folder's.",
)


def say(text: object) -> None:
    click.echo(printable(str(text)))


@contextmanager
def working(title: str) -> Iterator[None]:
    """For work that has no steps to count. If it lasts, a terminal shows a moving bar."""
    is_done = threading.Event()

    def show() -> None:
        from tqdm import tqdm

        with tqdm(bar_format="{desc}", leave=False, disable=None) as bar:
            while not is_done.wait(0.1):
                bar.update()
                bar.set_description_str(f"{title} [{' ' * int(bar.n % BAR_CELLS) + '===':18}]")

    timer = threading.Timer(PATIENCE_SECONDS, show)
    timer.start()
    try:
        yield
    finally:
        is_done.set()
        timer.cancel()
        timer.join()


def config_path() -> Path:
    path: Path = click.get_current_context().obj
    return path
