import re
from pathlib import Path

from solverbench_analysis import Study, analyze
from solverbench_analysis.metrics.catalogue import BUILTIN

DOCS = Path(__file__).parents[2] / "docs"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOLVERBENCH_CLUSTER", raising=False)
    names = {}
    exec(
        "".join(
            re.findall(r"```python\n(.*?)```", (DOCS / "reference/python-api.md").read_text(), re.DOTALL)
        ),
        names,
    )
    assert names["results"].analysis.verdict.supported and len(names["one"]) == 3
    result = names["result"]
    assert analyze(Study(names["runs"], result.protocol)).verdict == result.verdict
    assert names["pilot"].verdict.outcome == "inconclusive" and "fresh instances" in names["pilot"].advice[0]
    assert names["test"].p_value == result.pair("ils", "annealing").p_value


def test_every_metric_is_described():
    text = (DOCS / "reference/metrics.md").read_text()
    assert [name for name in BUILTIN if f"`{name}`" not in text] == []
