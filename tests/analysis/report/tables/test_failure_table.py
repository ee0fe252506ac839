from dataclasses import replace

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.tables.failure_table import failure_table
from solverbench_analysis.report.view import View
from support.studies import campaign_study, table_study


def rows(study):
    table = failure_table(View(study, analyze(study)))
    return [dict(zip(table.header, (cell.text for cell in row), strict=True)) for row in table.rows]


def test_failures_are_grouped_by_message_with_the_command_for_a_log():
    study = campaign_study(["A", "B"], 4, 1)
    runs = study.runs.assign(detail="")
    messages = {
        1: "exit code 1: no node 17 in i1",
        6: "exit code 1: no node 4.5 in i2",
        7: "exit code 1: no node 230 in i3",
        2: "exit code 139: no node 17 in i2",
    }
    runs.loc[list(messages), "status"] = "crash"
    runs.loc[list(messages), "detail"] = list(messages.values())
    common, rare = rows(replace(study, runs=runs))
    assert common == {
        "Status": "crash",
        "Runs": "3",
        "Message": messages[1],
        "Algorithms": "B (2) and A (1)",
        "Example": "A on i1",
        "Log": "solverbench logs example --run 1",
    }
    assert (rare["Runs"], rare["Message"]) == ("1", messages[2])


def test_an_instance_named_like_an_exit_code_changes_no_group():
    study = table_study({"A": [None, None, None, 1], "B": [2, 3, 4, 5]})
    runs = study.runs.assign(instance=study.runs["instance"].str.removeprefix("i"))
    runs["detail"] = runs["instance"].map({"0": "exit code 1", "1": "exit code 1", "2": "exit code 2"})
    groups = rows(replace(study, runs=runs))
    assert [(row["Message"], row["Runs"]) for row in groups] == [("exit code 1", "2"), ("exit code 2", "1")]


def test_a_users_table_has_no_messages_or_logs():
    assert rows(table_study({"A": [1, None], "B": [2, 3]})) == [
        {"Status": "crash", "Runs": "1", "Algorithms": "A (1)", "Example": "A on i1"}
    ]
