"""The head node's services, each in a process of its own that is started again if it dies."""

import logging
import multiprocessing
import os
import socket
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.process import BaseProcess

from solverbench.errors import SolverbenchError, argument
from solverbench.hosting.servers.private import PrivateServers
from solverbench.hosting.servers.server import LOOPBACK, is_free
from solverbench.monitor import fleet
from solverbench.store import upgrade
from solverbench.store.database import Database
from solverbench.store.leaders import depose_all

log = logging.getLogger(__name__)


class Head:
    def __init__(self, servers: PrivateServers, mains: Mapping[str, Callable[[], None]]) -> None:
        self.servers, self.mains = servers, mains
        self.processes: dict[str, BaseProcess] = {}

    def start(self) -> None:
        """Write cluster.toml and return, once a campaign could be submitted and watched."""
        servers = self.servers
        if not is_free(servers.web_host, servers.web_port):
            raise SolverbenchError(
                f"the page's port {servers.web_port} is in use; choose another with {argument('web_port')}"
            )
        with Database.of_cluster(servers.local) as db:
            upgrade.migrate(db)
            depose_all(db)  # those of a `serve` that was killed
            self._revive()
            while not (all(fleet.services(db).values()) and self._page_listens()):
                for name, process in self.processes.items():
                    if not process.is_alive():
                        raise SolverbenchError(f"the {name} did not start; its message is above")
                time.sleep(0.05)
        servers.write_cluster_file()

    def keep_going(self) -> None:
        said = None
        while True:
            time.sleep(1)
            try:
                self.servers.revive()
                said = None
            except SolverbenchError as error:  # such as a full disk, which someone may yet mend
                if str(error) != said:
                    log.error("%s", said := str(error))
            self._revive()

    def close(self) -> None:
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + 5
        for process in self.processes.values():
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
            process.join()

    def _revive(self) -> None:
        for name, main in self.mains.items():
            old = self.processes.get(name)
            if old is not None and old.is_alive():
                continue
            if old is not None:
                log.warning("the %s ended with status %s; starting it again", name, old.exitcode)
            # Spawned, since a fork would keep the lock on the cluster's folder.
            process = multiprocessing.get_context("spawn").Process(
                target=_until_orphaned, args=(main,), name=name
            )
            process.start()
            self.processes[name] = process
            log.info("the %s is process %d", name, process.pid)

    def _page_listens(self) -> bool:
        host = LOOPBACK if self.servers.web_host in ("0.0.0.0", "::") else self.servers.web_host
        try:
            socket.create_connection((host, self.servers.web_port), timeout=5).close()
        except OSError:
            return False
        return True


def _until_orphaned(main: Callable[[], None]) -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.setpgid(0, 0)  # Ctrl-C is for `serve`, which ends its services in order
    threading.Thread(target=watch, daemon=True).start()
    try:
        main()
    except SolverbenchError as error:
        log.error("%s", error)
        raise SystemExit(1) from None
