"""A campaign on two hardware classes, one step at a time. Whatever happens, no instance or block mixes them."""

import time
from collections import Counter

import pytest

from solverbench.campaign.file.load import load_campaign
from solverbench.errors import InputError
from solverbench.lifecycle import steering
from solverbench.store import aside, campaigns, classes, leases, room, too_large, upgrade
from solverbench.store.database import Database
from solverbench_worker.slot.slot import Slot
from support.campaigns import SOLVER, Project, wait_for
from support.mixed import CPUS, NEW, OLD, MixedCluster, classes_of
from support.servers import fresh_cluster

WAIT = 900


@pytest.fixture(scope="module")
def slot():
    with Slot(CPUS) as made:
        yield made


@pytest.fixture
def cluster(servers, slot, tmp_path):
    """Postgres alone, since only a cluster has several classes."""
    with Database.of_cluster(fresh_cluster(servers)) as db:
        upgrade.migrate(db)
        with MixedCluster(db, tmp_path, slot) as made:
            made.join(OLD)
            made.join(NEW)
            yield made


def mixed(folder, classes="any", **sizes):
    project = Project(folder / "project", **sizes)
    project.spec["hardware"] = {"classes": classes}
    return project


def racing(folder):
    project = mixed(folder, test=2, tuning=6)
    grid = project.algorithm("{offset}", grid={"offset": [1, 2, 3]})
    project.spec |= {"race": {"first_test": 6}, "algorithms": {"a": project.algorithm(0), "b": grid}}
    return project


def test_classes_take_whole_instances_as_they_come_free_and_an_extension_keeps_them(cluster, tmp_path):
    project = mixed(tmp_path, test=8, seeds=2)
    first = classes_of(cluster.finish(cluster.submit(project), new=2))
    assert Counter(first.values()) == {NEW: 5, OLD: 3} and len(project.calls()) == 32

    project.spec["algorithms"]["c"] = project.algorithm(9)
    campaign_id = cluster.submit(project)
    assert classes_of(cluster.finish(campaign_id, old=2)) == first and len(project.calls()) == 48
    assert cluster.study(campaign_id).record.frozen.extensions == ["c was added"]


def test_a_cell_stays_with_its_class_through_lost_leases_stray_messages_restarts_and_retries(
    cluster, tmp_path
):
    campaign_id = cluster.submit(mixed(tmp_path, test=4))
    cluster.step(old=0, new=0)
    cell = cluster.queues.messages[OLD][0]
    assert cluster.runners[NEW].leases.claim(cell, 1) is None
    for _ in range(2):
        assert cluster.runners[OLD].leases.claim(cell, 1)
        leases.release(cluster.db, cluster.runners[OLD].terms.worker_id, "it died", 2)
        cluster.restart()
        cluster.step(old=0, new=2)
    runs = cluster.finish(campaign_id)
    before = classes_of(runs)
    assert list(runs["status"]).count("lost") == 1
    assert steering.retry(cluster.db, campaigns.get(cluster.db, campaign_id), ["lost"], False) == 1
    runs = cluster.finish(campaign_id)
    assert classes_of(runs) == before and set(runs[runs["used"]]["status"]) == {"ok"}


def test_stored_runs_of_two_classes_never_join_in_one_instance(cluster, tmp_path):
    project = Project(tmp_path / "project", test=3)
    every = {"a": project.algorithm(0), "b": project.algorithm(7), "c": project.algorithm(9)}
    for name, wanted in (("ab", OLD), ("ac", NEW)):
        project.spec |= {"name": name, "algorithms": {key: every[key] for key in name}}
        cluster.finish(cluster.submit(project, wanted), old=2, new=2)
    project.spec |= {"name": "all", "algorithms": every, "hardware": {"classes": "any"}}
    runs = cluster.finish(cluster.submit(project), old=0)
    assert len(classes_of(runs)) == 3 and len(runs[runs["used"]]) == 9


