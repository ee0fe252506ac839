"""What the page's script shows equals what Python gives."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.figures.profiles import distance_to_best, profile_measure
from solverbench_analysis.figures.steps import cumulative
from solverbench_analysis.report.view import View
from solverbench_analysis.wording import p_text, significant
from support.report_page import SCRIPT, show, without_figures
from support.studies import HOSTILE, campaign_study, table_study, timed_study

STUDIES = {
    "times with seeds": timed_study(["A", "B", "C"], 12, 3, cutoff=20, control="B"),
    "quality with crashes": campaign_study(["A", "B", "C"], 8, 3, crashes=0.3),
    "maximised, with zeros": table_study(
        {"A": [0, 3, None, 1e21], "B": [2, 3, 1, 5], "C": [1, 4, None, 7]}, sense="maximize"
    ),
    # On the first instance, B is tied with both A and C, which are not tied with each other.
    "bridged ties": table_study({"A": [100.1, 1, 2], "B": [100.8, 2, 1], "C": [101.5, 3, 3]}, tolerance=0.01),
}


def opened(tab, tmp_path, study):
    show(tab, tmp_path, without_figures(study))
    return View(study, analyze(study))


def choose(tab, first, second):
    tab.select_option("select[data-side='0']", label=first)
    tab.select_option("select[data-side='1']", label=second)


def column(tab, number=1):
    return tab.locator(f"#differences tbody td:nth-child({number})").all_text_contents()


@pytest.mark.parametrize("name", STUDIES)
def test_every_pair_and_curve_has_the_numbers_of_the_analysis(tab, tmp_path, name):
    view = opened(tab, tmp_path, STUDIES[name])
    analysis, verdict = view.analysis, tab.inner_html("#verdict")
    declared = {frozenset((test.pair.a, test.pair.b)): test.adjusted for test in analysis.comparisons}
    for a, b in permutations(view.tested, 2):
        choose(tab, a, b)
        pair, leads = analysis.pair(a, b), -analysis.differences(a, b)
        p, _, effect, record, _ = tab.locator("#pair .value").all_text_contents()
        assert p == p_text(declared.get(frozenset((a, b)), analysis.all_pairs_adjusted.loc[a, b]))
        assert (float(effect), record) == (
            round(pair.rank_biserial, 2),
            f"{pair.wins} / {pair.ties} / {pair.losses}",
        )
        assert tab.text_content("#pair .badge") == (
            "Declared" if frozenset((a, b)) in declared else "Exploratory"
        )
        shown = [
            text.replace("wins by failures", "inf").replace("loses by failures", "-inf")
            for text in column(tab, 2)
        ]
        assert list(map(float, shown)) == pytest.approx(leads.tolist(), rel=0.006)
    assert tab.inner_html("#verdict") == verdict

    for places in ([0, 1, 2], [1, 2], [0, 2]):
        scores = view.scores.iloc[:, places]
        distances = distance_to_best(scores, analysis.metric.direction, profile_measure(scores))
        for steps, algorithm in zip(
            tab.evaluate("shown => performanceProfile(shown).steps", places), scores, strict=True
        ):
            np.testing.assert_allclose(np.reshape(steps, (-1, 2)).T, cumulative(distances[algorithm]))
    costs, shares = cumulative(view.sign * view.scores.iloc[:, 1])
    np.testing.assert_allclose(
        np.reshape(tab.evaluate("distribution(1)"), (-1, 2)).T, [view.sign * costs, shares]
    )
    for kind in tab.locator("#curve-kind option").all_text_contents():
        tab.select_option("#curve-kind", label=kind)
    assert not tab.faults


def test_a_cactus_counts_each_run_as_its_share(tab, tmp_path):
    view = opened(tab, tmp_path, STUDIES["times with seeds"])
    runs = view.runs[view.runs["algorithm"] == view.tested[2]]
    expected = cumulative(runs["score"].where(~runs["failed"]), np.full(len(runs), 1 / 3))
    np.testing.assert_allclose(np.transpose(tab.evaluate("cactus(2)")), expected)


def test_numbers_are_written_as_python_writes_them(tab, tmp_path):
    opened(tab, tmp_path, STUDIES["bridged ties"])
    rng = np.random.default_rng(0)
    values = [
        0.125,
        1.125,
        10.25,
        100.5,
        101.5,
        2.675,
        999.6,
        -0.00099996,
        *rng.normal(size=300) * 10.0 ** rng.integers(-9, 12, 300),
    ]
    assert tab.evaluate("values => values.map(value => significant(value))", values) == list(
        map(significant, values)
    )


def test_hiding_a_curve_recomputes_the_profile_and_one_can_be_picked_out(tab, tmp_path):
    opened(tab, tmp_path, timed_study([f"s{i}" for i in range(25)], 6))
    strokes = tab.eval_on_selector_all(
        "#curve-chart [class^=curve-]", "all => all.map(g => getComputedStyle(g).stroke)"
    )
    assert len(set(strokes)) == 25
    before = tab.get_attribute(".curve-1 path", "d")
    tab.uncheck("#shown input[value='0']")
    assert tab.locator(".curve-0").count() == 0 and tab.get_attribute(".curve-1 path", "d") != before
    tab.mouse.move(0, 0)
    tab.select_option("#picked", "20")
    assert tab.eval_on_selector_all(
        "#curve-chart [class^=curve-]",
        "all => all.filter(g => g.style.opacity == 1).map(g => g.classList[0])",
    ) == ["curve-20"]


def test_instances_are_filtered_by_name_class_feature_status_and_result(tab, tmp_path):
    study = timed_study(["A", "B"], 20, cutoff=30)
    view, features = opened(tab, tmp_path, study), study.protocol.features
    timeouts = study.runs.query("algorithm == 'B' and status == 'timeout'")["instance"].tolist()

    def shown():
        assert tab.locator("#table-instances tbody td:first-child").all_text_contents() == column(tab)
        return column(tab)

    def clear():
        tab.click("#filters >> text=Clear")
        tab.wait_for_selector("#differences b:text-is('20 instances.')")

    tab.fill("[name=text]", "I1")
    tab.select_option("[name=group]", label="kind: b")
    tab.select_option("[name=feature]", label="variables")
    tab.fill("[name=most]", "1000")
    assert shown() == [
        n for n, own in features.items() if "i1" in n and own["kind"] == "b" and own["variables"] <= 1000
    ]
    clear()
    tab.select_option("[name=status]", "timeout")
    tab.select_option("[name=whose]", label="B")
    assert shown() == timeouts != []
    clear()
    tab.select_option("[name=result]", label="A loses")
    assert shown() == np.array(view.analysis.instances)[view.analysis.differences("A", "B") > 0].tolist()
    clear()
    for _ in range(2):
        tab.click("#differences th:has-text('variables')")
    assert column(tab) == list(reversed(features))


def test_a_point_names_its_instance_and_every_instance_has_its_figures(tab, tmp_path):
    opened(tab, tmp_path, campaign_study(["A", "B"], 30, 2))
    tab.locator("#scatter .instances circle").nth(17).hover(force=True)
    tab.click("#point button:text-is('i17')")
    assert tab.locator("#instance .chart > svg").count() == 2 and tab.locator("#instance circle").count() == 4
    tab.click("#trellis summary")
    tab.click("#trellis >> text=Next")
    assert tab.locator("#trellis figcaption").all_text_contents() == [f"i{i}" for i in range(24, 30)]
    assert not tab.faults


def test_a_conflicting_pair_is_not_called_better_from_either_side(tab, tmp_path):
    opened(tab, tmp_path, table_study({"A": [1] * 14 + [1000], "B": [2] * 15}, control="A"))
    for first, second in ("AB", "BA"):
        choose(tab, first, second)
        assert f"Outcome for {first}: conflicting." in tab.text_content("#pair")
        assert tab.get_attribute("#pair", "class") == "caution"


def test_names_and_messages_stay_text_wherever_the_script_puts_them(tab, tmp_path):
    study = campaign_study([SCRIPT, *HOSTILE[:2]], 3, 2, crashes=0.3)
    names = {f"i{i}": f"{SCRIPT}\u2028{i}" for i in range(3)}
    protocol = replace(
        study.protocol,
        instances=tuple(names.values()),
        best_known={names[name]: best for name, best in study.protocol.best_known.items()},
        features={name: {SCRIPT: SCRIPT} for name in names.values()},
    )
    runs = study.runs.assign(instance=study.runs["instance"].map(names), detail=SCRIPT)
    opened(tab, tmp_path, replace(study, runs=runs, protocol=protocol))
    tab.click("#trellis summary")
    tab.locator("#scatter .instances circle").first.hover(force=True)
    tab.click("#differences tbody button")
    assert column(tab) == list(names.values())
    assert tab.text_content("#table-failures tbody td:nth-child(3)") == SCRIPT
    assert tab.locator("img").count() == 0 and tab.title() != "run" and not tab.faults


def test_without_scripts_the_tables_are_there_and_no_control_is(tab, tmp_path):
    (tmp_path / "report.html").write_text(without_figures(STUDIES["quality with crashes"]), encoding="utf-8")
    with tab.context.browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto((tmp_path / "report.html").as_uri())
        assert plain.locator("select:visible, button:visible, input:visible").count() == 0
        assert all(plain.is_visible(f"#table-{name}") for name in ("summary", "instances", "failures"))
        assert not plain.is_visible("#table-pairs")
        plain.emulate_media(media="print")
        assert plain.locator("#table-pairs").bounding_box()["height"] > 50
