import os
from pathlib import Path

import pytest
from hypothesis import settings

from support import programs

pytest_plugins = ["support.servers", "support.cluster"]

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["PATH"] += f"{os.pathsep}{programs.BIN}"


@pytest.fixture(autouse=True)
def own_core_locks(tmp_path_factory, monkeypatch):
    """Tests that run side by side do not compete for the machine's cores."""
    monkeypatch.setenv("SOLVERBENCH_LOCK_DIR", str(tmp_path_factory.mktemp("locks")))
    monkeypatch.delenv("SOLVERBENCH_CLUSTER", raising=False)


@pytest.fixture(scope="session")
def public():
    """Other people's data, which is kept beside the checkout."""
    folder = ROOT.parent / "shared" / "public"
    if not folder.is_dir():
        pytest.skip("../shared/public is absent")
    return folder
