"""`solverbench status` and `solverbench workers`."""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from solverbench.cli import options

if TYPE_CHECKING:
    from rich.console import RenderableType

UNWRAPPED = 4000  # the width in a pipe, where a wrapped line would only get in grep's way
watch_option = click.option("--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="For scripts. With --watch, a line each time."
)


@click.command()
@options.campaign_name
@watch_option
@click.option("--all", "every", is_flag=True, help="Earlier submissions under each name too.")
@json_option
@options.either_store
def status(
    campaign: str | None, watch: bool, every: bool, as_json: bool, cluster_file: Path | None, store: Path
) -> None:
    """Show the progress of campaigns, or of the one that is named."""
    from solverbench.monitor import fleet, lookup
    from solverbench.monitor.progress import progress
    from solverbench.store import campaigns

    db = options.open_store(cluster_file, store)

    def look() -> dict[str, Any]:
        rows = [lookup.find(db, campaign)] if campaign else lookup.current(db, every)
        if campaign and every:
            rows = campaigns.named(db, rows[0].name)
        found: dict[str, Any] = {"campaigns": [progress(db, row, db.is_postgres) for row in rows]}
        return found | (
            {"workers": fleet.fleet(db), "services": fleet.services(db)} if db.is_postgres else {}
        )

    def draw(found: dict[str, Any]) -> "RenderableType":
        from rich.console import Group

        from solverbench.cli.boards import campaign_board, cluster_line

        head = [cluster_line(found["workers"], found["services"]), ""] if db.is_postgres else []
        return Group(*head, campaign_board(found["campaigns"]))  # type: ignore[arg-type]

    _show(look, None if as_json else draw, watch)


@click.command()
@watch_option
@json_option
@options.either_store
def workers(watch: bool, as_json: bool, cluster_file: Path | None, store: Path) -> None:
    """List the workers: their class, slots, speed, health and current cells."""
    from solverbench.cli.boards import worker_board
    from solverbench.monitor.fleet import fleet

    db = options.open_store(cluster_file, store)
    _show(
        lambda: {"workers": fleet(db)},
        None if as_json else lambda found: worker_board(found["workers"]),
        watch,
    )


def _show(
    look: Callable[[], dict[str, Any]], draw: "Callable[[dict[str, Any]], RenderableType] | None", watch: bool
) -> None:
    if draw is None:
        indent = None if watch else 2
        _repeat(
            look, lambda found: click.echo(json.dumps(found, default=asdict, indent=indent)), watch, _complain
        )
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False, width=None if sys.stdout.isatty() else UNWRAPPED)
    if watch and console.is_terminal:
        from rich.live import Live

        with Live(console=console, auto_refresh=False) as live:
            _repeat(
                look,
                lambda found: live.update(draw(found), refresh=True),
                watch,
                lambda text: live.update(Text(text, "red"), refresh=True),
            )
        return

    def plain(found: dict[str, Any]) -> None:
        with console.capture() as drawn:
            console.print(draw(found))
        click.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()) + "\n" * watch)

    _repeat(look, plain, watch, _complain)


def _repeat(
    look: Callable[[], dict[str, Any]],
    show: Callable[[dict[str, Any]], None],
    watch: bool,
    complain: Callable[[str], None],
) -> None:
    from solverbench.store.database import Outage

    if not watch:
        show(look())
        return
    options.interrupt_on_termination()
    with suppress(KeyboardInterrupt):
        while True:
            began = time.monotonic()
            try:
                show(look())
            except Outage as error:
                complain(f"{error}; trying again")
            time.sleep(min(10, max(1, 10 * (time.monotonic() - began))))  # watching must not slow the work


def _complain(text: str) -> None:
    click.echo(text, err=True)
