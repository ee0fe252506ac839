import json
import math
import shutil
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench.errors import InputError
from solverbench.results.bundle import frames
from solverbench.results.bundle.contents import read_bundle
from support.campaigns import Project


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("author"), tuning=5, seeds=2)
    project.write("log/tool", '#!/bin/sh\necho "$(cat "$1")1"\n', executable=True)
    project.spec["algorithms"] |= {
        "a": project.algorithm("{x}", grid={"x": [0, 3, 4]}),
        "=c, 'd'": {"command": "tool {instance}", "env": {"PATH": f"{project.folder}/log:/usr/bin:/bin"}},
    }
    project.spec["race"] = {"budget": 30}
    project.run("--oversubscribe")
    project.invoke("export", "--out", "whole.zip", "--inputs", "--outputs")
    project.invoke("export")
    return project


@pytest.fixture
def reviewer(tmp_path, author):
    project = Project(tmp_path, test=0)
    for name in ("whole.zip", "small.zip"):
        shutil.copy(author.folder / name, tmp_path)
    return project


def test_a_bundle_gives_the_same_report_with_no_store_and_runs_nothing(author, reviewer):
    calls = author.calls()
    reviewer.invoke("report", "small.zip", "--out", "out", "--no-figures")
    assert reviewer.report() == author.report() and reviewer.runs() == author.runs()
    assert author.calls() == calls and not (reviewer.folder / ".solverbench").exists()


def test_trajectories_and_outputs_travel_and_the_authors_folders_do_not(reviewer):
    bundle = read_bundle(reviewer.folder / "whole.zip")
    runs = bundle.study.runs.dropna(subset="run").set_index("run")
    points = bundle.study.trajectories(list(runs.index[3:9])).set_index("run")
    assert points["objective"].to_dict() == runs["objective"].iloc[3:9].to_dict()
    assert (
        float(b"".join(bundle.reader.chunks(f"outputs/{runs.index[0]}.stdout"))) == runs["objective"].iloc[0]
    )
    assert not any("/" in instance.path for instance in bundle.plan.instances)


def test_reproducing_everything_gives_the_same_verdict(reviewer):
    found = json.loads(reviewer.invoke("reproduce", "whole.zip", "--all", "--json").stdout)
    assert (found["runs"], found["same"], found["programs"], found["hardware"]) == (36, 36, [], [])
    assert found["verdict"] == found["recorded_verdict"]


def test_a_changed_program_is_named_with_the_results_that_it_changes(author, reviewer):
    assert "--files" in reviewer.invoke("reproduce", "small.zip", status=2).stderr
    tool = author.folder / "log/tool"
    original = tool.read_text()
    tool.write_text("#!/bin/sh\necho 5\n")
    try:
        said = reviewer.invoke("reproduce", "small.zip", "--files", author.folder, "--sample", 6).stdout
    finally:
        tool.write_text(original)
    assert "6 of the 36 test runs again: 4 gave the same" in said
    assert "Programs: 1 differs\n  tool: was" in said and said.count("now objective 5.0") == 2


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            if (
                data := change(old.read(member)) if member.startswith(name) else old.read(member)
            ) is not None:
                new.writestr(member, data)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("runs/", lambda data: data.replace(b"101", b"100"), "does not match its hash"),
        ("record.json", lambda data: None, "damaged (record.json"),
        ("manifest.json", lambda data: None, "not a bundle"),
        ("manifest.json", lambda data: data[:50], "damaged"),
        ("manifest.json", lambda data: data.replace(b'"format": 2', b'"format": 3'), "upgrade"),
    ],
)
def test_a_damaged_bundle_is_refused(reviewer, name, change, message):
    rewritten(reviewer.folder / "small.zip", reviewer.folder / "bad.zip", name, change)
    assert message in reviewer.invoke("report", "bad.zip", status=2).stderr


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_no_flipped_or_lost_byte_changes_a_number(author, place, cut):
    data = bytearray((author.folder / "small.zip").read_bytes())
    data[int(place * len(data))] ^= 0x55
    (author.folder / "flipped.zip").write_bytes(data[: int(place * len(data))] if cut else data)
    try:
        runs = read_bundle(author.folder / "flipped.zip").study.runs
    except InputError:
        return
    pd.testing.assert_frame_equal(runs, read_bundle(author.folder / "small.zip").study.runs)


@given(
    st.lists(st.tuples(st.floats(), st.text(), st.integers(-(2**63), 2**63 - 1), st.booleans()), min_size=1)
)
def test_tables_read_back_exactly(rows):
    table = pd.DataFrame([*rows, (math.nan, None, 0, False)], columns=list("abcd"))
    back = frames.decode(json.loads(json.dumps(frames.encode(table), allow_nan=False)))
    pd.testing.assert_frame_equal(back, table, check_exact=True)


@pytest.mark.parametrize(
    ("out", "table"),
    [("r.csv", "r.csv"), ("r.parquet", "r.parquet"), ("r-aslib", "r-aslib/algorithm_runs.arff")],
)
def test_an_exported_table_is_analysed_to_the_same_tests(author, reviewer, out, table):
    reviewer.invoke("export", "small.zip", "--out", out)
    again = json.loads(
        reviewer.invoke("analyze", table, "--metric", "objective", "--minimize", "--json").stdout
    )
    assert again["average_ranks"] == author.report()["average_ranks"]
    assert [pair["p_value"] for pair in again["pairs"]] == [
        pair["p_value"] for pair in author.report()["pairs"]
    ]
