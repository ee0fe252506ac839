"""Small campaigns on disk, and the command line as a user runs it."""

import contextlib
import csv
import json
import subprocess
import sys
import time
from pathlib import Path

import tomli_w
from click.testing import CliRunner

from solverbench.cli.main import main

SOLVERBENCH = [sys.executable, "-m", "solverbench"]

# Prints instance + seed + offset, after noting the call in the file that $CALLS names.
SOLVER = """#!/bin/sh
read value < "$1"
echo "$value $2 $3" >> "${CALLS:-/dev/null}"
[ -z "$PAUSE" ] || sleep "$PAUSE"
echo $((value + $2 + $3))
"""


class Project:
    """A folder with instances, a solver and a campaign, which tests change through `spec`."""

    def __init__(self, folder, test=6, tuning=0, seeds=1, pause=None):
        self.folder = Path(folder)
        self.calls_file = self.folder / "log" / "calls"
        self.write("log/calls", "")
        self.write("solver.sh", SOLVER, executable=True)
        self.pause = pause
        self.spec = {
            "name": "small",
            "objective": "minimize",
            "seeds": list(range(1, seeds + 1)),  # a list, since the solver adds its seed to the answer
            "instances": {"test": "test/*.txt"},
            "limits": {"time": 60},
            "algorithms": {"a": self.algorithm(0), "b": self.algorithm(7)},
            "analysis": {"control": "a"},
        }
        for number in range(test):
            self.write(f"test/i{number}.txt", f"{100 * (number + 1)}\n")
        for number in range(tuning):
            self.write(f"tuning/t{number}.txt", f"{100 * (number + 1) + 50}\n")
            self.spec["instances"]["tuning"] = "tuning/*.txt"

    def algorithm(self, offset, **more):
        env = {"CALLS": str(self.calls_file)} | ({"PAUSE": str(self.pause)} if self.pause else {})
        return {"command": f"./solver.sh {{instance}} {{seed}} {offset}", "env": env, **more}

    def write(self, name, text, executable=False):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if executable:
            path.chmod(0o755)
        return path

    def save(self):
        return self.write("campaign.toml", tomli_w.dumps(self.spec))

    def cli(self, *words, status=0):
        return solverbench(*words, cwd=self.folder, status=status)

    def invoke(self, *words, status=0):
        """The same in this process, which saves importing everything again."""
        with contextlib.chdir(self.folder):
            done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    def run(self, *words, status=0):
        return self.invoke("run", self.save().name, "--out", "out", "--no-figures", *words, status=status)

    def calls(self):
        return self.calls_file.read_text().splitlines()

    def runs(self, out="out"):
        with (self.folder / out / "runs.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def report(self, out="out"):
        return json.loads((self.folder / out / "report.json").read_text())


def solverbench(*words, cwd=None, status=0):
    done = subprocess.run([*SOLVERBENCH, *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr or status == 1, done.stderr
    return done


def wait_for(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value