def test_an_idle_class_takes_over_instances_that_stored_runs_tied_to_another(cluster, tmp_path):
    project = Project(tmp_path / "project", test=6)
    cluster.finish(cluster.submit(project, OLD), old=2)
    project.spec |= {"seeds": [1, 2, 3], "hardware": {"classes": [OLD, NEW]}}
    campaign_id = cluster.submit(project)
    assert {cell.hardware_class for cell in cluster.cells(campaign_id)} == {OLD}
    runs = cluster.finish(campaign_id)
    assert Counter(classes_of(runs).values()) == {OLD: 4, NEW: 2} and runs["used"].all()
    assert "the hardware classes changed" in campaigns.get(cluster.db, campaign_id).changes[0]


def test_a_cell_that_another_campaign_is_running_is_shared_only_within_a_class(cluster, tmp_path):
    project = Project(tmp_path / "project", test=4)
    plain = cluster.submit(project, OLD)
    project.spec |= {"name": "both", "hardware": {"classes": "any"}}
    found = classes_of(cluster.finish(cluster.submit(project)))
    if campaigns.get(cluster.db, plain).state == "active":
        assert set(classes_of(cluster.finish(plain)).values()) == {OLD}
    assert len(project.calls()) == 8 + 2 * list(found.values()).count(NEW)


def test_a_lost_class_is_waited_for_and_then_its_unfinished_instance_starts_afresh(cluster, tmp_path):
    campaign_id = cluster.submit(mixed(tmp_path, test=5))
    for _ in range(3):
        cluster.step()
    cluster.leave(OLD)
    for _ in range(8):
        assert not cluster.step(new=2)
    _, old = classes.standings(cluster.db, campaigns.get(cluster.db, campaign_id))
    assert (old.name, old.slots, old.open_cells) == (OLD, 0, 1), "the one that it had not begun has moved"
    cluster.let_pass(WAIT)
    runs = cluster.finish(campaign_id)
    assert Counter(classes_of(runs).values()) == {OLD: 1, NEW: 4}
    assert len(runs[runs["used"]]) == 10 and list(runs[~runs["used"]]["hardware"]) == [OLD]


def test_a_class_that_returns_in_time_finishes_what_it_began(cluster, tmp_path):
    project = mixed(tmp_path, test=2)
    campaign_id = cluster.submit(project)
    cluster.step()
    cluster.leave(OLD)
    cluster.let_pass(WAIT / 2)
    cluster.step()
    cluster.join(OLD)
    assert set(classes_of(cluster.finish(campaign_id)).values()) == {OLD, NEW} and len(project.calls()) == 4


def test_a_class_that_cannot_run_an_algorithm_is_not_waited_for(cluster, tmp_path):
    campaign_id = cluster.submit(mixed(tmp_path, test=3))
    cluster.step()
    aside.step_aside(
        cluster.db, campaign_id, cluster.runners[OLD].terms.worker_id, "b", "illegal instruction"
    )
    assert set(classes_of(cluster.finish(campaign_id)).values()) == {NEW}


def test_a_campaign_stops_if_each_class_lacks_one_of_its_algorithms(cluster, tmp_path):
    campaign_id = cluster.submit(mixed(tmp_path, test=3))
    for name, algorithm in ((OLD, "a"), (NEW, "b")):
        aside.step_aside(
            cluster.db, campaign_id, cluster.runners[name].terms.worker_id, algorithm, "it is missing"
        )
    cluster.step()
    error = campaigns.get(cluster.db, campaign_id).error
    assert f"{OLD} cannot run a" in error and f"{NEW} cannot run b" in error


def test_an_instance_moves_off_a_class_whose_jobs_are_too_short_for_it(cluster, tmp_path):
    project = mixed(tmp_path, test=2)
    project.spec["hardware"]["wait"] = "1ms"
    campaign_id = cluster.submit(project)
    room.allocate(cluster.db, cluster.runners[OLD].terms.worker_id, "job", "1", seconds=3600, memory=None)
    cluster.step(new=0)
    (long,) = {cell.instance for cell in cluster.cells(campaign_id) if cell.hardware_class == OLD}
    assert not room.turn_away(cluster.db, cluster.queues.messages[OLD].pop(), 7200, None, OLD)
    wait_for(lambda: cluster.judge() or any(not cell.used for cell in cluster.cells(campaign_id)))
    cluster.judge()
    its_cells = [cell for cell in cluster.cells(campaign_id) if cell.used and cell.instance == long]
    assert [cell.hardware_class for cell in its_cells] == [NEW, NEW]


