from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.formats.text import summary
from solverbench_analysis.report.tables.comparison_tables import declared_table, further_tables
from solverbench_analysis.report.tables.score_tables import (
    instance_tables,
    left_out_table,
    status_table,
    summary_table,
)
from solverbench_analysis.report.tables.table import probability
from solverbench_analysis.report.view import View
from solverbench_analysis.study.study import Style
from solverbench_analysis.wording import distinguishing, significant
from support.studies import campaign_study, table_study, timed_study


def view_of(study):
    return View(study, analyze(study))


def cells(table):
    """Row label -> column title -> cell."""
    return {row[0].text: dict(zip(table.header, row, strict=True)) for row in table.rows}


def bold(table):
    return {(label, title) for label, row in cells(table).items() for title, cell in row.items() if cell.bold}


def test_the_summary_averages_instances_and_not_runs():
    table = summary_table(view_of(table_study({"A": [[0, 0, 0], 8], "B": [5, 5]})))
    assert cells(table)["A"]["Mean"].value == 4
    assert ("A", "Mean") in bold(table)


def test_reversing_the_direction_marks_the_same_cells():
    results = {"A": [[0.9, 0.8], [0.5, 0.6]], "B": [[0.7, 0.7], [0.7, 0.6]]}
    errors = {name: [[1 - v for v in seeds] for seeds in rows] for name, rows in results.items()}
    up, down = view_of(table_study(results, sense="maximize")), view_of(table_study(errors))
    assert bold(summary_table(up)) == bold(summary_table(down))
    for one, other in zip(instance_tables(up), instance_tables(down), strict=True):
        assert bold(one) == bold(other) == {("i0", "A"), ("i1", "B")}


def test_a_mean_of_survivors_is_never_bold():
    view = view_of(table_study({"A": [[1, None, None]] * 2, "B": [[2, 2, 2]] * 2}))
    assert not {title for name, title in bold(summary_table(view)) if name == "A"}
    assert cells(summary_table(view))["A"]["Mean"].aside == "†"
    for table in instance_tables(view):
        assert bold(table) == {("i0", "B"), ("i1", "B")}
        assert "2/3 failed" in cells(table)["i0"]["A"].aside


def test_ties_are_all_bold_but_shared_failure_is_not():
    (table,) = instance_tables(view_of(table_study({"A": [1, None], "B": [1, None]})))
    assert bold(table) == {("i0", "A"), ("i0", "B")}
    assert cells(table)["i1"]["A"].text == "failed"


def test_cells_give_mean_with_std_and_median_with_iqr():
    mean, median = instance_tables(view_of(table_study({"A": [[1, 2, 6]], "B": [[9, 9, 9]]})))
    assert cells(mean)["i0"]["A"].plain == "3 (2.6)"
    assert cells(median)["i0"]["A"].plain == "2 [2.5]"


def test_means_of_large_whole_numbers_are_told_apart():
    table = summary_table(view_of(table_study({"A": [[3e9], [3e9 + 1]], "B": [[3e9 + 2], [3e9 + 3]]})))
    a, b = (cells(table)[name]["Mean"] for name in "AB")
    assert a.bold and not b.bold and a.text != b.text


def test_marks_are_said_of_the_control():
    low, high = list(range(10)), list(range(20, 30))
    table = next(
        instance_tables(view_of(table_study({"A": [low, high, low], "B": [high, low, low]}, control="A")))
    )
    assert [row["B"].mark for row in cells(table).values()] == ["+", "-", "="]
    assert "1/1/1" in [cell.text for cell in table.footer[0]]
    assert "+ means that A is better" in table.caption and "not corrected across instances" in table.caption


def test_too_few_seeds_or_instances_is_not_called_no_difference():
    view = view_of(table_study({"A": [[1, 2]] * 5, "B": [[3, 4]] * 5}, control="A"))
    assert "cannot reach alpha" in next(instance_tables(view)).caption
    assert cells(declared_table(view))["B"]["Outcome for A"].text == "cannot reach alpha"


