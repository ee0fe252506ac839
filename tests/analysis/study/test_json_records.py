"""Records are read from JSON and written back without a change."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from solverbench_analysis.study.json_records import OPTIONAL, from_json, to_json
from solverbench_analysis.study.provenance import GitState, Provenance
from solverbench_analysis.study.race_record import RaceRecord
from solverbench_analysis.study.task_record import TaskRecord

RELEASED = Path(__file__).parents[2] / "released" / "v0_1_0"


@pytest.mark.parametrize("bundle", ["raced.zip", "functions.zip"])
@pytest.mark.parametrize(
    ("member", "kind"), [("record.json", Provenance), ("problems.json", dict[str, list[TaskRecord]])]
)
def test_what_a_release_stored_is_written_back_byte_for_byte(bundle, member, kind):
    with zipfile.ZipFile(RELEASED / bundle) as archive:
        stored = archive.read(member).decode()
    assert json.dumps(to_json(from_json(kind, json.loads(stored)))) == stored


def test_a_race_is_read_alike_with_and_without_checks():
    with zipfile.ZipFile(RELEASED / "raced.zip") as archive:
        stored = json.loads(archive.read("report.json"))["races"]["descent"]
    race = RaceRecord.from_json(stored | {"from_a_later_release": 1})
    assert race == from_json(RaceRecord, stored)
    assert json.dumps(race.to_json()) == json.dumps(stored)


def test_a_new_optional_field_changes_no_json_until_it_has_a_value():
    @dataclass(frozen=True, kw_only=True)
    class Later(GitState):
        branch: str | None = field(default=None, metadata=OPTIONAL)

    stored = {"commit": "ab", "dirty": False}
    assert to_json(from_json(Later, stored)) == stored
    assert to_json(Later(commit="ab", branch="main")) == stored | {"branch": "main"}


def test_a_value_of_the_wrong_type_is_refused_by_its_key():
    with pytest.raises(ValueError, match="senses"):
        from_json(TaskRecord, {"name": "1", "senses": ["smallest"]})
