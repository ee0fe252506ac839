import os
import socket

import pytest

from solverbench.settings import folders
from solverbench.settings.file_systems import FileSystem
from support.mounts import mounted


def test_machines_with_one_home_share_no_files_that_need_a_lock(tmp_path, monkeypatch):
    host, disk = socket.gethostname(), tmp_path / "var-tmp"
    disk.mkdir()
    monkeypatch.setattr(folders, "LOCAL_DISK", disk)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert folders.worker_cache(tmp_path) == tmp_path / "solverbench-files"
    with mounted(tmp_path / "export", tmp_path / "home") as home:
        monkeypatch.setenv("HOME", str(home))
        assert folders.locked_cache("builds") == home / f".cache/solverbench/builds-{host}"
        assert folders.worker_cache(home) == home / f"solverbench-files-{host}"
        assert (own := folders.worker_cache(None)) == disk / f"solverbench-files-{os.getuid()}"
        own.chmod(0o777)
        assert folders.worker_cache(None) == home / f".cache/solverbench/files-{host}"


@pytest.mark.parametrize(
    "kind, options, shares",
    [
        ("nfs4", "rw,vers=4.2,hard,local_lock=none", True),
        ("nfs", "rw,vers=3,hard,nolock,local_lock=all", False),
        ("nfs", "rw,vers=3,hard,local_lock=posix", False),
        ("lustre", "rw,flock", True),
        ("lustre", "rw,localflock", False),
        ("beegfs", "rw", False),
    ],
)
def test_a_mount_says_whether_its_locks_reach_other_machines(kind, options, shares):
    found = FileSystem(kind, frozenset(options.split(",")))
    assert found.may_be_shared and found.shares_locks == shares
