import csv
import io
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis import report
from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.errors import InputError
from solverbench_analysis.report.formats.csv_files import runs_csv
from solverbench_analysis.study.study import RUN_COLUMNS, Style
from support.studies import campaign_study, table_study


def write(study, out, writer=report.write_report):
    writer(study, analyze(study), out)


def files(folder):
    return {f.relative_to(folder).as_posix(): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def rows(text):

    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_the_data_come_first_and_the_same_results_give_the_same_bytes(tmp_path):
    study, seen = table_study({"A": [1], "B": [2]}), {}
    analysis = analyze(study)
    report.write_report(
        study, analysis, tmp_path / "a", lambda step: seen.update({step: files(tmp_path / "a")})
    )
    assert {"runs.csv", "report.json"} <= set(seen["tables"])
    written = files(tmp_path / "a")
    assert json.loads(written["report.json"]) == json.loads(json.dumps(analysis.to_json()))
    assert {f"figures/box-plot-per-instance.{kind}" for kind in ("pdf", "svg", "png")} <= set(written)
    assert written["report.html"].decode() == report.render_html(study, analysis)
    write(study, tmp_path / "b")
    assert files(tmp_path / "b") == written


def test_a_second_report_removes_our_stale_files_and_no_others(tmp_path):
    write(table_study({"A": [1, 2], "B": [2, 3], "C": [3, 4]}), tmp_path)
    (tmp_path / "figures" / "mine.pdf").write_text("mine")
    (tmp_path / "tables" / "omnibus.tex").write_text("edited")
    write(table_study({"A": [1]}), tmp_path)
    left = files(tmp_path)
    assert not {"figures/critical-difference.pdf", "tables/pairs.tex", "tables/omnibus.md"} & set(left)
    assert (left["figures/mine.pdf"], left["tables/omnibus.tex"]) == (b"mine", b"edited")

    write(table_study({"A": [2]}), tmp_path, report.write_data)
    assert set(files(tmp_path)) == {
        ".solverbench-files", "runs.csv", "report.json", "figures/mine.pdf", "tables/omnibus.tex",
    }  # fmt: skip


def test_a_file_in_our_way_is_kept(tmp_path):
    (tmp_path / "runs.csv").write_text("the user's own table")
    for value in (1, 2):
        write(table_study({"A": [value]}), tmp_path, report.write_data)
    assert {name: text for name, text in files(tmp_path).items() if name.endswith(".bak")} == {
        "runs.csv.1.bak": b"the user's own table"
    }


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").write_text("a file")
    with pytest.raises(InputError, match="taken: cannot write the report"):
        write(table_study({"A": [1]}), tmp_path / "taken", report.write_data)


def test_two_algorithms_cannot_share_a_display_name(tmp_path):
    with pytest.raises(InputError, match='shown as "B"'):
        write(table_study({"A": [1], "B": [2]}, Style(names={"A": "B"})), tmp_path)


def test_data_and_text_need_no_matplotlib(tmp_path):
    program = f"""
import sys
from support.studies import table_study
from solverbench_analysis import report
from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.formats.text import summary
study = table_study({{"A": [1, 2], "B": [2, 3]}})
report.write_data(study, analyze(study), {str(tmp_path)!r})
summary(study, analyze(study))
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])


def test_runs_start_with_the_standard_columns():
    runs = pd.DataFrame({"=x": [-1.5], "instance": ["i"], "algorithm": ["A"]})
    (row,) = rows(runs_csv(runs))
    assert list(row) == [*RUN_COLUMNS, "'=x"]
    assert (row["phase"], row["used"], row["objective"], row["'=x"]) == ("test", "true", "", "-1.5")


def test_unused_tuning_runs_are_kept():
    study = campaign_study(["A"], 1, 2)
    study = replace(study, runs=study.runs.assign(phase=["tuning", "test"], used=[False, True]))
    assert [(row["phase"], row["used"]) for row in rows(runs_csv(study.runs))] == [
        ("tuning", "false"), ("test", "true"),
    ]  # fmt: skip


@given(st.text('=+-@\t\r\n",a é', min_size=1), st.floats(allow_nan=False))
def test_text_cannot_be_a_formula_and_floats_are_exact(name, value):
    (row,) = rows(runs_csv(pd.DataFrame({"algorithm": [name], "instance": ["i"], "objective": [value]})))
    assert row["algorithm"] == ("'" + name if name[0] in "=+-@\t\r" else name)
    assert float(row["objective"]) == value


def test_each_table_and_figure_leads_to_files_with_its_numbers(tmp_path):
    write(table_study({"=A": [1 / 3, 2, 5], "B": [2, 1, None]}), tmp_path)
    html, written = (tmp_path / "report.html").read_text(), files(tmp_path)
    for kind, name, body in re.findall(r'id="(table|figure)-([^"]+)">(.*?)</figure>', html, re.DOTALL):
        links = set(re.findall(r'href="([^"]+)"', body))
        assert links <= set(written) and f"{kind}s/{name}.tex" in links
        assert {Path(link).suffix for link in links} >= ({".csv", ".pdf"} if kind == "figure" else {".csv"})
    for name in ("tables/instances-wide.csv", "figures/scatter.csv"):
        assert [float(row["'=A"]) for row in rows(written[name].decode())] == [1 / 3, 2, 5]
