import pytest

from support.campaigns import Project
from support.servers import fresh_cluster

pytest.register_assert_rewrite("released.stores")

from released.stores import PostgresStore, SqliteStore  # noqa: E402


@pytest.fixture(scope="session")
def hardware_class(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("probe"), test=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOLVERBENCH_LOCK_DIR", str(tmp_path_factory.mktemp("locks")))
        patch.delenv("SOLVERBENCH_CLUSTER", raising=False)
        project.run("--slots", 1)
    return project.runs()[0]["hardware"]


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path, hardware_class, monkeypatch):
    monkeypatch.delenv("HOLD", raising=False)
    if request.param == "sqlite":
        opened = SqliteStore(tmp_path, hardware_class)
        monkeypatch.setenv("CALLS", str(opened.project.calls_file))
        return opened
    opened = PostgresStore(tmp_path, hardware_class, fresh_cluster(request.getfixturevalue("servers")))
    request.addfinalizer(opened.services.close)
    opened.start()
    return opened
