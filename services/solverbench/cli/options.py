"""Options that several commands share, and opening the store that they name."""

import logging
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from solverbench.errors import InputError

if TYPE_CHECKING:
    from solverbench.settings.cluster_file import Cluster
    from solverbench.store.database import Database

F = TypeVar("F", bound=Callable[..., Any])
FOLDER = click.Path(file_okay=False, path_type=Path)
DEFAULT_STORE = Path(".solverbench")
STORE_FILE = "store.sqlite"
RESTART_PATIENCE = 15.0  # cluster.toml outlives `serve`, so it is there before a restarted one is ready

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
    default=DEFAULT_STORE,
    show_default=True,
    help="Where this machine's runs are kept.",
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


def output_options(command: F) -> F:
    out = click.option("--out", type=FOLDER, help="The report's folder. [default: NAME-results]")
    figures = click.option(
        "--figures/--no-figures", default=True, help="Without figures, write only runs.csv and report.json."
    )
    return out(figures(command))


def load_cluster(cluster_file: Path | None) -> "Cluster":
    from solverbench.settings.cluster_file import Cluster

    if cluster_file is None:
        raise InputError(
            "name the cluster with --cluster FILE or SOLVERBENCH_CLUSTER; `serve` writes that file"
        )
    return Cluster.load(cluster_file)


def open_cluster(cluster: "Cluster") -> "Database":
    from solverbench.store import upgrade
    from solverbench.store.database import Database
    from solverbench.store.waiting import await_database

    db = click.get_current_context().with_resource(Database.of_cluster(cluster))
    await_database(db, upgrade.require_current, RESTART_PATIENCE)
    return db


def open_local(store: Path) -> "Database":
    from solverbench.store import upgrade
    from solverbench.store.database import Database

    db = click.get_current_context().with_resource(Database.embedded(store / STORE_FILE))
    upgrade.migrate(db)
    return db


def open_store(cluster_file: Path | None, store: Path) -> "Database":
    """The cluster's store, or else an existing one on this machine. An explicit --store outranks the variable."""
    source = click.get_current_context().get_parameter_source
    typed = click.core.ParameterSource.COMMANDLINE
    if cluster_file and (source("cluster_file") == typed or source("store") != typed):
        return open_cluster(load_cluster(cluster_file))
    if not (store / STORE_FILE).is_file():
        raise InputError(
            f"{store} holds no runs; go to the folder that you ran in, or give --store or --cluster"
        )
    return open_local(store)


def interrupt_on_termination() -> None:
    """Let SIGTERM end a command as Ctrl-C does, with its clean-up."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def start_logging(*clusters: "Cluster") -> None:
    """To stderr, with no secret of these clusters, even in a library's traceback."""

    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            text = super().format(record)
            for cluster in clusters:
                text = cluster.redact(text)
            return text

    handler = logging.StreamHandler()
    handler.setFormatter(Redacting("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("solverbench").setLevel(logging.INFO)
