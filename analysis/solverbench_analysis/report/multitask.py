"""What a report's tables and figures of single tasks share."""

from collections.abc import Sequence
from typing import NamedTuple

from solverbench_analysis.analysis import per_task
from solverbench_analysis.analysis.per_task import Duel, TaskPair, TaskResult
from solverbench_analysis.report.view import View, sentences


class Transfer(NamedTuple):
    pairs: list[tuple[str, str]]  # an algorithm, and its single-task control
    results: list[TaskResult]
    duels: list[list[Duel]]  # for each task, of each pair


def results_of(view: View) -> list[TaskResult]:
    runs = view.runs[view.runs["algorithm"].isin(view.tested)]
    return per_task.task_results(view.study, runs, view.analysis.instances, view.analysis.metric)


def transfer_of(view: View) -> Transfer | None:
    """None unless the campaign says which algorithm does without transfer."""
    declared = view.study.style.single_task or {}
    controls = dict.fromkeys(view.tested, declared) if isinstance(declared, str) else declared
    pairs = [(name, controls[name]) for name in view.tested if controls.get(name, name) != name]
    pairs = [pair for pair in pairs if pair[1] in view.tested]
    if not pairs or not (results := results_of(view)):
        return None
    return Transfer(
        pairs, results, per_task.duels(results, pairs, view.study.protocol, view.study.style.marks)
    )


def controls_text(view: View, transfer: Transfer) -> str:
    controls = {control for _, control in transfer.pairs}
    return (
        f"the single-task control, {view.name(min(controls))}"
        if len(controls) == 1
        else "its single-task control"
    )


def test_text(view: View, tests: int) -> str:
    """`tests` is their number on one task."""
    correction = "not corrected across tasks"
    if view.study.style.marks == "table":
        correction = "Holm-corrected over all the tests shown"
    elif tests > 1:
        correction = f"Holm-corrected over the {tests} tests on each task, but not across tasks"
    return f"two-sided Mann-Whitney at alpha = {view.study.protocol.alpha:g}, {correction}"


def similarity_text(view: View, pairs: Sequence[TaskPair]) -> str:
    tasks = [task for name in {pair.instance for pair in pairs} for task in view.study.problems[name]]
    samples = sorted({task.correlation_samples for task in tasks if task.correlation_samples})
    error = samples and f"its standard error is up to {samples[0] ** -0.5:.2g}."
    return sentences(
        samples
        and f"The correlation is Spearman's, on {'at least ' * (len(samples) > 1)}{samples[0]:,} random points"
        f" of the unit cube that the tasks share; {error}",
        samples
        and any(len(task.senses) > 1 for task in tasks)
        and "Several objectives count by their mean rank.",
        any(pair.distance == pair.distance for pair in pairs)
        and "The distance between optima is the root mean square over their shared coordinates in the unit cube,"
        " from 0 to 1.",
        any(pair.from_runs for pair in pairs)
        and "Where a task does not state its optimum (*), the best point of any run stands for it.",
    )
