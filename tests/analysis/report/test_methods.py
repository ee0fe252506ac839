"""The protocol, the checklist and the methods paragraph say what the records show, and no more."""

from dataclasses import replace

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.checklist import checklist
from solverbench_analysis.report.methods import methods, topics
from solverbench_analysis.report.tables.race_tables import tuned
from solverbench_analysis.report.view import View
from solverbench_analysis.study.provenance import GitState
from solverbench_analysis.study.race_record import RaceRecord
from support.studies import campaign_study, table_study


def view_of(study):
    return View(study, analyze(study))


def missing(study):
    return {item.topic: item.detail for item in checklist(view_of(study)) if not item.met}


def test_the_methods_give_the_design():
    text = methods(view_of(campaign_study(["ils", "sa", "ga"], 10, 3)))
    for fact in (
        "10 instances", "3 runs", "2 s of wall time", "1 GB", "Example CPU 3000", "budget of 90 runs",
        "Not tuned: sa and ga", "two-sided Wilcoxon", "Holm", "Iman-Davenport", "declared before any run",
    ):  # fmt: skip
        assert fact in text


def test_a_race_across_algorithms_names_them_and_its_finalists():
    study = campaign_study(["A", "B"], 6, 2)
    race = study.record.races["A"].to_json()
    race["candidates"][-1]["algorithm"] = "C"
    race["finalists"] = [candidate["name"] for candidate in race["candidates"][:2]]
    view = view_of(replace(study, record=replace(study.record, races={"all": RaceRecord.from_json(race)})))
    assert "One race screened A and C together" in methods(view)
    assert tuned(view) == {
        "A": {"accept": "better", "kick": 2},
        "A[accept=walk,kick=2]": {"accept": "walk", "kick": 2},
    }


def test_a_later_change_shows_everywhere():
    study = campaign_study(["A", "B"], 6, 2, changes=("Seeds were added after the results were reported.",))
    view = view_of(study)
    assert dict(topics(view))["Later changes"] == list(study.protocol.changes)
    assert "exploratory (Seeds were added" in methods(view) and "declared before" not in methods(view)
    assert "Seeds were added" in missing(study)["Claim and analysis declared first"]


def test_the_checklist_says_what_is_missing():
    study = campaign_study(["A", "B"], 6, 2)
    assert set(missing(study)) == {"Tuning"}  # B was not
    worker = replace(study.record.workers[0], oversubscribed=True)
    record = replace(
        study.record, git=GitState(commit="ab" * 20, dirty=True), validator=None, workers=[worker]
    )
    assert set(missing(replace(study, record=record, runs=study.runs[1:]))) == {
        "Tuning", "Version control", "Solutions checked", "Undisturbed measurements",
        "Every planned run has an outcome",
    }  # fmt: skip


def test_a_users_table_claims_no_protocol():
    study = table_study({"A": [1] * 6, "B": [2] * 6})
    assert {"Claim and analysis declared first", "Hardware", "Limits", "Repeated runs"} <= set(missing(study))
    assert "declared" not in methods(view_of(study)) and "Frozen" not in dict(topics(view_of(study)))


def test_the_methods_say_how_some_failed_seeds_are_scored():
    text = methods(view_of(table_study({"A": [[1, None, None]] * 6, "B": [[2, 2, 2]] * 6})))
    assert "ordered by their share of such runs, and then by the score of the rest" in text
