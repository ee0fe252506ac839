"""A cluster's long-running parts. Each takes over its process: it logs to stderr, and ends on Ctrl-C or SIGTERM."""

import logging
import math
import os
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from solverbench.api import needs
from solverbench.api.arguments import own_errors
from solverbench.dispatch.interrupts import interrupt_on, unwrapped
from solverbench.errors import InputError, argument

if TYPE_CHECKING:
    from solverbench.hosting.servers import PrivateServers
    from solverbench.settings.cluster_file import Cluster
    from solverbench.store.database import Database

log = logging.getLogger(__name__)


def interrupt_on_termination() -> None:
    """Let SIGTERM end the process as Ctrl-C does, with its clean-up."""
    interrupt_on(signal.SIGINT, signal.SIGTERM)


def start_logging(*clusters: "Cluster") -> None:
    """To stderr, with no secret of these clusters, even in a library's traceback."""

    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            text = super().format(record)
            for cluster in clusters:
                text = cluster.redact(text)
            return text

    handler = logging.StreamHandler()
    # SQLAlchemy logs an interrupt as an error, if it lands while a connection closes.
    handler.addFilter(
        lambda record: not (record.exc_info and isinstance(record.exc_info[1], KeyboardInterrupt))
    )
    handler.setFormatter(Redacting("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("solverbench").setLevel(logging.INFO)


@contextmanager
def as_service(cluster: "Cluster", migrate: bool = False, patience: float = math.inf) -> Iterator["Database"]:
    """Logs to stderr, takes SIGTERM for Ctrl-C, and waits for the database."""
    interrupt_on_termination()
    with unwrapped():
        from solverbench.store import upgrade
        from solverbench.store.database import Database
        from solverbench.store.waiting import await_database

        start_logging(cluster)
        with Database.of_cluster(cluster) as db:
            await_database(db, upgrade.migrate if migrate else upgrade.require_current, patience)
            yield db


@own_errors()
def serve(
    folder: Path,
    listen: str | None,
    advertise: str | None,
    ready: Callable[["PrivateServers"], None],
    pool: Mapping[str, int] | None = None,
    **ports: int | None,
) -> None:
    """Run a private Postgres and Redis, the coordinator, the referee and the page. Calls `ready` once they are up."""
    from solverbench.hosting.servers import PrivateServers
    from solverbench.hosting.servers.head import Head

    pools = needs.pools_of(pool)
    start_logging()
    interrupt_on_termination()
    private = PrivateServers(folder, listen, advertise=advertise, cache=None, write_file=False, **ports)
    with suppress(KeyboardInterrupt), unwrapped(), private as servers:
        start_logging(servers.cluster)
        tls = (servers.tls.certificate, servers.tls.key) if servers.tls else (None, None)
        mains = {
            "coordinator": partial(_run_coordinator, servers.local, pools),
            "referee": partial(_run_referee, servers.local),
            "page": partial(_run_web, servers.local, servers.web_host, servers.web_port, *tls),
        }
        with closing(Head(servers, mains)) as head:
            head.start()
            ready(servers)
            head.keep_going()


@own_errors()
def worker(
    cluster: Path | None,
    *,
    slots: int | None,
    oversubscribe: bool,
    threads: int,
    name: str | None,
    cache: Path | None,
    cache_size: str,
    temporary_cache: bool = False,
    exit_when_idle: str | None = None,
    until: str | None = None,
    warning: str | None = None,
    connections: int | None = None,
    has: Mapping[str, int] | None = None,
) -> None:
    """Join a cluster and run its cells, until it is drained, stopped, idle or out of time."""
    from solverbench.api.times import stay_terms
    from solverbench.campaign.file import quantities
    from solverbench.dispatch.stay import Stay
    from solverbench.dispatch.worker_folders import worker_folder
    from solverbench.settings.folders import worker_cache

    try:
        cap = quantities.size(cache_size)
    except ValueError as error:
        raise InputError(argument("cache_size"), str(error)) from None
    terms, settings = stay_terms(exit_when_idle, until, warning), _load(cluster)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        interrupt_on_termination()
        cores = stack.enter_context(needs.reserve(slots, threads, oversubscribe, has))
        stay = Stay(terms, len(cores.slots))
        if temporary_cache:
            folder = stack.enter_context(worker_folder("solverbench-cache-", cache))
        else:
            folder = worker_cache(cache)
        db = stack.enter_context(as_service(settings, patience=stay.patience))
        from solverbench.dispatch.celery.node import run_node

        run_node(db, settings, cores, threads, name, folder, cap, stay, connections)


@own_errors()
def coordinator(cluster: Path | None, pool: Mapping[str, int] | None = None) -> None:
    """Fill the queues and recover lost cells. It also makes and upgrades the database's tables."""
    _run_coordinator(_load(cluster), needs.pools_of(pool))


@own_errors()
def referee(cluster: Path | None) -> None:
    """Step the races, and conclude each campaign whose grid is complete."""
    _run_referee(_load(cluster))


@own_errors()
def web(
    cluster: Path | None,
    *,
    listen: str,
    port: int | None,
    certificate: Path | None,
    key: Path | None,
    behind_proxy: bool,
) -> None:
    """Serve the page. Any address but loopback needs TLS, of its own or from a proxy."""
    from solverbench.monitor.web.access import is_loopback

    settings, listen = _load(cluster), listen.strip("[]")
    both = f"{argument('certificate')} and {argument('key')}"
    if bool(certificate) != bool(key):
        raise InputError(f"give both {both}")
    if not (is_loopback(listen) or certificate or behind_proxy):
        raise InputError(
            f"{argument('listen')} {listen}",
            f"the token would cross the network unencrypted; give {both}, or {argument('behind_proxy')}",
        )
    if (certificate or behind_proxy) and not settings.web_token:
        raise InputError(str(cluster), "web_token is missing, and the page needs one; add a long random text")
    if port is None:
        port = urlsplit(settings.web_url or "").port or 8000
    _run_web(settings, listen, port, certificate, key, behind_proxy)


def _load(cluster: Path | None) -> "Cluster":
    from solverbench.api.databases import load_cluster

    return load_cluster(cluster)


def _run_coordinator(cluster: "Cluster", pools: Mapping[str, int]) -> None:
    with suppress(KeyboardInterrupt), as_service(cluster, migrate=True) as db:
        from solverbench.hosting import loops
        from solverbench.store import seats
        from solverbench.store.waiting import await_database

        await_database(db, lambda db: seats.set_pools(db, pools))
        for name, size in await_database(db, seats.sizes).items():
            log.info("the pool %s has %d seat(s)", name, size)
        loops.run_coordinator(db, cluster)


def _run_referee(cluster: "Cluster") -> None:
    with suppress(KeyboardInterrupt), as_service(cluster) as db:
        from solverbench.hosting import loops

        loops.run_referee(db, cluster)
    # A thread may still be drawing a report. Python's own exit would stop it inside C++ code, which aborts.
    os._exit(0)


def _run_web(
    cluster: "Cluster",
    host: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    proxied: bool = False,
) -> None:
    def announce(bound: int) -> None:
        shown = f"[{host}]" if ":" in host else host
        log.info("the page listens at http%s://%s:%d", "s" * bool(certificate), shown, bound)

    with suppress(KeyboardInterrupt), as_service(cluster) as db:
        from solverbench.api.page import write_download
        from solverbench.monitor.web.access import Access
        from solverbench.monitor.web.server import Address, serve_page

        access = Access(cluster.web_token, local=not (certificate or proxied))
        serve_page(
            db, Address(host, port, certificate, key), access, partial(write_download, cluster), announce
        )
