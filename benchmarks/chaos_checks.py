"""What the chaos run counts as wrong. Results are held against the solver's formula, and races against calm ones."""

import csv
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import psutil
from chaos_campaigns import KICKS, expected, numbers_of_test


def used_runs(out: Path) -> list[dict[str, str]]:
    with (out / "runs.csv").open(newline="") as file:
        return [run for run in csv.DictReader(file) if run["used"].lower() == "true"]


def of_campaign(shaken: Path, calm: Path, instances: int) -> dict[str, int]:
    """Each folder holds a report. The calm campaign has the same race, and only the first few test instances."""
    runs, calm_runs = used_runs(shaken), used_runs(calm)
    kicks = {run["algorithm"]: _kick(run) for run in calm_runs if run["phase"] == "test"}
    truth = {("test", *cell) for cell in expected(kicks, numbers_of_test(instances))}
    truth |= {_result(run) for run in calm_runs if run["phase"] == "tuning"}
    found = [_result(run) for run in runs]
    classes = defaultdict(set)
    for run in runs:
        classes[run["instance"], run["seed"] if run["phase"] == "tuning" else None].add(run["old"])
    return {
        "results lost or different": len(truth - set(found)),
        "cells counted twice": len(found) - len({cell[:4] for cell in found}),
        "results that should not be there": len(set(found) - truth),
        "races that differ": int(_race(shaken) != _race(calm)),
        "instances or blocks on two classes": sum(len(seen) > 1 for seen in classes.values()),
        "campaigns that did not use both classes": int(len({run["old"] for run in runs} - {""}) != 2),
    }


def of_witnesses(log: Path) -> dict[str, int]:
    return {
        "solvers that found no seat": len(lines_of(log / "overdrawn")),
        "solvers with a GPU that was not theirs": len(lines_of(log / "wrong-gpu")),
    }


def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines() if path.exists() else []


def strays(folder: Path) -> list[psutil.Process]:
    """What still works in the folder once everything has been stopped, and given a moment to go."""
    everything = psutil.process_iter(["cwd", "cmdline"])
    found = [one for one in everything if f"{one.info['cwd']}/".startswith(f"{folder}/")]
    left = psutil.wait_procs(found, timeout=5)[1]
    for one in found:
        print("stray:" if one in left else "ended late:", *one.info["cmdline"], file=sys.stderr)
    return left


def _result(run: dict[str, str]) -> tuple[Any, ...]:
    value = float(run["objective"]) if run["status"] == "ok" else None
    return run["phase"], run["algorithm"], int(Path(run["instance"]).stem), int(run["seed"]), value


def _kick(run: dict[str, str]) -> int:
    return KICKS.get(run["algorithm"]) or json.loads(run["params"])["kick"]


def _race(out: Path) -> object:
    race = json.loads((out / "report.json").read_text())["races"]["tuned"]
    return race["steps"], race["eliminations"], race["winner"]
