import errno
import hashlib
import os
import subprocess
import threading
from contextlib import contextmanager

import pytest

from solverbench.campaign.planned_code import ShippedFile
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.disk_space import Crowded, Shortages, TooLarge
from solverbench.store import too_large
from solverbench_worker.errors import SlotError
from support.campaigns import Project, wait_for
from support.mixed import NEW, OLD, MixedCluster, classes_of

MB = 10**6


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "small").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8000000", "none", disk]).returncode:
        pytest.skip("this user may not mount, so there is no small disk to fill")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def holding(cache, letter, size):
    data = letter * size
    files = {"i": ShippedFile(sha256=hashlib.sha256(data).hexdigest(), executable=False)}
    with cache.folder(files, lambda _: [data], size) as folder:
        yield folder / "i"


def fetch(cache, letter, size):
    with holding(cache, letter, size) as path:
        return path


def test_a_file_takes_the_place_of_idle_ones_but_none_goes_for_one_that_cannot_fit(small_disk):
    cache = FileCache(small_disk / "cache", None, cap=10**9)
    first, second = fetch(cache, b"a", 3 * MB), fetch(cache, b"b", 3 * MB)
    with pytest.raises(TooLarge, match="i takes 9 MB, and the disk of the cache in .* has room for 7.6"):
        fetch(cache, b"c", 9 * MB)
    assert first.exists() and second.exists()
    assert fetch(cache, b"d", 4 * MB).exists() and second.exists() and not first.exists()


def test_what_other_slots_hold_is_waited_for_and_what_the_cell_itself_holds_is_not(small_disk):
    cache, raised = FileCache(small_disk / "cache", None), []

    def other_slot():
        raised.append(pytest.raises(SlotError, fetch, cache, b"b", 5 * MB).type)

    with holding(cache, b"a", 5 * MB):
        (thread := threading.Thread(target=other_slot)).start()
        thread.join()
        other_slot()
    assert raised == [Crowded, TooLarge]


def test_a_shortage_that_no_size_foretold_is_lasting_once_it_repeats_on_a_disk_that_is_not_full(small_disk):
    shortages, error = Shortages(small_disk), SlotError("over the quota")
    error.__cause__ = OSError(errno.EDQUOT, "")
    (small_disk / "other").write_bytes(bytes(int(7.5 * MB)))
    assert not any(shortages.is_lasting(1, error) for _ in range(5))
    (small_disk / "other").unlink()
    assert [shortages.is_lasting(instance, error) for instance in (1, 2, 1, 1)] == [False, False, False, True]


def test_a_large_instance_stops_the_campaign_with_its_cause_until_a_worker_has_room(
    small_disk, make_lab, tmp_path
):
    lab, project = make_lab(queue_grace=0.5, max_attempts=1), Project(tmp_path / "project", test=4)
    project.write("test/i0.txt", "100\n" + os.urandom(5 * MB).hex())
    lab.start("coordinator"), lab.start("referee")
    cramped = lab.worker("--name", "cramped", "--cache", small_disk)
    lab.await_workers(1)
    campaign_id = lab.submit(project)
    error = wait_for(lambda: lab.campaign(campaign_id).error)
    assert error.startswith("no worker has room for i0") and "cramped: i0.txt takes 10 MB" in error
    assert "--cache" in error

    lab.worker("--name", "roomy")
    lab.await_workers(2)
    lab.ask(project, "resume", campaign_id)
    wait_for(lambda: lab.campaign(campaign_id).state == "done")
    assert [(cell.status, cell.faults) for cell in lab.cells(campaign_id)] == [("ok", 0)] * 8
    assert "waiting for space" not in cramped.log.read_text()


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_large_instance_moves_to_a_class_that_has_room(small_disk, db, tmp_path):
    project = Project(tmp_path / "project", test=2)
    project.spec["hardware"] = {"classes": "any"}
    for number in range(2):
        project.write(f"test/i{number}.txt", f"{number}\n" + " " * 9 * MB)
    (tmp_path / OLD).symlink_to(small_disk)
    with MixedCluster(db, tmp_path) as cluster:
        cluster.join(OLD), cluster.join(NEW)
        campaign_id = cluster.submit(project)
        runs = cluster.finish(campaign_id)
        assert too_large.of_campaign(db, campaign_id)
    assert set(classes_of(runs).values()) == {NEW} and list(runs["status"]) == ["ok"] * 4