def test_an_instance_waits_for_its_classs_next_job_if_that_will_be_long_enough(cluster, tmp_path):
    project = mixed(tmp_path, test=2)
    project.spec["hardware"]["wait"] = "1ms"
    campaign_id, worker_id = cluster.submit(project), cluster.runners[OLD].terms.worker_id
    room.allocate(cluster.db, worker_id, "job", "1", seconds=14_400, memory=None)
    room.move_end(cluster.db, worker_id, seconds_left=3600)
    cluster.step(new=0)
    assert not room.turn_away(cluster.db, cluster.queues.messages[OLD].pop(), 7200, None, OLD)
    for _ in range(3):
        time.sleep(0.01)
        cluster.judge()
    assert all(cell.used for cell in cluster.cells(campaign_id))


def test_an_instance_too_long_for_one_class_and_too_large_for_the_other_waits(cluster, tmp_path):
    project = mixed(tmp_path, test=1)
    project.spec["hardware"]["wait"] = "1ms"
    campaign_id, db = cluster.submit(project), cluster.db
    cluster.step(old=0, new=0)
    (first,) = {cell.hardware_class for cell in cluster.cells(campaign_id)}
    (second,) = {OLD, NEW} - {first}
    room.allocate(db, cluster.runners[first].terms.worker_id, "job", "1", seconds=3600, memory=None)
    room.allocate(db, cluster.runners[second].terms.worker_id, "job", "2", seconds=None, memory=10**9)

    def places():
        for _ in range(3):
            time.sleep(0.01)
            cluster.judge()
        return [cell.hardware_class for cell in cluster.cells(campaign_id) if cell.used]

    assert not room.turn_away(db, min(cluster.queues.messages[first]), 7200, None, first)
    assert places() == [second, second]
    cluster.step(old=0, new=0)
    moved = cluster.cells(campaign_id)
    assert not room.turn_away(db, max(cluster.queues.messages[second]), None, 2 * 10**9, second)
    assert places() == [second, second]
    assert [cell.id for cell in cluster.cells(campaign_id)] == [cell.id for cell in moved]
    unfit = room.unfit(db, campaigns.get(db, campaign_id))
    assert (unfit.cells, unfit.hardware_class, unfit.most_memory) == (1, second, 10**9)


def with_a_dongle(cluster, tmp_path):
    """Only the new class has the device that b needs."""
    cluster.leave(NEW)
    cluster.join(NEW, has={"dongle": 1})
    project = mixed(tmp_path, test=2)
    project.spec["algorithms"]["b"]["needs"] = {"dongle": 1}
    return project


def test_an_instance_that_is_too_large_does_not_move_to_a_class_without_its_device(cluster, tmp_path):
    campaign_id = cluster.submit(with_a_dongle(cluster, tmp_path))
    cluster.step(old=0, new=0)
    instance = next(cell.instance for cell in cluster.cells(campaign_id) if cell.hardware_class == NEW)
    too_large.note(cluster.db, campaign_id, cluster.runners[NEW].terms.worker_id, instance, "it takes 9 MB")
    cluster.judge()
    assert (campaigns.get(cluster.db, campaign_id).error or "").startswith("no worker has room for")


def test_failures_do_not_wait_to_be_tried_on_a_worker_without_the_device(cluster, tmp_path):
    project = with_a_dongle(cluster, tmp_path)
    project.spec["stop_early"] = False
    project.spec["algorithms"]["b"]["command"] = "false {instance} {seed}"
    runs = cluster.finish(cluster.submit(project))
    assert Counter(runs["status"]) == {"ok": 2, "crash": 2}


def test_a_race_goes_on_without_a_class_that_has_no_room_for_an_instance(cluster, tmp_path):
    campaign_id = cluster.submit(racing(tmp_path))
    cluster.step(old=0, new=0)
    instance = next(cell.instance for cell in cluster.cells(campaign_id) if cell.hardware_class == OLD)
    too_large.note(cluster.db, campaign_id, cluster.runners[OLD].terms.worker_id, instance, "it takes 9 MB")
    assert set(classes_of(cluster.finish(campaign_id, new=2), "tuning").values()) == {NEW}
    (stepped,) = aside.of_campaign(cluster.db, campaign_id)
    assert stepped.worker == OLD and stepped.reason.endswith("it takes 9 MB")


