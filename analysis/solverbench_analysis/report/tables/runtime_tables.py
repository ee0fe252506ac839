"""COCO's tables of expected running times, and the words that they share with its figures."""

import re
from collections.abc import Iterator, Sequence

from solverbench_analysis.analysis.runtimes import Runtimes, Suite, target_at
from solverbench_analysis.report.references import cite
from solverbench_analysis.report.tables.table import Entry, Table, figure
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.study.functions import Function
from solverbench_analysis.wording import count, significant

POWERS = (1, 0, -1, -2, -3, -5, -7)  # of the targets in COCO's tables
LAST_POWER = -8


def ert_tables(view: View) -> Iterator[Table]:
    """One for each dimension."""
    for suite in view.runtimes:
        for size in sorted({one.function.dimension for one in suite.runtimes}):
            own = [one for one in suite.runtimes if one.function.dimension == size]
            by_function: dict[Function, dict[str, Runtimes]] = {}
            for one in own:
                by_function.setdefault(one.function, {})[one.algorithm] = one
            rows = [row for rivals in by_function.values() for row in _rows(view, rivals)]
            caption = sentences(
                "The expected running time (ERT) in evaluations to come within each distance of the optimum,",
                f"for each function{suite_text(suite)} in {size}-D, from {runs_text(own)} {cite('hansen2021')}.",
                charge_text(),
                "In brackets is half the range from the 10th to the 90th percentile of simulated restarts, and",
                "then come the successes, unless all runs succeeded. The last column has those at 1e-8.",
                "The lowest ERT is in bold. These are descriptions, not tests.",
            )
            header = ["Function", "Algorithm", *(f"1e{power}" for power in POWERS), "Successes"]
            title = f"ERT {size}-D {_slug(suite) * (len(view.runtimes) > 1)}".strip()[:28]
            yield Table(file_name(view, suite, f"ert-{size}d"), title, caption, header, rows, labels=2)


def _rows(view: View, rivals: dict[str, Runtimes]) -> Iterator[list[Entry]]:
    targets = [target_at(power) for power in POWERS]
    lowest = [min(one.ert[target] for one in rivals.values()) for target in targets]
    for algorithm in view.tested:
        one = rivals[algorithm]
        cells = [_cell(one, target, best) for target, best in zip(targets, lowest, strict=True)]
        solved, runs = int(one.successes[target_at(LAST_POWER)]), len(one.lengths)
        last = Entry(f"{solved}/{runs}", solved, parts=(("runs", runs),))
        function = Entry(one.function.name, order=next(iter(one.function.order[1]), None))
        yield [function, Entry(view.name(algorithm)), *cells, last]


def _cell(one: Runtimes, target: int, lowest: float) -> Entry:
    successes, runs = int(one.successes[target]), len(one.lengths)
    tally = f"{successes}/{runs}" * (successes < runs)
    if not successes:
        return figure(None)._replace(aside=tally, parts=(("successes", 0),))
    low, high = float(one.low[target]), float(one.high[target])
    return figure(one.ert[target], bold=bool(one.ert[target] == lowest))._replace(
        aside=sentences(f"({significant((high - low) / 2)})", tally),
        parts=(("successes", successes), ("10%", low), ("90%", high)),
    )


def charge_text() -> str:
    return (
        "ERT is the evaluations of all runs until they reach the target or end, divided by the successes."
        " A run that crashed or was stopped short of the target is charged its whole budget."
    )


def runs_text(runtimes: Sequence[Runtimes]) -> str:
    counts = [len(one.lengths) for one in runtimes]
    fewest, most = min(counts), max(counts)
    return (count(most, "run") if fewest == most else f"{fewest} to {most} runs") + " over its instances"


def suite_text(suite: Suite) -> str:
    return f" of {suite.name}" if suite.name else ""


def file_name(view: View, suite: Suite, name: str) -> str:
    return f"{name}-{_slug(suite)}" if len(view.runtimes) > 1 else name


def _slug(suite: Suite) -> str:
    return re.sub("[^a-z0-9]+", "-", suite.name) or "other"
