import pytest

from support.slurm import Slurm


@pytest.fixture(scope="package")
def shared_slurm(tmp_path_factory):
    with Slurm(tmp_path_factory.mktemp("slurm")) as started:
        yield started


@pytest.fixture
def slurm(shared_slurm, monkeypatch):
    """Its commands are on PATH, and it has no job."""
    for name, value in shared_slurm.env.items():
        monkeypatch.setenv(name, value)
    yield shared_slurm
    shared_slurm.clear()
