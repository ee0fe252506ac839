import hashlib
import os

import pytest

from solverbench_worker.machine import file_hashes


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_later_process_does_not_hash_a_large_file_again(tmp_path, monkeypatch):
    file = tmp_path / "large"
    file.write_bytes(bytes(2_000_000))
    digest = file_hashes.sha256(file)
    monkeypatch.setattr(file_hashes, "_known", {})
    monkeypatch.setattr(hashlib, "file_digest", None)
    assert file_hashes.sha256(file) == digest == hashlib.sha256(bytes(2_000_000)).hexdigest()


@pytest.mark.parametrize("size", [10, 2_000_000])
def test_an_edit_shows_though_size_and_time_are_as_before(tmp_path, size):
    file = tmp_path / "file"
    for byte in b"abc":
        file.write_bytes(bytes([byte]) * size)
        os.utime(file, (0, 0))
        assert file_hashes.sha256(file) == hashlib.sha256(bytes([byte]) * size).hexdigest()


def test_what_is_no_file_has_no_hash(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert [file_hashes.sha256(tmp_path / name) for name in ("pipe", "absent", ".")] == [None] * 3
