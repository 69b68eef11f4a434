"""Workers for a command, and the lines that it prints while they measure."""

from collections import Counter
from collections.abc import Callable, Iterator

import click
from tqdm import tqdm

from daemon import logs
from daemon.commands.options import say
from daemon.ingest.receipts import Receipt
from daemon.settings.config import Config
from daemon.worker.jobs import model_check
from daemon.worker.pool import WorkerPool, usable_cores, yield_to_the_camera

MOST_PLAIN_LINES = 20


def start_workers(config: Config, for_many: bool) -> WorkerPool:
    """Call it first, so that they start while this process is still importing."""
    yield_to_the_camera()
    return WorkerPool(model_check(config), usable_cores() if for_many else 1)


def follow(
    progress: Iterator[tuple[int, list[Receipt]]],
    total: int,
    is_told: Callable[[Receipt], bool] = lambda _: True,
) -> Counter[str]:
    """Of a long list, only the pictures that need a look get a line."""
    states: Counter[str] = Counter()
    with tqdm(
        total=total,
        unit=" pictures",
        disable=None if total < 50 else False,
        leave=False,
        mininterval=0.4,
    ) as bar:
        for done, receipts in progress:
            for receipt in receipts:
                states[receipt.state] += 1
                if is_told(receipt) and (total <= MOST_PLAIN_LINES or receipt.needs_a_look):
                    bar.write(logs.printable(str(receipt)))
            bar.update(done)
    return states


def conclude(states: Counter[str], unchanged: int) -> None:
    counts = [f"{count} {state}" for state, count in sorted(states.items())]
    say(
        ", ".join(counts + [f"{unchanged} unchanged"] * bool(unchanged))
        or "No pictures were found."
    )
    if states["failed"] or states["waiting"]:
        raise click.exceptions.Exit(1)
