"""What a report says of function problems: how they were scored, and what fronts were measured against."""

from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.metrics.fronts.columns import references
from solverbench_analysis.metrics.fronts.names import UNION
from solverbench_analysis.report.tables.table import Entry, Table, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.scoring.tasks import scored_by_task
from solverbench_analysis.wording import NO_VALUE, listing, significant


def reference_table(view: View) -> Table:
    several = any(len(tasks) > 1 for tasks in view.study.problems.values())
    ends = {"ideal": "Ideal", "nadir": "Nadir"}
    metric = view.analysis.metric
    if isinstance(metric, Indicator) and metric.needs == "reference_point":
        ends["reference_point"] = "Reference point"
    sources = {UNION: "union of all runs", "problem": "the problem's own", None: "none"}
    rows = [
        [
            Entry(one["instance"]),
            *[Entry(one["task"])] * several,
            Entry(sources.get(one["source"], one["source"])),
            whole(one["points"]),
            *(Entry(", ".join(map(significant, one[key])) if one[key] else NO_VALUE) for key in ends),
        ]
        for one in references(view.study.problems, view.study.protocol)
    ]
    caption = "What the fronts on each problem were measured against. It is the same for every run."
    header = ["Problem", *["Task"] * several, "Reference front", "Points", *ends.values()]
    return Table("references", "Reference fronts", caption, header, rows, labels=1 + several)


def problems_text(view: View) -> str:
    """How the scores came about, for the protocol and the methods paragraph."""
    problems, protocol, metric = view.study.problems, view.study.protocol, view.analysis.metric
    tasks = [(name, task) for name in view.analysis.instances for task in problems.get(name, ())]
    several = any(len(problems[name]) > 1 for name, _ in tasks)
    mean = (
        "score is the mean of its scores on the"
        if scored_by_task(protocol, metric)
        else "value is the mean over its"
    )
    whole_problem = several and (f"A run's {mean} tasks, so that the problem is the unit of the tests.")
    if several and view.study.record and view.study.record.limits.pooled:
        whole_problem = sentences("The tasks of a problem shared one budget.", whole_problem)
    if not tasks or not isinstance(metric, Indicator):
        return sentences(whole_problem, tasks and metric.target_sentence)
    measured = (
        "the front that each run returned"
        if len(returning(view)) == len(view.tested)
        else "each run's last population"
        if protocol.points == "population"
        else "all the points that each run evaluated"
    )
    if metric.needs == "constraints":
        return sentences(f"It is measured on {measured}.", whole_problem)
    made = list(dict.fromkeys(name for name, task in tasks if task.source == UNION))
    flat = list(dict.fromkeys(name for name, task in tasks if task.nadir_from_runs))
    return sentences(
        f"It is measured on the feasible, non-dominated part of {measured},",
        "with each objective scaled from its problem's ideal to its nadir."
        if protocol.normalise
        else "in the objectives' own units.",
        made
        and f"For {listing(made, 6, 'more')}, no reference front was given, so it is the non-dominated"
        " union of all runs, and the values depend on which algorithms took part.",
        flat
        and f"On {listing(flat, 6, 'more')}, an objective is constant on the reference front, so its range is"
        " that of all runs' fronts.",
        metric.accuracy_sentence(max(len(task.senses) for _, task in tasks)),
        whole_problem,
    )


def returning(view: View) -> list[str]:
    """The algorithms whose results the harness did not record, and which are taken at their word."""
    provenance = view.study.record
    if provenance is None or not any(instance.problem for instance in provenance.instances):
        return list(view.tested)
    algorithms = {name: provenance.algorithm_of(name) for name in view.tested}
    return [name for name, algorithm in algorithms.items() if not (algorithm and algorithm.python)]
