import hashlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from solverbench.campaign.planned_code import ShippedFile
from solverbench.dispatch.cache import FileCache
from solverbench_worker.errors import SetupError


class Shelf:
    def __init__(self):
        self.contents, self.fetched = {}, []

    def add(self, data, name="file"):
        self.contents[digest := hashlib.sha256(data).hexdigest()] = data
        return {name: ShippedFile(sha256=digest, executable=False)}

    def fetch(self, digest):
        self.fetched.append(self.contents[digest][:1])
        time.sleep(0.02)
        return [self.contents[digest]]


@pytest.fixture
def shelf():
    return Shelf()


def use(cache, files):
    with cache.folder(files) as folder:
        return (folder / next(iter(files))).read_bytes()


def test_the_least_recently_used_go_but_never_one_in_use(shelf, tmp_path):
    cache = FileCache(tmp_path, shelf.fetch, cap=3500)
    held, a, b, c = (shelf.add(letter * 1000) for letter in (b"h", b"a", b"b", b"c"))
    with cache.folder(held) as folder:
        for files in (a, b, a, c, a, b):
            use(cache, files)
            time.sleep(0.01)
        assert (folder / "file").read_bytes() == b"h" * 1000
    assert shelf.fetched == [b"h", b"a", b"b", b"c", b"b"]


def test_slots_that_want_one_file_fetch_it_once(shelf, tmp_path):
    files = shelf.add(b"x")
    with ThreadPoolExecutor(8) as slots:
        assert set(slots.map(lambda _: use(FileCache(tmp_path, shelf.fetch), files), range(8))) == {b"x"}
    assert shelf.fetched == [b"x"]


def test_a_copy_that_a_solver_wrote_to_is_fetched_again(shelf, tmp_path):
    cache, files = FileCache(tmp_path, shelf.fetch), shelf.add(b"x")
    with cache.folder(files) as folder:
        (folder / "file").chmod(0o644)
        (folder / "file").write_bytes(b"y")
    assert use(cache, files) == b"x"


def test_an_entry_that_was_left_half_made_is_completed(shelf, tmp_path):
    cache = FileCache(tmp_path, shelf.fetch)
    with cache.folder({}) as folder:
        folder.rmdir()
    with cache.folder({}) as folder:
        assert folder.is_dir()


def test_making_room_evicts_the_older_half(shelf, tmp_path):
    cache, files = FileCache(tmp_path, shelf.fetch), [shelf.add(letter * 100) for letter in (b"a", b"b")]
    for one in files:
        use(cache, one)
    cache.make_room()
    assert [path.read_bytes()[:1] for path in tmp_path.glob("*/files/file")] == [b"b"]


def test_a_damaged_file_is_refused(shelf, tmp_path):
    files = shelf.add(b"x")
    shelf.contents[files["file"].sha256] = b"y"
    with pytest.raises(SetupError, match="missing or damaged"):
        use(FileCache(tmp_path, shelf.fetch), files)


@pytest.mark.parametrize("name", ["../../../outside", "a/../../../../outside", "{}/outside"])
def test_a_shipped_path_cannot_leave_its_folder(shelf, tmp_path, name):
    with pytest.raises(SetupError, match="would leave its folder"):
        use(FileCache(tmp_path / "cache", shelf.fetch), shelf.add(b"x", name.format(tmp_path)))
    assert not list(tmp_path.rglob("outside"))
