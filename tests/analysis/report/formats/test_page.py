import re
from dataclasses import replace

import pytest

from solverbench_analysis import report
from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.figures import report_figures
from solverbench_analysis.report.formats import page as report_page
from solverbench_analysis.report.formats.paper import table_files
from solverbench_analysis.report.formats.text import summary
from solverbench_analysis.report.tables.score_tables import instance_tables
from solverbench_analysis.report.view import View
from solverbench_analysis.tables import TableOptions, read_study
from support.report_page import SCRIPT, show, without_figures
from support.studies import HOSTILE, campaign_study, table_study, timed_study


def test_the_page_is_whole_offline_and_keeps_names_as_text(tab, tmp_path):
    names = [*HOSTILE[:3], SCRIPT]
    study = campaign_study(names, 8, 2, claim=SCRIPT)
    study = replace(study, record=replace(study.record, name=SCRIPT, source=SCRIPT))
    analysis = analyze(study)
    show(tab, tmp_path, report.render_html(study, analysis))
    assert tab.eval_on_selector_all("section", "all => all.map(one => one.id)") == [
        "verdict", "protocol", "results", "compare", "instances", "curves", "failures", "figures", "tuning",
        "reproducibility",
    ]  # fmt: skip
    assert tab.text_content(".verdict") == analysis.verdict.text
    assert tab.text_content("h1") == tab.text_content("q") == SCRIPT
    assert tab.locator("#table-summary tbody td:first-child").all_text_contents() == list(analysis.algorithms)
    assert tab.locator("script").count() == 4
    assert tab.evaluate("document.images.length > 5 && [...document.images].every(i => i.naturalWidth > 0)")
    assert [url for url in tab.requested if not url.startswith("data:")] == [tab.url]
    assert not tab.faults

    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    assert tab.pdf().startswith(b"%PDF")


def test_columns_sort_by_value_with_failures_worst(tab, tmp_path):
    show(tab, tmp_path, without_figures(table_study({"A": [10, None, 9, 1e21, -2], "B": [1] * 5})))
    first_column = tab.locator("#table-instances tbody td:first-child")
    heading = tab.locator("#table-instances th", has_text=re.compile("^A$"))
    heading.click()
    assert first_column.all_text_contents() == ["i4", "i2", "i0", "i3", "i1"]
    heading.get_by_role("button").press("Enter")
    assert first_column.all_text_contents() == ["i1", "i3", "i0", "i2", "i4"]


@pytest.mark.parametrize("count", [7, 25])
def test_a_printed_table_fits_its_paper(tab, tmp_path, count):
    show(
        tab,
        tmp_path,
        without_figures(timed_study([f"solver_with_a_long_name_{i}" for i in range(count)], 8, 3)),
    )
    tab.emulate_media(media="print")
    for way, millimetres in (("portrait", 180), ("landscape", 249)):  # the narrower of A4 and Letter
        tab.set_viewport_size({"width": int(millimetres / 25.4 * 96), "height": 900})
        spills = (
            "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.parentNode.id)"
        )
        assert tab.eval_on_selector_all(f".{way} .scroll", spills) == []


def test_every_row_of_a_long_table_can_be_reached(tab, tmp_path):
    study = timed_study(["A", "B"], 600)
    html = without_figures(study)
    assert "first 500 of 600 rows" in html and ">i499<" in html and ">i500<" not in html
    show(tab, tmp_path, html)
    tab.click("#instances summary:has-text('Per instance')")
    tab.click("#table-instances .pager >> text=Next")
    shown = tab.locator("#table-instances tbody tr:last-child td").all_text_contents()
    assert shown == [cell.plain for cell in next(instance_tables(View(study, analyze(study)))).rows[599]]
    assert "| i599 |" in dict(table_files(View(study, analyze(study))))["instances.md"]