def test_a_small_class_leaves_the_last_instances_to_a_large_one_and_an_unnamed_class_gets_none(
    cluster, tmp_path
):
    cluster.join("other-1t", slots=50)
    cluster.leave(NEW)
    cluster.join(NEW, slots=8)
    campaign_id = cluster.submit(mixed(tmp_path, [OLD, NEW], test=4, seeds=8))
    cluster.step(old=0, new=0)
    assert Counter(cell.hardware_class for cell in cluster.cells(campaign_id)) == {NEW: 16, "": 48}


def test_a_race_keeps_each_block_on_one_class_and_decides_as_on_one(cluster, tmp_path):
    project = racing(tmp_path)
    campaign_id = cluster.submit(project)
    runs = cluster.finish(campaign_id)
    assert set(classes_of(runs, "tuning").values()) == {OLD, NEW} and len(classes_of(runs)) == 2
    assert list(campaigns.races_of(cluster.db, campaign_id)["b"].finalists) == ["b[offset=1]"]
    calls = len(project.calls())
    project.spec["name"] = "again"
    again = cluster.finish(cluster.submit(project), old=0, new=0)
    assert classes_of(again, "tuning") == classes_of(runs, "tuning") and len(project.calls()) == calls


def test_a_race_that_loses_a_class_is_replayed_without_its_runs(cluster, tmp_path):
    campaign_id = cluster.submit(racing(tmp_path))
    while not any(cell.hardware_class == OLD and cell.state == "done" for cell in cluster.cells(campaign_id)):
        cluster.step()
    cluster.leave(OLD)
    for _ in range(5):
        cluster.step()
    cluster.let_pass(WAIT)
    runs = cluster.finish(campaign_id, new=2)
    assert set(classes_of(runs, "tuning").values()) == {NEW}
    assert classes.given_up(cluster.db, campaign_id) == [OLD]


def test_capped_runs_and_their_leaders_share_a_class(cluster, tmp_path):
    project = racing(tmp_path)
    project.spec["race"]["capping"] = True
    project.spec["analysis"]["metric"] = "time"
    campaign_id = cluster.submit(project)
    assert set(classes_of(cluster.finish(campaign_id), "tuning").values()) == {OLD, NEW}
    assert any(cell.cap for cell in cluster.cells(campaign_id))


def test_failures_that_are_held_on_a_class_that_is_lost_never_count(cluster, tmp_path):
    project = mixed(tmp_path, test=3)
    broken = project.write("log/broken", "")
    project.spec["ignore"] = [str(broken)]
    project.write(
        "solver.sh", SOLVER.replace("read", f"[ ! -e {broken} ] || exit 1\nread", 1), executable=True
    )
    campaign_id = cluster.submit(project)
    cluster.step(new=0)
    assert [cell.hardware_class for cell in cluster.cells(campaign_id) if cell.state == "held"] == [OLD]
    broken.unlink()
    cluster.leave(OLD)
    runs = cluster.finish(campaign_id)
    assert set(classes_of(runs).values()) == {NEW} and set(runs["status"]) == {"ok"}


def test_a_sequential_confirmation_looks_at_whole_instances_of_both_classes(cluster, tmp_path):
    project = mixed(tmp_path, test=40)
    project.spec["analysis"]["sequential"] = True
    found = classes_of(cluster.finish(cluster.submit(project), old=2, new=2))
    assert set(found.values()) == {OLD, NEW} and len(found) < 40


def test_the_classes_are_part_of_the_plan_and_the_wait_is_not(tmp_path):
    project = Project(tmp_path)

    def hash_with(**section):
        project.spec |= {"hardware": section} if section else {}
        return load_campaign(project.save()).plan.hash

    plain, any_class, named = hash_with(), hash_with(classes="any"), hash_with(classes=[OLD, NEW])
    assert len({plain, any_class, named}) == 3
    assert hash_with(classes="Any", wait="2h") == any_class and hash_with(classes=[NEW, OLD]) == named
    for wrong, words in (([], "either"), (["any", OLD], "either"), ("all", "workers"), ("old-4t", '"-1t"')):
        with pytest.raises(InputError, match=f"hardware.classes: .*{words}"):
            hash_with(classes=wrong)
