import subprocess
import sys

import pytest

from solverbench.errors import InputError
from solverbench.hosting.servers import PrivateServers
from support.mounts import mounted

SERVING = """
import contextlib, pathlib, sys
from solverbench.hosting.servers.shared_folder import guard_against_other_machines
with contextlib.ExitStack() as stack:
    guard_against_other_machines(pathlib.Path(sys.argv[1]), stack)
    print(flush=True)
    sys.stdin.read()
"""


def test_a_folder_that_another_machine_serves_is_refused_although_its_lock_is_not_seen(tmp_path):
    export = tmp_path / "export"
    with mounted(export, tmp_path / "first") as first, mounted(export, tmp_path / "second") as second:
        command = [sys.executable, "-c", SERVING, first]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
            assert other.stdout.readline()
            refused = pytest.raises(InputError, match=f"already served by process {other.pid} on ")
            with refused, PrivateServers(second):
                pass
        assert not (export / "postgres").exists()
