"""A bundle holds what the campaign names or its runs read, and nothing private."""

import json
import subprocess
import zipfile

import pytest
from click.testing import CliRunner

import solverbench
from solverbench.cli.main import main
from support.bench import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    monkeypatch.chdir(bench.folder)
    return bench


def everything_in(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return b"".join(archive.read(name) for name in archive.namelist()).decode()


def command(*words, status=0):
    done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def test_a_mentioned_file_an_inherited_value_and_private_folders_stay_out(bench, monkeypatch):
    monkeypatch.setenv("SEAT", "hunter2-inherited")
    monkeypatch.setenv("DATA", str(bench.write("../private/data", 1)))
    bench.write(".env", "KEY=hunter2-in-a-file")
    fails_once = 'grep -qx 1 "$1" && { echo "no seat for $SEAT" >&2; exit 3; }'
    bench.algorithm("a", f'settings=".env"; {fails_once}; cat "$DATA"', inherit_env=["SEAT", "DATA"])
    bench.run(out="out")
    published = everything_in(solverbench.export(out="b.zip", inputs=True, outputs=True))
    report = "".join(file.read_text(errors="replace") for file in (bench.folder / "out").glob("*.*"))
    for text in (published, report):
        assert "no seat for" in text and "{$DATA}" in text
        assert "hunter2" not in text and str(bench.root) not in text
    assert '".env":' not in published


def test_a_file_that_git_ignores_goes_in_only_if_named_or_asked_for(bench):
    subprocess.run(["git", "init", "-q"], check=True)
    bench.write(".gitignore", "*.key\na.sh")
    bench.write("my.key", "# hunter2")
    bench.write("helper.sh", "echo 1")
    bench.algorithm("a", ". ./my.key; . ./helper.sh")
    bench.run()
    assert command("export", "--inputs", "--out", "b.zip").stderr.splitlines() == [
        "Holds a.sh: the campaign names it",
        "Holds helper.sh: runs read it",
        "Leaves out my.key: git ignores it; --include my.key adds it",
        "Wrote b.zip",
    ]
    assert "hunter2" not in everything_in("b.zip")
    assert "hunter2" in everything_in(solverbench.export(out="b.zip", inputs=True, include="my.key"))
    with pytest.raises(solverbench.InputError, match="matches none"):
        solverbench.export(out="b.zip", inputs=True, include="mu.key")


def test_a_named_folder_does_not_bring_along_what_git_ignores_and_no_run_used(bench):
    subprocess.run(["git", "init", "-q"], check=True)
    bench.write(".gitignore", "*.key\n*.dat")
    private = bench.write("lib/my.key", "hunter2")
    bench.write("lib/built.dat", 1)
    bench.algorithm("a", "cat lib/*.dat", files=["lib"])
    bench.run()
    assert "Leaves out lib/my.key: git ignores it" in command("export", "--inputs", "--out", "b.zip").stderr
    assert "hunter2" not in everything_in("b.zip")
    private.unlink()
    found = json.loads(command("reproduce", "b.zip", "--slots", 1, "--json").stdout)
    assert found["same"] == 2


def test_reproduce_says_which_files_differ_and_fails_on_request(bench):
    data = bench.write("../data", "1\n# first")
    bench.algorithm("a", f"head -1 {data}")
    bench.run()
    solverbench.export(out="b.zip", inputs=True)
    assert solverbench.reproduce("b.zip", slots=1, sample=None).differs == []

    bench.write("../data", "1\n# second")
    found = json.loads(command("reproduce", "b.zip", "--slots", 1, "--fail-on", "results", "--json").stdout)
    assert [one["what"] for one in found["programs"]] == [".../data"] and found["same"] == 2
    bench.write("../data", 2)
    assert (
        "results, programs"
        in command("reproduce", "b.zip", "--slots", 1, "--fail-on", "any", status=3).stderr
    )
