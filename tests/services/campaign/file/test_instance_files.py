"""Instances of several files, and compressed ones."""

import bz2
import gzip
import lzma
import re
import zipfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import solverbench
from solverbench.campaign import compression
from solverbench.campaign.file.load import load_campaign
from solverbench.errors import InputError
from support.campaigns import Project
from support.cluster import Lab

PACK = {
    ".gz": gzip.compress,
    ".xz": lzma.compress,
    ".bz2": bz2.compress,
    ".zst": compression.zstd_module().compress,
}
# It reads the domain by its placeholder and again from beside the instance, and then spoils it.
ADDS = """#!/bin/sh
case "$1$2" in *.txt*.pddl) ;; *) exit 3 ;; esac
echo $(($(cat "$1") + $(cat "$2") + $(cat "$(dirname "$1")/domain.pddl")))
echo 0 > "$2"
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, test=4)
    project.write("test/domain.pddl", "5\n")
    project.spec["instances"] = {"test": "test/*", "with": {"domain": "{dir}/domain.pddl"}}
    return project


def plan_of(project):
    return load_campaign(project.save()).plan


def pack(path, suffix):
    packed = path.with_name(path.name + suffix)
    packed.write_bytes(PACK[suffix.lower()](path.read_bytes()))
    path.unlink()
    return packed


def pack_all(project):
    for number, suffix in enumerate(PACK):
        pack(project.folder / f"test/i{number}.txt", suffix)
    pack(project.folder / "test/domain.pddl", ".xz")
    project.spec["instances"]["with"] = {"domain": ["{dir}/domain.pddl", "{dir}/domain.pddl.xz"]}


def test_a_compressed_set_is_the_same_plan_as_the_plain_one(project):
    plain = plan_of(project)
    pack_all(project)
    packed = plan_of(project)
    assert packed.hash == plain.hash
    assert sorted(one.name for one in packed.instances) == ["i0", "i1", "i2", "i3"]
    project.spec["instances"]["decompress"] = False
    assert {one.suffix for one in plan_of(project).instances} == {".txt" + suffix for suffix in PACK}


def test_an_instance_is_known_by_all_its_files(project):
    project.write("test/other/i0.txt", "100\n")
    project.write("test/other/domain.pddl", "6\n")
    project.spec["instances"]["test"] = "test"
    before = plan_of(project)
    assert len({one.lineage for one in before.instances}) == 5
    project.write("test/other/domain.pddl", "7\n")
    assert plan_of(project).hash != before.hash
    project.write("test/other/domain.pddl", "5\n")
    with pytest.raises(InputError, match="has the same content as"):
        plan_of(project)


@pytest.mark.parametrize(
    ("companions", "message"),
    [
        (
            {"domain": "{dir}/{stem}.dom"},
            "instances.with.domain: test/domain.pddl has none; there is no file test/domain.dom",
        ),
        ({"domain": "{folder}/domain.pddl"}, "{folder} is neither {dir} nor {stem}"),
        ({"seed": "{dir}/domain.pddl"}, '"seed" cannot stand for a file'),
    ],
)
def test_a_bad_companion_is_refused_by_name(project, companions, message):
    project.spec["instances"]["with"] = companions
    with pytest.raises(InputError, match=re.escape(message)):
        plan_of(project)


@pytest.mark.parametrize("suffix", PACK)
@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: b"", lambda data: b"plain text\n"])
def test_a_damaged_archive_is_refused_by_name(project, suffix, damage):
    packed = pack(project.folder / "test/i1.txt", suffix)
    packed.write_bytes(damage(packed.read_bytes()))
    with pytest.raises(InputError, match=rf"instances\.test: .*i1\.txt{suffix} cannot be unpacked"):
        plan_of(project)


def test_an_archive_past_the_cap_is_refused_even_once_its_content_is_remembered(project):
    pack(project.write("test/i1.txt", "0" * 2_000_000), ".GZ")
    assert max(one.size for one in plan_of(project).instances) == 2_000_000
    project.spec["instances"]["max_unpacked"] = "1MB"
    with pytest.raises(InputError, match=r"i1\.txt\.GZ unpacks to more than .*instances\.max_unpacked"):
        plan_of(project)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.binary(max_size=200), min_size=1, max_size=3), st.sampled_from(list(PACK)), st.integers(1, 50)
)
def test_streams_one_after_another_unpack_whole_from_chunks_of_any_size(parts, suffix, size):
    data, plain = b"".join(map(PACK[suffix], parts)), b"".join(parts)
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    assert b"".join(compression.unpacked(chunks, suffix, len(plain))) == plain


def with_solvers(project):
    project.write("adds.sh", ADDS, executable=True)
    project.write(
        "f.py",
        "def solve(instance, domain):\n"
        "    return int(instance.read_text()) + 2 * int(domain.read_text())\n"
        "def check(instance, domain):\n"
        "    return solve(instance, domain)\n",
    )
    project.spec["algorithms"] = {
        "a": {"command": "./adds.sh {instance} {domain}"},
        "b": {"python": "f:solve"},
    }
    project.spec["validator"] = {"python": "f:check"}


def objectives(runs):
    assert set(runs["status"]) == {"ok"}
    return sorted(runs["objective"])


def test_runs_get_their_companions_unspoilt_and_are_reused_once_the_files_are_compressed(project):
    with_solvers(project)
    store = project.folder / "store"
    first = solverbench.run(project.save(), store=store, slots=1, oversubscribe=True)
    assert objectives(first.runs) == [110, 110, 210, 210, 310, 310, 410, 410]
    assert (project.folder / "test/domain.pddl").read_text() == "5\n"
    pack_all(project)
    again = solverbench.run(project.save(), store=store, slots=1, oversubscribe=True)
    assert again.runs["finished_at"].tolist() == first.runs["finished_at"].tolist()

    pack(project.write("test/domain.pddl", "6\n"), ".xz")
    edited = solverbench.run(project.save(), store=store, slots=1, oversubscribe=True)
    assert objectives(edited.runs)[::2] == [112, 212, 312, 412]
    assert "the files of instances.with changed" in edited.analysis.protocol.changes[0]

    bundle = solverbench.export(store=store, out=project.write("away/b.zip", ""), inputs=True)
    assert str(project.folder).encode() not in zipfile.ZipFile(bundle).read("plan.json")
    made_again = solverbench.reproduce(bundle, files=bundle.parent, sample=4, slots=1, oversubscribe=True)
    assert made_again.runs == 4 and not made_again.results


def test_a_worker_is_sent_archives_and_companions_and_gives_each_run_its_limit(
    project, servers, tmp_path_factory
):
    with_solvers(project)
    pack_all(project)
    project.write("features.csv", "instance,n\ni0,1\ni1,2\ni2,3\ni3,4\n")
    project.spec["instances"]["features"] = "features.csv"
    project.spec["limits"]["time"] = "1m * n"
    with closing(Lab(servers, tmp_path_factory.mktemp("lab"))) as lab:
        lab.start("coordinator")
        lab.start("referee")
        worker = lab.worker()
        runs = solverbench.run(project.save(), cluster=lab.file).runs
        assert objectives(runs)[::2] == [110, 210, 310, 410]
        assert sorted(set(runs["time_limit"])) == [60, 120, 180, 240]
        assert len({path.stat().st_ino for path in worker.cache.rglob("domain.pddl")}) == 1
