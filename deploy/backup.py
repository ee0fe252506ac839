"""Saves a cluster's database to one file, or restores it. Run it with solverbench's Python.

The database holds everything: campaigns, files, runs and reports. Redis holds nothing worth keeping.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from solverbench.errors import InputError, SolverbenchError
from solverbench.hosting.servers import PrivateServers
from solverbench.hosting.servers.account import Account
from solverbench.hosting.servers.programs import find_postgres
from solverbench.settings.cluster_file import Cluster
from solverbench.store import postgres_session


def save(cluster: Cluster, dump: Path) -> None:
    """One consistent snapshot, taken while the cluster works. Only a complete dump gets the name."""
    if dump.exists():
        raise InputError(f"{dump} exists; choose another name")
    if not dump.parent.is_dir():
        raise InputError(f"{dump.parent} is not a folder")
    with tempfile.TemporaryDirectory(dir=dump.parent, prefix=".backup.") as folder:
        partial = Path(folder, "dump")
        partial.touch(mode=0o600)
        _run(cluster, "pg_dump", "--format=custom", f"--file={partial}")
        partial.rename(dump)


def restore(cluster: Cluster, dump: Path) -> None:
    """All or nothing, and only into an empty database."""
    with psycopg.connect(cluster.libpq_url, **cluster.connect_args()) as connection:
        if connection.execute("SELECT FROM pg_stat_user_tables").rowcount:
            raise InputError(
                "the database already has tables; restore into a new folder or an empty database"
            )
    _run(cluster, "pg_restore", "--no-owner", "--no-acl", "--single-transaction", str(dump.absolute()))


def _run(cluster: Cluster, program: str, *arguments: str) -> None:
    options = conninfo_to_dict(cluster.libpq_url, **cluster.connect_args())
    with psycopg.connect(make_conninfo("", **options), autocommit=True) as connection:
        if postgres_session.start(connection):
            raise InputError(
                f"the database is behind a pooler, whose other clients would be left with {program}'s settings; "
                "give a cluster file with the address of Postgres itself"
            )
        major = connection.info.server_version // 10_000
    # Other users can read a process's arguments, but not its environment.
    password = {"PGPASSWORD": str(options.pop("password"))} if "password" in options else {}
    command = [
        find_postgres(Account(), major) / program,
        "--no-password",
        "--dbname",
        make_conninfo("", **options),
    ]
    done = subprocess.run([*command, *arguments], env=os.environ | password, capture_output=True, text=True)
    if done.returncode:
        raise SolverbenchError(cluster.redact(done.stderr.strip()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["save", "restore"])
    parser.add_argument("dump", type=Path)
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("--cluster", type=Path, help="the cluster file of a running database")
    place.add_argument("--dir", type=Path, help="restore only: a new folder, for `solverbench serve --dir`")
    options = parser.parse_args()
    if options.action == "save" and options.dir:
        parser.error(f"save takes --cluster {options.dir / 'cluster.toml'}")
    if options.action == "restore" and not options.dump.is_file():
        parser.error(f"{options.dump} is not a file")
    try:
        if options.dir:
            with PrivateServers(options.dir) as servers:
                restore(servers.cluster, options.dump)
        else:
            (save if options.action == "save" else restore)(Cluster.load(options.cluster), options.dump)
    except (SolverbenchError, psycopg.OperationalError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


if __name__ == "__main__":
    main()
