import json
import os
import pty
import subprocess
import sys

import pytest

from support.campaigns import SOLVERBENCH, Project


@pytest.fixture
def latin_1(tmp_path, own_core_locks):
    """The variables of a real locale."""
    command = ["localedef", "-i", "POSIX", "-f", "ISO-8859-1", "-c", tmp_path / "latin"]
    subprocess.run(command, capture_output=True)  # it exits with 1 for the categories that POSIX leaves out
    env = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "latin", "PYTHONUTF8": "", "PYTHONIOENCODING": ""}
    assert subprocess.check_output(["locale", "charmap"], env=env) == b"ISO-8859-1\n"
    return env


def on_terminal(words, folder, env):
    """The exit status, and the bytes that were shown."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen([*SOLVERBENCH, *words], cwd=folder, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            shown += terminal.read(65536)
    return process.wait(), shown


def foreign(folder):
    project = Project(folder / "Łódź", test=3)
    project.write("test/größe-λ.txt", "900\n")
    project.write(
        "partly.sh", '#!/bin/sh\nread v < "$1"\n[ $v = 900 ] && exit 3\necho $((v + 2))\n', executable=True
    )
    project.spec["name"] = "café"
    project.spec["algorithms"] = {"a": project.algorithm(0), "β≥é": {"command": "./partly.sh {instance} †"}}
    project.save()
    return project


def test_a_latin_1_terminal_gets_what_it_can_show_and_the_files_lose_nothing(tmp_path, latin_1):
    project = foreign(tmp_path)
    words = ["run", "campaign.toml", "--slots", "1", "--no-figures", "--out", "out"]
    status, shown = on_terminal(words, project.folder, latin_1 | {"COLUMNS": "200"})
    assert status == 0, shown
    assert b"\\u03b2>=\xe9" in shown and b"+ leaves out" in shown and b"\xe2" not in shown
    found = {(run["algorithm"], run["instance"]): run["objective"] for run in project.runs()}
    assert (found["a", "größe-λ"], found["β≥é", "i0"]) == ("901.0", "102.0")

    typed = [*SOLVERBENCH, "status", "café".encode("latin-1"), "--json"]
    assert "café" in str(json.loads(subprocess.check_output(typed, cwd=project.folder, env=latin_1)))
    assert "0 run now, 8 from before" in project.run().stderr


def test_python_under_latin_1_is_told_the_way_out_before_a_solver_misses_a_file(tmp_path, latin_1):
    project = foreign(tmp_path)
    script = "import solverbench; solverbench.run('campaign.toml', slots=1)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=project.folder, env=latin_1, capture_output=True
    )
    assert (
        b"InputError" in done.stderr and b"start it with PYTHONUTF8=1" in done.stderr and not project.calls()
    )
