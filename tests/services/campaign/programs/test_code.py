"""What is shipped with a program, and that only what the campaign names decides its identity."""

import shutil
import sys

import pytest

from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.programs.naming import named_by_globs
from support.campaigns import Project


def code(project):
    return load_campaign(project.save()).plan.algorithms["a"].code


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "campaign")
    project.write(
        "mine.py",
        "import json\nfrom pack import near\n\ndef solve():\n    import late\n    return 'weights.json'",
    )
    project.write("pack/__init__.py", "")
    project.write("pack/near.py", "from . import far")
    project.write("pack/far.py", "")
    project.write("pack/unused.py", "")
    project.write("late.py", "")
    project.write("weights.json", "[]")
    project.write(
        "wrap.sh", '#!/bin/sh\n# not notes.txt\n"$(dirname "$0")/solver.sh" "$@"\n', executable=True
    )
    project.write("notes.txt", "")
    project.write("../bin/tool", "#!/bin/sh\necho 1\n", executable=True)
    return project


PYTHON = ["mine.py", "pack/__init__.py", "pack/near.py", "pack/far.py", "late.py", "weights.json"]


@pytest.mark.parametrize(
    ("table", "files", "named"),
    [
        ({"python": "mine:solve"}, PYTHON, ["mine.py"]),
        ({"command": [sys.executable, "mine.py"]}, PYTHON, ["mine.py"]),
        ({"command": [sys.executable, "-m", "mine"]}, PYTHON, []),
        ({"command": "./wrap.sh {instance}"}, ["wrap.sh", "solver.sh"], ["wrap.sh"]),
        ({"command": "sh -c './solver.sh $0' {instance}"}, ["solver.sh"], []),
        ({"command": "echo --config=weights.json test"}, ["weights.json"], ["weights.json"]),
        ({"command": "echo {params}", "params": {"config": "weights.json"}}, ["weights.json"], []),
        (
            {"command": "echo", "files": "pack/[nf]*.py"},
            ["pack/near.py", "pack/far.py"],
            ["pack/near.py", "pack/far.py"],
        ),
        ({"command": "../bin/tool"}, ["../bin/tool"], ["../bin/tool"]),
    ],
)
def test_a_file_is_shipped_on_a_mention_and_hashed_only_if_named(project, table, files, named):
    project.spec["algorithms"]["a"] = table
    assert set(code(project).files) == {name.replace("..", "_above_") for name in files}
    for name in files:
        before = code(project).hash
        with (project.folder / name).open("a") as file:
            file.write("\n")
        assert (code(project).hash != before) == (name in named), name


@pytest.mark.parametrize(
    "pattern", ["pack", "pack/", "**/*.py", "*.json", "./late.py", "**", "../bin/*", "p*/f*"]
)
def test_a_stored_glob_is_matched_as_the_folder_was_searched(project, pattern):
    project.write("pack/.hidden.py", "")
    project.write("go.sh", "cat pack/.hidden.py notes.txt ../bin/tool")
    project.spec["algorithms"]["a"] = {"command": "sh -c 'sh go.sh'", "files": pattern}
    loaded = code(project)
    assert named_by_globs(loaded.files, [pattern]) == set(loaded.named_files)


def test_a_program_on_the_path_is_hashed(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project.folder.parent / "bin"), prepend=":")
    project.spec["algorithms"]["a"] = {"command": "tool {instance}"}
    before = code(project).hash
    project.write("../bin/tool", "#!/bin/sh\necho 22\n")
    assert code(project).hash != before


def test_installed_packages_are_recorded_with_their_versions(project):
    import numpy

    project.write("late.py", "import numpy")
    project.spec["algorithms"]["a"] = {"python": "mine:solve"}
    assert code(project).packages["numpy"].startswith(f"{numpy.__version__} (")


def test_moving_renaming_and_reordering_leave_the_plan_as_it_was(project, tmp_path):
    before = load_campaign(project.save()).plan.hash
    project.spec["algorithms"] = dict(reversed(project.spec["algorithms"].items()))
    project.spec["name"] = "renamed"
    (project.folder / "test/i0.txt").rename(project.folder / "test/z.txt")
    project.write("notes.txt", "unrelated")
    project.save()
    moved = shutil.copytree(project.folder, tmp_path / "moved")
    assert load_campaign(moved / "campaign.toml").plan.hash == before


def test_a_clusters_secrets_are_not_shipped_by_a_wide_glob_or_a_mention(project):
    for name in ("cluster.toml", "lab/cluster.toml"):
        project.write(name, 'broker_url = "redis://:secret@head"')
    for name in ("lab/servers.lock", "lab/servers.json", "lab/tls/ca.key", "lab/mine.txt", "tls/mine.txt"):
        project.write(name, "1")
    project.write("go.sh", "#!/bin/sh\ncat cluster.toml\n", executable=True)
    project.spec["algorithms"]["a"] = {"command": "./go.sh", "files": ["*.toml", "lab", "tls"]}
    assert set(code(project).files) == {"go.sh", "lab/mine.txt", "tls/mine.txt"}
