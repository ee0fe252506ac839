"""Opening the store that a caller names: a folder on this machine, or a cluster's."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from solverbench.api.arguments import PathLike, path_of
from solverbench.api.store_folder import STORE_FILE, nearest
from solverbench.errors import InputError, argument
from solverbench.store import upgrade
from solverbench.store.database import Database
from solverbench.store.waiting import await_database

if TYPE_CHECKING:
    from solverbench.settings.cluster_file import Cluster

CLUSTER_VARIABLE = "SOLVERBENCH_CLUSTER"
RESTART_PATIENCE = 15.0  # cluster.toml outlives `serve`, so it is there before a restarted one is ready
_MIGRATING = threading.Lock()  # Alembic keeps the migration under way in a global


def cluster_path(cluster: PathLike | None) -> Path:
    if not (named := cluster or os.environ.get(CLUSTER_VARIABLE)):
        raise InputError(
            f"name the cluster with {argument('cluster')} or {CLUSTER_VARIABLE}; `serve` writes that file"
        )
    return path_of("cluster", named)


def load_cluster(cluster: PathLike | None) -> "Cluster":
    from solverbench.settings.cluster_file import Cluster

    return Cluster.load(cluster_path(cluster))


def of_cluster(cluster: "Cluster") -> Database:
    db = Database.of_cluster(cluster)
    try:
        await_database(db, upgrade.require_current, RESTART_PATIENCE)
    except BaseException:
        db.close()
        raise
    return db


def in_folder(folder: Path) -> Database:
    """Made, or brought up to date, as needed."""
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
    except OSError as error:
        raise InputError(argument("store"), f"{folder}: {error.strerror}") from None
    db = Database.embedded(folder.absolute() / STORE_FILE)  # results outlive a change of folder
    try:
        with _MIGRATING:
            upgrade.migrate(db)
    except BaseException:
        db.close()
        raise
    return db


def existing(store: PathLike | None, cluster: PathLike | None) -> Database:
    """With neither: the cluster in the environment, or else the nearest store."""
    refuse_both(store, cluster)
    if cluster or (store is None and os.environ.get(CLUSTER_VARIABLE)):
        return of_cluster(load_cluster(cluster))
    folder = path_of("store", store) if store else nearest()
    if not (folder / STORE_FILE).is_file():
        raise InputError(
            f"{folder} holds no runs; go to the folder that you ran in, "
            f"or give {argument('store')} or {argument('cluster')}"
        )
    return in_folder(folder)


def refuse_both(store: PathLike | None, cluster: PathLike | None) -> None:
    if store and cluster:
        raise InputError(f"give either {argument('store')} or {argument('cluster')}")
