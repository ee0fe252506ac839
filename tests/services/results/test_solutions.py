import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import solverbench
from solverbench.results.solutions import file_names
from support.campaigns import Project

# Its solution is its objective. With a negative offset it lies about it.
SOLVER = """#!/bin/sh
read value < "$1"
echo $((value + $2 + ${3#-})) > "$4"
echo $((value + $2 + $3))
"""


def campaign(folder, validated):
    project = Project(folder, test=2, seeds=2)
    project.write("solver.sh", SOLVER, executable=True)
    project.write("best.csv", "instance,best\ni0.txt,150\ni1.txt,200\n")
    project.spec["instances"]["best_known"] = "best.csv"
    project.spec["algorithms"] = {
        name: {"command": f"./solver.sh {{instance}} {{seed}} {offset} {{solution}}"}
        for name, offset in (("a", 0), ("b (new)", 7), ("liar", -20))
    }
    if validated:
        project.spec["validator"] = {"command": "cat {solution}"}
    project.run()
    return project


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_only_validated_solutions_are_exported_and_counted_as_records(tmp_path):
    project = campaign(tmp_path, validated=True)
    printed = project.invoke("export", "--format", "solutions").stdout
    folder = tmp_path / "small-solutions"
    listed = rows(folder / "solutions.csv")
    assert len(listed) == 8 and {row["algorithm"] for row in listed} == {"a", "b (new)"}
    for row in (*listed, *rows(folder / "best.csv")):
        assert float((folder / row["file"]).read_text()) == float(row["objective"])
    assert sorted(file.read_text() for file in (folder / "best").iterdir()) == ["101\n", "201\n"]
    (record,) = project.report()["new_best_known"]
    assert (record["objective"], record["best_known"], record["algorithm"], record["validated"]) == (
        101,
        150,
        "a",
        True,
    )
    assert [row["instance"] for row in rows(folder / "new-best-known.csv")] == [record["instance"]]
    assert "101 by a, in place of 150" in printed and "validator accepted" in printed
    with pytest.raises(solverbench.InputError, match="not an empty folder"):
        solverbench.export(out=folder, store=tmp_path / ".solverbench")


def test_without_a_validator_it_says_so(tmp_path):
    project, told = campaign(tmp_path, validated=False), []
    (tmp_path / "empty").mkdir()
    folder = solverbench.export(
        format="solutions", out=tmp_path / "empty", store=tmp_path / ".solverbench", on_solutions=told.append
    )
    assert (told[0].solutions, told[0].validated) == (12, False)
    assert "nothing has checked" in (folder / "readme.txt").read_text()
    assert [one["validated"] for one in project.report()["new_best_known"]] == [False, False]


@given(st.sets(st.text(max_size=300) | st.sampled_from(["..", "A", "a", "a/b", "a_b", "NUL.txt", "-rf"])))
def test_any_names_give_safe_and_distinct_files(names):
    files = file_names(names).values()
    assert len({file.lower() for file in files}) == len(names)
    assert all(re.fullmatch(r"(?![.-]|NUL\.)[\w.+@-]{1,100}", file, re.ASCII) for file in files)