@pytest.mark.parametrize("results", [{"A": [1], "B": [2]}, {"A": [[1, 2], [3, 4]]}])
def test_a_quick_look_has_no_tests(results):
    html = without_figures(table_study(results))
    assert "Quick look" in html
    assert not any(word in html for word in ("p-value", "Wilcoxon", 'id="table-comparisons"'))


def test_an_open_result_says_how_many_instances_it_would_take():
    study = table_study({"A": [0] * 8, "B": [3, -1, 2, -2, 4, 1, -1, 2]}, control="A")
    needed = analyze(study).plans["A", "B"][0].instances
    assert f"roughly {needed:,} fresh instances with 1 seed" in without_figures(study)


def test_a_race_is_shown_before_any_test_run():
    study = campaign_study(["A", "B"], 2, 1)
    study = replace(study, runs=study.runs.assign(phase="tuning"))
    html = report.render_html(study, analyze(study))
    assert 'id="figure-race-1"' in html and 'id="table-parameters"' in html
    assert "We ran" not in html


def test_the_badge_does_not_overstate():
    results = {"A": [1] * 8, "B": [2] * 8}
    assert "Claim supported" in without_figures(table_study(results, control="A"))
    assert "Claim not supported" in without_figures(table_study(results, control="B"))
    assert "Supported, but exploratory" in without_figures(
        table_study(results, control="A", mode="exploratory")
    )


def awkward_studies():
    yield "all equal", table_study({name: [0] * 3 for name in "ABC"})
    yield "all failed", table_study({name: [[None] * 3] * 3 for name in "ABC"})
    yield "one always fails", table_study({"A": [1, 2, 3], "B": [None] * 3}, sense="maximize", relevant=1)
    yield "one instance", table_study({"A": [[1, 2, 3]], "B": [[4, 5, 6]], "C": [7]})
    yield "only quoted", table_study({"A": [1, 2]}, quoted=("A",))
    yield "nothing solved", timed_study(["A", "B"], 3, 5, cutoff=1e-6)
    study = campaign_study(["A", "B"], 2, 1)
    yield "no runs yet", replace(study, runs=study.runs[:0])
    yield "no common instance", replace(study, runs=study.runs.iloc[[0, 3]])
    yield "control never ran", replace(study, runs=study.runs[2:])


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("study", [pytest.param(study, id=name) for name, study in awkward_studies()])
def test_awkward_results_still_give_a_report(study):
    view = View(study, analyze(study))
    captions = [figure.caption for figure in report_figures(view)]
    files = [content for name, content in table_files(view) if name.endswith(".md")]
    body = re.search("<main>.*</main>", report_page.page(view, []), re.DOTALL)[0]
    for text in (body, summary(study, view.analysis), *captions, *files):
        assert not re.search(r"\b(nan|NaN|None(?! was|\.)|False)\b", text)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(
    "metric", ["objective", "wins", "sgm", "solved", "primal_integral", "time_to_target", "ert"]
)
def test_each_kind_of_metric_is_reported_under_its_own_name(metric):
    targets = {f"i{i}": 1020.0 * (i + 1) for i in range(3)}
    study = campaign_study(["A", "B"], 3, 2, crashes=0.3, metric=metric, evaluations=10_000, targets=targets)
    view = View(study, analyze(study))
    captions = {figure.name: figure.caption for figure in report_figures(view)}
    assert view.analysis.metric.instance_label in captions["scatter"]
    assert view.analysis.metric.label in dict(table_files(view))["summary.md"]


def test_the_page_of_a_sat_competition_stays_small(public):
    study = read_study(public / "aslib" / "SAT16-MAIN" / "algorithm_runs.arff", TableOptions(cutoff=5000))
    html = report.render_html(study, analyze(study))
    assert len(html.encode()) < 3_000_000
    assert "<h1>SAT16-MAIN/algorithm_runs.arff</h1>" in html
    assert all(f">{instance}<" in html for instance in study.runs["instance"].unique())
