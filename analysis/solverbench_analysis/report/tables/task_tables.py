"""Tables of the single tasks of multitask problems: results, ranks, the effect of transfer, and similarity."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from solverbench_analysis.analysis import per_task
from solverbench_analysis.analysis.per_task import Duel, TaskResult
from solverbench_analysis.metrics.builtin.fronts import Indicator
from solverbench_analysis.report import multitask
from solverbench_analysis.report.tables.table import Entry, Table, fixed, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.wording import NO_VALUE, distinguishing, significant

DESCRIPTIONS = "These are descriptions: the verdict takes each problem as a whole."


def task_tables(view: View) -> Iterator[Table]:
    if not (results := multitask.results_of(view)):
        return
    ranks = [per_task.task_ranks(result, view.tested, view.study.protocol) for result in results]
    yield _results_table(view, results, ranks)
    if len(view.tested) > 1:
        yield _ranks_table(view, results, ranks)
    if transfer := multitask.transfer_of(view):
        yield _transfer_table(view, transfer)
    yield _similarity_table(view)


def _results_table(view: View, results: Sequence[TaskResult], ranks: Sequence[np.ndarray]) -> Table:
    protocol, reference = view.study.protocol, view.analysis.reference
    indicator = isinstance(view.analysis.metric, Indicator)
    errors = not indicator and all(result.task.optimum is not None for result in results)
    rivals = [name for name in view.tested if name != reference]
    pairs = [(reference, name) for name in rivals]
    duels = per_task.duels(results, pairs, protocol, view.study.style.marks) if rivals else []
    marked = any(duel.mark != "?" for row in duels for duel in row)
    rows = []
    for number, (result, own) in enumerate(zip(results, ranks, strict=True)):
        marks = {name: duel.mark for name, duel in zip(rivals, duels[number], strict=True)} if marked else {}
        cells = list(_cells(view, result, own, errors))
        cells = [
            cell._replace(mark=marks.get(name, "")) for name, cell in zip(view.tested, cells, strict=True)
        ]
        rows.append([Entry(result.instance), Entry(result.task.name), *cells])
    what = (
        view.measure if indicator else "final error from the optimum" if errors else "final objective value"
    )
    signs = {1} if errors else {result.sign for result in results}
    better = (
        "each has its own sense" if len(signs) > 1 else f"{'lower' if 1 in signs else 'higher'} is better"
    )
    test = multitask.test_text(view, len(rivals))
    caption = sentences(
        f"The {what} on each task; {better}.",
        view.repeats[1] > 1
        and f"Cells give the {protocol.over_seeds} (standard deviation) of {view.repeats_text}.",
        rivals and "The best in each row is in bold.",
        marked
        and f"Marks: + means that {view.name(reference)} is better than the column's algorithm, - that it is worse"
        f" and = that no difference was shown ({test}).",
        rivals
        and not marked
        and f"There are no +/=/- marks, because so few runs cannot reach alpha ({test}).",
        DESCRIPTIONS,
    )
    footer = []
    if marked:
        kinds, totals = _totals(duels)
        by_rival = dict(zip(rivals, totals, strict=True))
        footer = [[kinds, Entry(""), *(by_rival.get(name, Entry("")) for name in view.tested)]]
    header = ["Problem", "Task", *map(view.name, view.tested)]
    return Table("tasks", "Per task", caption, header, rows, labels=2, footer=footer)


def _cells(view: View, result: TaskResult, ranks: np.ndarray, errors: bool) -> Iterator[Entry]:
    values = np.array([per_task.summary(result, name, view.study.protocol) for name in view.tested])
    if errors:
        values = result.sign * (values - (result.task.optimum or 0.0))
    bold = (ranks == ranks.min()) & np.isfinite(values) & (len(values) > 1)
    text = distinguishing(values[np.isfinite(values)].tolist(), values[bold].tolist())
    for name, value, best in zip(view.tested, values.tolist(), bold.tolist(), strict=True):
        runs = result.values[name]
        found = runs[np.isfinite(runs)]
        if not len(found):
            yield Entry(
                "failed" if len(runs) else NO_VALUE, np.nan, order=(1 if errors else result.sign) * np.inf
            )
            continue
        parts = (("std", float(found.std(ddof=1))),) if len(found) > 1 else ()
        aside = sentences(
            parts and f"({significant(parts[0][1], 2)})",
            len(found) < len(runs) and f"{len(runs) - len(found)}/{len(runs)} failed",
        )
        yield Entry(text(value), value, best, aside, parts=parts)


def _totals(duels: Sequence[Sequence[Duel]]) -> tuple[Entry, list[Entry]]:
    """The kinds of mark, and how many of each every column has."""
    tallies = [Counter(duel.mark for duel in column) for column in zip(*duels, strict=True)]
    kinds = "+=-" + "?" * any(tally["?"] for tally in tallies)
    return Entry("/".join(kinds)), [Entry("/".join(str(tally[kind]) for kind in kinds)) for tally in tallies]


def _ranks_table(view: View, results: Sequence[TaskResult], ranks: Sequence[np.ndarray]) -> Table:
    rows = [
        [
            Entry(result.instance),
            Entry(result.task.name),
            *(whole(rank, bold=bool(rank == own.min())) for rank in own),
        ]
        for result, own in zip(results, ranks, strict=True)
    ]
    means = per_task.over_problems(results, ranks)
    footer = [Entry("Average"), Entry(""), *(fixed(mean, bold=bool(mean == means.min())) for mean in means)]
    caption = sentences(
        "Each algorithm's rank on each task; 1 is best, and fewer failed runs beat a better average.",
        "The average is over each problem's tasks and then over the problems, so that no task's scale decides it.",
        DESCRIPTIONS,
    )
    header = ["Problem", "Task", *map(view.name, view.tested)]
    return Table("task-ranks", "Ranks per task", caption, header, rows, labels=2, footer=[footer])


def _transfer_table(view: View, transfer: multitask.Transfer) -> Table:
    marked = any(duel.mark != "?" for row in transfer.duels for duel in row)
    rows = [
        [
            Entry(result.instance),
            Entry(result.task.name),
            *(fixed(duel.delta)._replace(mark=duel.mark * marked) for duel in duels),
        ]
        for result, duels in zip(transfer.results, transfer.duels, strict=True)
    ]
    deltas = [np.array([duel.delta for duel in duels]) for duels in transfer.duels]
    footer = [[Entry("Average"), Entry(""), *map(fixed, per_task.over_problems(transfer.results, deltas))]]
    if marked:
        kinds, totals = _totals(transfer.duels)
        footer.append([kinds, Entry(""), *totals])
    caption = sentences(
        f"The gain of each algorithm over {multitask.controls_text(view, transfer)}, on each task.",
        "It is Cliff's delta: 1 if every run beats every run of the control, and -1 if every run loses.",
        marked
        and "Marks: + is a gain, - a loss, and = means that no difference was shown"
        f" ({multitask.test_text(view, len(transfer.pairs))}).",
        "A difference is due to transfer only so far as the two are otherwise alike.",
    )
    one_control = len({control for _, control in transfer.pairs}) == 1
    names = [
        view.name(a) + f" over {view.name(control)}" * (not one_control) for a, control in transfer.pairs
    ]
    return Table("transfer", "Transfer", caption, ["Problem", "Task", *names], rows, labels=2, footer=footer)


def _similarity_table(view: View) -> Table:
    pairs = list(per_task.task_pairs(view.study, view.analysis.instances))
    rows = [
        [
            Entry(pair.instance),
            Entry(f"{pair.first}, {pair.second}"),
            fixed(pair.correlation),
            fixed(pair.distance)._replace(aside="*" * pair.from_runs),
        ]
        for pair in pairs
    ]
    caption = sentences("How alike the tasks of each problem are.", multitask.similarity_text(view, pairs))
    header = ["Problem", "Tasks", "Rank correlation", "Distance between optima"]
    return Table("task-similarity", "Task similarity", caption, header, rows, labels=2)
