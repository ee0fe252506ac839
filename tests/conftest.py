import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from solverbench_worker.machine import garbage
from support import programs

pytest_plugins = ["support.servers", "support.cluster", "support.order"]

ROOT = Path(__file__).parent.parent

garbage.collect_less()
settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["PATH"] += f"{os.pathsep}{programs.BIN}"


@pytest.fixture(autouse=True)
def own_core_locks(tmp_path_factory, monkeypatch):
    """Tests that run side by side do not compete for the machine's cores."""
    locks = tempfile.mkdtemp(prefix="locks", dir=tmp_path_factory.getbasetemp())  # `mktemp` lists the folder
    monkeypatch.setenv("SOLVERBENCH_LOCK_DIR", locks)
    monkeypatch.delenv("SOLVERBENCH_CLUSTER", raising=False)


@pytest.fixture(scope="session")
def public():
    """Other people's data, which is kept beside the checkout."""
    folder = ROOT.parent / "shared" / "public"
    if not folder.is_dir():
        pytest.skip("../shared/public is absent")
    return folder
