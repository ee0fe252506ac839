"""File systems that stand in for a shared one: two FUSE mounts of one folder have separate locks and caches."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from support.campaigns import wait_for

UNCACHED = "attr_timeout=0,entry_timeout=0,negative_timeout=0"


@contextmanager
def mounted(export, place, shared_locks=False):
    """With `shared_locks` it is like NFS, and without like NFS with `nolock` or Lustre with `localflock`."""
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("this system has no FUSE")
    export.mkdir(exist_ok=True)
    place.mkdir()
    options = ["--enable-lock-forwarding", "--multithreaded", "-o", "direct_io"] if shared_locks else []
    daemon = subprocess.Popen(["bindfs", "-f", "--no-allow-other", *options, "-o", UNCACHED, export, place])
    try:
        wait_for(lambda: os.path.ismount(place) or daemon.poll() is not None)
        assert daemon.poll() is None
        yield place
    finally:
        subprocess.run(["fusermount3", "-uz", place])
        daemon.kill()
        daemon.wait()
