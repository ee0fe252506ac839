"""The demos on function problems, at a smaller budget."""

import io
import json
import subprocess
import tomllib

import pandas as pd
import pytest
import tomli_w
from PIL import Image

from solverbench.api import demos
from solverbench_analysis.figures.animation import ffmpeg
from support.campaigns import solverbench
from support.problems import invoke


def demo(folder, name, evaluations, seeds):
    """The demo keeps edits to its copy, so the test's smaller budget is one."""
    file = demos.prepare(name, folder).file
    spec = tomllib.loads(file.read_text()) | {"seeds": seeds, "limits": {"evaluations": evaluations}}
    file.write_text(tomli_w.dumps(spec))
    solverbench("demo", name, "--out", ".", "--no-figures", cwd=folder)
    runs = pd.read_csv(folder / "runs.csv")
    assert set(runs["status"]) == {"ok"} and set(runs["evaluations"]) == {evaluations}
    return runs, json.loads((folder / "report.json").read_text())


def test_continuous(tmp_path):
    runs, report = demo(tmp_path, "continuous", 110, 1)
    assert (report["metric"], report["n_instances"], len(runs)) == ("absolute_gap", 12, 36)
    assert all(one["mean"] > 0 for one in report["summary"].values())
    best = pd.read_csv(io.StringIO(invoke("points", cwd=tmp_path).stdout)).merge(
        runs, on=["algorithm", "instance"]
    )
    assert len(best) == 36 and best["f1"].equals(best["objective"]) and best["x5"].between(-5, 5).all()

    invoke("animate", "--algorithm", "pso", "--frames", 3, "--out", "film.mp4", cwd=tmp_path)
    decoded = subprocess.run(
        [ffmpeg(), "-i", tmp_path / "film.mp4", "-f", "null", "-"], capture_output=True, text=True
    )
    assert decoded.returncode == 0 and "Video: h264" in decoded.stderr
    refused = invoke("animate", "--problem", "bbob-f99", cwd=tmp_path, status=2)
    assert '--problem: "bbob-f99" is not in the test grid; did you mean' in refused.stderr


def test_multiobjective(tmp_path):
    runs, report = demo(tmp_path, "multiobjective", 250, 1)
    invoke("report", "--out", ".", cwd=tmp_path)
    assert (report["metric"], report["n_instances"], len(runs)) == ("igd_plus", 8, 24)
    assert {one["source"] for one in report["reference_fronts"]} == {"problem"} and (
        runs["igd_plus"] > 0
    ).all()
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.pdf")}
    assert {"indicator-convergence", "fronts", "fronts-3d", "parallel-coordinates"} <= drawn

    invoke("animate", "--frames", 3, cwd=tmp_path)
    invoke(
        "animate", "--frames", 2, "--problem", "dtlz2", "--side-by-side", "--out", "apart.gif", cwd=tmp_path
    )
    with Image.open(tmp_path / "multiobjective.gif") as overlaid, Image.open(tmp_path / "apart.gif") as apart:
        assert (overlaid.n_frames, apart.n_frames) == (3, 2) and apart.width > overlaid.width


def test_multitask(tmp_path):
    runs, report = demo(tmp_path, "multitask", 60, 1)
    invoke("report", "--out", ".", cwd=tmp_path)
    assert (report["n_instances"], len(runs)) == (8, 16) and set(runs["evaluations[sphere]"]) == {60}
    assert runs["objective"].tolist() == pytest.approx(runs.filter(like="objective[").mean(axis=1).tolist())
    assert (tmp_path / "tables" / "tasks.md").read_text().count("| sphere |") == 8
    drawn = {path.stem for path in (tmp_path / "figures").glob("*.pdf")}
    assert {"convergence-per-task", "convergence-per-task-3", "transfer", "task-similarity"} <= drawn
    alike = pd.read_csv(tmp_path / "figures" / "task-similarity.csv")
    assert alike["correlation"].between(0.5, 1).all() and alike["from_runs"].all()
    assert alike["distance"].between(0, 0.4).all()
