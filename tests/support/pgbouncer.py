"""A real PgBouncer on a free loopback port. It is unpacked from Debian's packages, so no service is installed."""

import os
import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from solverbench.hosting.servers.account import Account, Home
from solverbench.settings.folders import cache_folder

ROOT = cache_folder() / "test-programs" / "pgbouncer"
COMMAND = [ROOT / "usr/sbin/pgbouncer"]
LIBRARIES = ROOT / "usr/lib" / sysconfig.get_config_var("MULTIARCH")
CONFIGURATION = """\
[databases]
{database} = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
"""
# With these, a client's transactions go to each of the server's connections in turn.
SETTINGS = {"pool_mode": "transaction", "default_pool_size": 3, "server_round_robin": 1}


def unpack():
    """Once for each machine."""
    if ROOT.exists():
        return
    ROOT.parent.mkdir(parents=True, exist_ok=True)
    needs = subprocess.check_output(["apt-cache", "depends", "pgbouncer"], text=True).split()
    libraries = [name for name in needs if name.startswith(("libevent-", "libc-ares", "libcares"))]
    with tempfile.TemporaryDirectory(dir=ROOT.parent) as work:
        download = ["apt-get", "-qq", "-oAPT::Sandbox::User=root", "download", "pgbouncer", *libraries]
        subprocess.run(download, cwd=work, check=True)
        for package in Path(work).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, f"{work}/root"], check=True)
        os.rename(f"{work}/root", ROOT)


@contextmanager
def pgbouncer(cluster, folder, **settings):
    """Gives the same cluster, with its database behind the pooler."""
    assert ROOT.exists(), "PgBouncer has not been unpacked; run tests/install-programs.sh"
    url, account = urlsplit(cluster.database_url), Account.for_servers(folder / "pgbouncer")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home, log = Home(folder / "pgbouncer", account), folder / "pgbouncer.log"
    users = home.write("users", f'"{url.username}" "{url.password}"\n')
    text = CONFIGURATION.format(database=url.path[1:], server_port=url.port, port=port, users=users)
    text += "".join(f"{key} = {value}\n" for key, value in (SETTINGS | settings).items())
    # It will not stay root, but only root may be able to reach the program.
    user = [] if account.uid is None else ["--user", Path(home.path).owner()]
    with log.open("w") as file:
        process = subprocess.Popen(
            [*COMMAND, *user, home.write("pgbouncer.ini", text)],
            env={"LD_LIBRARY_PATH": str(LIBRARIES)},
            pass_fds=home.options()["pass_fds"],
            stdout=file,
            stderr=file,
        )
    try:
        while "process up" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.01)
        yield replace(cluster, database_url=cluster.database_url.replace(f":{url.port}/", f":{port}/"))
    finally:
        process.kill()
        process.wait()
        home.close()


if __name__ == "__main__":
    unpack()