def test_one_instance_is_tested_over_its_runs():
    view = view_of(table_study({"A": [[1, 2, 3, 4, 5]], "B": [[6, 7, 8, 9, 10]]}))
    row = cells(declared_table(view))["B"]
    assert row["p"].value == pytest.approx(2 / 252) and row["Outcome for A"].text == "better"
    assert view.headline is None


def test_a_timeout_and_a_cell_that_never_ran_are_told_apart():
    study = campaign_study(["A", "B"], 3, 2)
    runs = study.runs.drop(index=11)
    runs.loc[0, ["status", "disturbed"]] = "timeout", True
    view = view_of(replace(study, runs=runs))
    counts = {name: {k: c.value for k, c in row.items()} for name, row in cells(status_table(view)).items()}
    assert [counts["A"][k] for k in ("timeout", "never run", "Disturbed")] == [1, 0, 1]
    assert [counts["B"][k] for k in ("timeout", "never run", "Scored as failed")] == [0, 1, 0]
    assert [cell.text for cell in left_out_table(view).rows[0]] == ["B", "i2", "2", "never run"]


def test_order_and_display_names_are_the_users():
    study = replace(timed_study([*"ABC"]), style=Style(order=("C", "A"), names={"A": "Ours"}))
    view = view_of(study)
    assert list(cells(summary_table(view))) == ["C", "Ours", "B"]
    assert next(instance_tables(view)).header[1:] == ["C", "Ours", "B"]
    pairs = next(table for table in further_tables(view) if table.name == "pairs")
    assert [cell.text for cell in pairs.rows[0][:3]] == ["C", "Ours", str(view.analysis.pair("C", "A").wins)]


def test_quoted_figures_are_labelled_and_never_best():
    view = view_of(table_study({"A": [2, 2], "B": [3, 3], "paper": [1, 1]}, quoted=("paper",)))
    assert "paper (quoted)" in cells(summary_table(view))
    assert {name for name, _ in bold(summary_table(view))} == {"A"}
    assert {name for _, name in bold(next(instance_tables(view)))} == {"A"}


def test_the_terminal_gets_a_table_then_the_verdict_and_no_control_codes():
    study = table_study({"A\x1b[2J": [1] * 6, "B": [2] * 6})
    analysis = analyze(study)
    text = summary(study, analysis)
    assert "\x1b" not in text and text.endswith(analysis.verdict.text.replace("\x1b", " "))
    assert text.splitlines()[4].split() == ["B", "2", "0", "2", "2.00", "0"]


@given(st.floats(1e-12, 1e15), st.floats(2e-9, 1))
def test_the_best_never_reads_like_another_value(best, lead):
    other = best * (1 + lead)
    text = distinguishing([best, other], [best])
    assert text(best) != text(other)
    assert float(text(best)) == pytest.approx(best, rel=0.0051)


def test_numbers_keep_their_zeros_and_whole_digits():
    assert [significant(v) for v in (0.5, 99.96, 21282.4, 1e21, -3e-7, 0)] == [
        "0.500", "100", "21282", "1.00e21", "-3.00e-7", "0",
    ]  # fmt: skip


@pytest.mark.parametrize(("sense", "lead"), [("minimize", 2), ("maximize", -2)])
def test_a_lead_has_the_sign_that_the_verdict_gives_it(sense, lead):
    view = view_of(table_study({"A": [1] * 8, "B": [3] * 8}, control="A", sense=sense))
    row = cells(declared_table(view))["B"]
    assert row["Lead"].value == lead and row["Outcome for A"].text == ("better" if lead > 0 else "worse")
    assert f"typical lead {lead}," in view.analysis.verdict.text


def test_the_summary_says_what_a_failure_costs_in_each_average():
    caption = summary_table(view_of(timed_study(["A", "B"]))).caption
    assert (
        "10 times the limit" in caption
        and "shift of 10 s, where a failed run takes the limit once" in caption
    )


def test_a_p_value_that_underflows_is_shown_as_a_bound():
    assert [probability(p).text for p in (0.0, 0.02)] == ["<1e-300", "0.02"]
