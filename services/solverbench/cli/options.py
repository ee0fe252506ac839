"""Options that several commands share, and opening the store that they name."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import click

if TYPE_CHECKING:
    from solverbench.api.store import Store

F = TypeVar("F", bound=Callable[..., Any])
FOLDER = click.Path(file_okay=False, path_type=Path)

campaign_file = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
campaign_name = click.argument("campaign", required=False)
cluster_option = click.option(
    "--cluster",
    "cluster_file",
    envvar="SOLVERBENCH_CLUSTER",
    show_envvar=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The cluster.toml that `serve` wrote.",
)
store_option = click.option(
    "--store",
    type=FOLDER,
    help="Where this machine's runs are kept. [default: .solverbench, beside the campaign file]",
)


provisional_option = click.option(
    "--provisional", is_flag=True, help="Use an unfinished grid, which makes the campaign exploratory."
)


def either_store(command: F) -> F:
    return cluster_option(store_option(command))


def slot_options(command: F) -> F:
    slots = click.option(
        "--slots", type=click.IntRange(1, 4096), help="Cells at a time. [default: every free core]"
    )
    return slots(click.option("--oversubscribe", is_flag=True, help="Allow more slots than cores.")(command))


def amounts(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, int]:
    found: dict[str, int] = {}
    for pair in (pair for text in texts for pair in text.split(",") if pair.strip()):
        if not (match := re.fullmatch(r"\s*([^=]+?)\s*=\s*([0-9]{1,9})\s*", pair)):
            raise click.BadParameter(f"{pair!r:.80}: write NAME=NUMBER, such as gpu=2 or gurobi=4")
        if match[1] in found:
            raise click.BadParameter(f"{match[1]} is given twice")
        found[match[1]] = int(match[2])
    return found


has_option = click.option(
    "--has", metavar="NAME=N", multiple=True, callback=amounts, help="This machine's devices, such as gpu=2."
)
pool_option = click.option(
    "--pool",
    metavar="NAME=N",
    multiple=True,
    callback=amounts,
    help="Seats that all runs share, such as gurobi=4.",
)


def needs_options(command: F) -> F:
    return has_option(pool_option(command))


def keep_options(command: F) -> F:
    despite = click.option(
        "--keep-despite",
        metavar="FILE",
        multiple=True,
        help="Keep stored runs although this file has changed.",
    )
    unobserved = click.option(
        "--keep-unobserved", is_flag=True, help="Reuse stored runs of which it is not known what they read."
    )
    return despite(unobserved(command))


def output_options(command: F) -> F:
    out = click.option("--out", type=FOLDER, help="The report's folder. [default: NAME-results]")
    figures = click.option(
        "--figures/--no-figures", default=True, help="Without figures, write only runs.csv and report.json."
    )
    return out(figures(command))


class Location(TypedDict):
    store: Path | None
    cluster: Path | None


def location(cluster_file: Path | None, store: Path | None) -> Location:
    """The cluster, or else the store on this machine. An explicit --store outranks the variable."""
    source = click.get_current_context().get_parameter_source
    typed = click.core.ParameterSource.COMMANDLINE
    if cluster_file and (source("cluster_file") == typed or source("store") != typed):
        return Location(store=None, cluster=cluster_file)
    return Location(store=store, cluster=None)


def open_store(cluster_file: Path | None, store: Path | None, cluster_only: bool = False) -> "Store":
    """Open until the command ends."""
    from solverbench.api import databases
    from solverbench.api.store import Store

    if cluster_only:
        db = databases.existing(None, databases.cluster_path(cluster_file))
    else:
        db = databases.existing(**location(cluster_file, store))
    return click.get_current_context().with_resource(Store(db))
