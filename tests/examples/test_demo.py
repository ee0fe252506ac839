import csv
import json
import subprocess
import sys

import pytest

from solverbench.api import demos
from solverbench.errors import InputError, SolverbenchError


@pytest.fixture
def example(tmp_path, monkeypatch):
    folder = tmp_path / "examples" / "small"
    (folder / "__pycache__").mkdir(parents=True)
    (folder / "__pycache__" / "old.pyc").touch()
    (folder / "campaign.toml").write_text('name = "small"\n')
    (folder / "generate.py").write_text('open("made.txt", "a").write("once")\n')
    (folder / "solver").touch(mode=0o555)
    monkeypatch.setattr(demos, "bundled", lambda: {"small": folder, "other": folder})
    return folder


def test_a_demo_is_copied_and_generated_once(example, tmp_path):
    for _ in range(2):
        copy = demos.prepare("small", tmp_path / "a" / "b")
        assert copy == demos.Copy(tmp_path / "a" / "b" / "campaign" / "campaign.toml", ())
    folder = copy.file.parent
    assert (folder / "made.txt").read_text() == "once"
    assert (folder / "solver").stat().st_mode & 0o700 == 0o700
    assert not (folder / "__pycache__").exists() and not (example / "made.txt").exists()


def test_edits_are_kept_and_named(example, tmp_path):
    file = demos.prepare("small", tmp_path).file
    file.write_text("seeds = 9\n")
    file.with_name("solver").unlink()
    assert demos.prepare("small", tmp_path).differing == ("campaign.toml", "solver")
    assert file.read_text() == "seeds = 9\n" and not file.with_name("solver").exists()


def test_other_folders_are_left_alone(example, tmp_path):
    demos.prepare("small", tmp_path / "used")
    with pytest.raises(InputError, match='holds the demo "small"'):
        demos.prepare("other", tmp_path / "used")
    (tmp_path / "campaign").mkdir()
    with pytest.raises(InputError, match="is not a demo's"):
        demos.prepare("small", tmp_path)
    with pytest.raises(InputError, match='no demo "../x"; choose from small, other'):
        demos.prepare("../x", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_failed_generator_is_shown_and_tried_again(example, tmp_path):
    (example / "generate.py").write_text('open("made.txt", "w").write(open("needed").read())\n')
    with pytest.raises(SolverbenchError, match="(?s)generate.py failed.*needed"):
        demos.prepare("small", tmp_path)
    (tmp_path / "campaign" / "needed").write_text("here")
    assert demos.prepare("small", tmp_path).file.with_name("made.txt").read_text() == "here"


def test_the_tsp_demo_races_confirms_and_resumes(tmp_path):
    file = demos.prepare("tsp", tmp_path / "out").file
    file.write_text(file.read_text().replace("100_000", "10_000"))  # a tenth of the time

    def demo():
        command = [sys.executable, "-m", "solverbench", "demo", "--out", "out", "--no-figures"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "differs from the bundled one in campaign.toml" in done.stderr
        return (tmp_path / "out" / "runs.csv").read_text()

    table = demo()
    runs = [run for run in csv.DictReader(table.splitlines()) if run["used"].lower() == "true"]
    assert {run["status"] for run in runs} == {"ok"}
    assert sum(run["phase"] == "test" for run in runs) == 3 * 20 * 3
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert report["races"].keys() == {"ils", "annealing", "two_opt"}
    assert any(race["eliminated"] for race in report["races"].values())
    assert (report["n_instances"], report["verdict"]["supported"]) == (20, True)
    assert demo() == table  # times included, so nothing ran again
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
