import re
from pathlib import Path

from solverbench_analysis import figures

MANUAL = (Path(__file__).parents[3] / "docs/reference/report.md").read_text(encoding="utf-8")


def test_the_notebook_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert (tmp_path / "profile.pdf").read_bytes().startswith(b"%PDF")


def test_every_figure_function_is_named():
    assert [name for name in figures.__all__ if name.islower() and name not in MANUAL] == []
