import os
import sys

import pytest

from solverbench.errors import SolverbenchError
from solverbench.hosting.servers import programs
from solverbench.hosting.servers.account import Account


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine with only the programs that a test puts on it, and no way to fetch more."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(programs, "POSTGRES_FOLDERS", (str(tmp_path / "*" / "bin"),))
    monkeypatch.setitem(sys.modules, "rattler", None)

    def put(path, version):
        path = tmp_path / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\necho '{version}'\n")
        path.chmod(0o755)
        path.with_name("initdb").touch()
        return path

    return put


def test_data_is_opened_by_the_version_that_wrote_it(machine, tmp_path):
    for major in ("9.6", "14", "16"):
        machine(f"{major}/bin/postgres", f"postgres (PostgreSQL) {major}.2 (Debian)")
    assert programs.find_postgres(Account(), None, tmp_path) == tmp_path / "16" / "bin"
    assert programs.find_postgres(Account(), 14, tmp_path) == tmp_path / "14" / "bin"
    with pytest.raises(SolverbenchError, match=r"postgresql 15\.\* is not on this machine.*`servers` extra"):
        programs.find_postgres(Account(), 15, tmp_path)


def test_a_redis_without_tls_gives_way_to_a_complete_download(machine, tmp_path):
    plain = machine("bin/redis-server", "Redis server v=7.0.15")
    cached = machine("programs/redis/bin/redis-server", "Redis server v=8.0.1 tls-cert-file")
    assert programs.find_redis(Account(), False, tmp_path) == plain
    with pytest.raises(SolverbenchError, match="redis-server"):
        programs.find_redis(Account(), True, tmp_path)
    (tmp_path / "programs" / "redis" / "installed").touch()
    assert programs.find_redis(Account(), True, tmp_path) == cached


def test_programs_go_where_the_servers_account_can_reach_them(tmp_path):
    tmp_path.chmod(0o700)
    expected = programs.SHARED_CACHE if os.geteuid() == 0 else tmp_path / "cache"
    assert programs._cache(Account.for_servers(tmp_path), tmp_path / "cache") == expected / "programs"
    assert tmp_path.stat().st_mode & 0o777 == 0o700
