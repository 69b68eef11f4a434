"""open, stop, status, backup, restore and service."""

from datetime import datetime
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.lab import the_config, the_tracker
from daemon.commands.options import config_path, say
from daemon.errors import UserError
from daemon.paths import absolute
from daemon.service import launching, liveness, restoring
from daemon.service.health import check_health
from daemon.service.installing import definition, install_service, uninstall_service
from tracker.store.backups import back_up, check_not_lost


@click.command("open")
def open_page() -> None:
    """Start `run` in the background, unless it is running, and open its page."""
    say(launching.open_page(the_config()))


@click.command()
def stop() -> None:
    """Stop the daemon. It stays stopped until a person starts it."""
    liveness.stop(the_config())
    say("It is stopped.")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def status(as_json: bool) -> None:
    """Show the daemon's health and the held files. Exits with 1 if a person is needed."""
    health = check_health(the_config())
    if as_json:
        click.echo(health.as_json())
    else:
        for line in health.lines():
            say(line)
    raise click.exceptions.Exit(int(health.needs_attention))


@click.command()
@click.option("--out", type=options.FILE, help="Default: a dated file in the backups folder.")
def backup(out: Path | None) -> None:
    """Take a consistent copy of the tracker, also while the daemon runs."""
    config = the_config()
    check_not_lost(config.tracker, config.backup.folder)
    if not config.tracker.exists():
        raise UserError(
            f"There is no tracker at {config.tracker} yet, so there is nothing to back up."
        )
    if out and out.exists():
        raise UserError(f"{out} exists, and a backup never overwrites. Give another name.")
    name = f"{config.tracker.stem}-{datetime.now():%Y-%m-%d-%H%M%S-%f}"[:-3] + ".db"
    with the_tracker():
        say(back_up(config.tracker, out or config.backup.folder / name))


@click.command()
@click.argument("backup", type=options.FILE, required=False)
def restore(backup: Path | None) -> None:
    """Put a backup in the tracker's place; by default the latest sound one. Nothing is deleted."""
    say(restoring.restore(the_config(), backup))


@click.group()
def service() -> None:
    """Start `run` with the computer."""


@service.command()
@click.option(
    "--user",
    help="Linux: the account to run as. Default: whoever called sudo, or the config's owner.",
)
@click.option(
    "--print", "only_print", is_flag=True, help="Show the unit or task, and install nothing."
)
def install(user: str | None, only_print: bool) -> None:
    """A systemd unit on Linux (use sudo), a scheduled task on Windows."""
    text = definition(absolute(config_path()), the_config(), user)
    if only_print:
        click.echo(text)
    else:
        the_config().note_file("stopped").unlink(missing_ok=True)
        install_service(text)
        say("Installed and started. `organoid-watch status` shows how it is doing.")


@service.command()
def uninstall() -> None:
    """Stop and remove the service. All data stay."""
    uninstall_service()
    say("Removed the service.")
