"""`solverbench status` and `solverbench workers`."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from solverbench.cli import options
from solverbench.errors import SolverbenchError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from solverbench.api.store import Store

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
    campaign: str | None,
    watch: bool,
    every: bool,
    as_json: bool,
    cluster_file: Path | None,
    store: Path | None,
) -> None:
    """Show the progress of campaigns, or of the one that is named, with what is wrong and what to do."""
    opened = _open(cluster_file, store)

    def look() -> dict[str, Any]:
        found = opened.status(campaign or None, every=every)
        return {key: value for key, value in vars(found).items() if value is not None}

    def draw(found: dict[str, Any]) -> "RenderableType":
        from rich.console import Group

        from solverbench.cli.boards import campaign_board, cluster_board

        head = (
            [cluster_board(found["workers"], found["services"], found["troubles"])]
            if "workers" in found
            else []
        )
        return Group(*head, campaign_board(found["campaigns"]))

    _show(look, None if as_json else draw, watch)


@click.command()
@watch_option
@json_option
@options.either_store
def workers(watch: bool, as_json: bool, cluster_file: Path | None, store: Path | None) -> None:
    """List the workers: their class, slots, speed, health and current cells."""
    from solverbench.cli.boards import worker_board

    opened = _open(cluster_file, store)
    _show(
        lambda: {"workers": opened.workers()},
        None if as_json else lambda found: worker_board(found["workers"]),
        watch,
    )


def _open(cluster_file: Path | None, store: Path | None) -> "Store":
    from solverbench.api.monitoring import diagnosing

    with diagnosing(on_cluster=bool(options.location(cluster_file, store)["cluster"])):
        return options.open_store(cluster_file, store)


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
    from solverbench.api.monitoring import repeatedly
    from solverbench.api.services import interrupt_on_termination

    if not watch:
        show(look())
        return
    interrupt_on_termination()
    with suppress(KeyboardInterrupt):
        for found in repeatedly(look):
            if isinstance(found, SolverbenchError):
                complain(f"{found}\nTrying again.")
            else:
                show(found)


def _complain(text: str) -> None:
    click.echo(text, err=True)
