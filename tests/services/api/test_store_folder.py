"""Every command finds the same store."""

import pytest

import solverbench
from solverbench.api import store_folder
from support.bench import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path / "project")
    bench.algorithm("a", "echo 1")
    monkeypatch.chdir(bench.root)
    return bench


def test_the_store_lies_beside_the_file_and_is_found_from_above_and_below(bench, monkeypatch):
    bench.run()
    assert [*bench.root.rglob(".solverbench")] == [bench.folder / ".solverbench"]
    for folder in (bench.root, bench.folder, bench.folder / "i"):
        monkeypatch.chdir(folder)
        assert store_folder.nearest().resolve() == bench.folder / ".solverbench"
        assert store_folder.for_campaign(bench.save(), "bench") == bench.folder / ".solverbench"


def test_a_store_in_the_folder_that_0_1_ran_from_is_found(bench, monkeypatch):
    bench.run(store=bench.folder / ".solverbench")
    bench.run(store=".solverbench")
    for folder in (bench.root, bench.folder):
        monkeypatch.chdir(folder)
        assert store_folder.for_campaign(bench.save(), "bench") == bench.root / ".solverbench"


def test_of_several_stores_below_none_is_guessed(bench):
    for name in ("one", "two"):
        bench.write(f"../{name}/.solverbench/store.sqlite", "")
    with pytest.raises(solverbench.InputError, match=r"one/.solverbench or .* two/.solverbench"):
        solverbench.open()
