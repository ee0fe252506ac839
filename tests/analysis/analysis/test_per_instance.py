from scipy import stats

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.study.study import Style
from support.studies import table_study

OURS = list(range(10))


def test_marks_are_corrected_over_the_whole_table_on_request():
    narrow, wide = [value + 3.5 for value in OURS], [value + 20 for value in OURS]
    results = {"A": [OURS] * 4, "B": [narrow, wide, OURS, OURS]}
    by_row = analyze(table_study(results, control="A"))
    whole = analyze(table_study(results, Style(marks="table"), control="A"))

    assert "".join(by_row.marks["mark"]) == "++==" and "".join(whole.marks["mark"]) == "=+=="
    second_smallest = stats.mannwhitneyu(OURS, narrow, method="exact").pvalue
    assert abs(whole.marks["adjusted"][0] - 3 * second_smallest) < 1e-12
    assert whole.marks_correction == "Holm-corrected over all 4 tests in the table"
    assert whole.verdict == by_row.verdict


def test_too_few_seeds_for_the_whole_table_are_not_called_no_difference():
    results = {"A": [[1, 2, 3, 4, 5]] * 8, "B": [[6, 7, 8, 9, 10]] * 8}
    assert set(analyze(table_study(results)).marks["mark"]) == {"+"}
    assert set(analyze(table_study(results, Style(marks="table"))).marks["mark"]) == {"?"}
