"""`report.measures` side by side: overall, for each class of instances, and for each instance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solverbench_analysis.analysis import features
from solverbench_analysis.analysis.measures import Measure, by_cell
from solverbench_analysis.metrics.outcomes import has_status
from solverbench_analysis.report.tables.table import Entry, Table, figure, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.scoring.scores import Scores
from solverbench_analysis.stats.ties import slack
from solverbench_analysis.study.statuses import BROKEN, STOPPED
from solverbench_analysis.wording import count, distinguishing, exact, listing

LEFT_OUT, CUT_SHORT = "†", "‡"


def overall_measures(view: View) -> Table | None:
    if not view.study.style.measures or not view.analysis.instances:
        return None
    columns = _Columns(view, {"": view.analysis.instances})
    caption = columns.caption(f"over {count(view.analysis.n_instances, 'instance')}")
    rows = [row[1:] for row in columns.rows()]
    return Table("measures", "Measures", caption, ["Algorithm", *columns.cells], rows)


def detailed_measures(view: View) -> Iterator[Table]:
    if not view.study.style.measures or not view.analysis.instances:
        return
    for i, (feature, classes) in enumerate(features.split(view.study.protocol)[1].items(), 1):
        groups: dict[str, list[str]] = {}
        for instance in view.analysis.instances:
            groups.setdefault(classes.get(instance, "(none)"), []).append(instance)
        columns = _Columns(view, dict(sorted(groups.items())))
        header = [str(feature), "Algorithm", *columns.cells]
        caption = columns.caption(f"for each class of {feature}")
        yield Table(
            f"measures-classes-{i}", f"Measures, classes {i}", caption, header, columns.rows(), labels=2
        )
    columns = _Columns(view, None)
    header = ["Instance", "Algorithm", *columns.cells]
    caption = columns.caption("on each instance")
    yield Table("measures-instances", "Measures per instance", caption, header, columns.rows(), labels=2)


@dataclass(frozen=True)
class _Columns:
    """A row for each group and algorithm."""

    view: View
    groups: Mapping[str, Sequence[str]] | None  # None: each instance by itself

    def rows(self) -> list[list[Entry]]:
        groups = self.view.analysis.instances if self.groups is None else self.groups
        labels = [(group, self.view.name(a)) for group in groups for a in self.view.tested]
        return [
            [Entry(str(group)), Entry(name), *cells]
            for (group, name), *cells in zip(labels, *self.cells.values(), strict=True)
        ]

    @cached_property
    def cells(self) -> dict[str, list[Entry]]:
        columns = {title: [whole(n) for n in self._total(table).ravel()] for title, table in self._counts()}
        for measure in self.view.analysis.measures.shown:
            for statistic, values in self._statistics(measure):
                title = (
                    f"{measure.metric.axis_label}, {statistic}" if statistic else measure.metric.axis_label
                )
                if statistic == "SGM" and measure.metric.charges_par:
                    title = f"{measure.metric.run_label[0].upper()}{measure.metric.run_label[1:]}, SGM"
                columns[title] = self._entries(measure, values)
        return columns

    def _counts(self) -> Iterator[tuple[str, pd.DataFrame]]:
        scores = self.view.analysis.scores
        if self.groups and len(self.groups) > 1:
            yield "Instances", scores.counts > 0
        yield "Runs", scores.counts
        if self._solving is not None:
            yield "Solved", (1 - self._solving.failed) * (1 if self.groups else scores.counts)
        for title, statuses in (("Stopped", STOPPED), ("Broken", BROKEN)):
            if (ended_so := has_status(scores.runs, *statuses)).any():
                yield title, by_cell(scores, pd.Series(ended_so, scores.runs.index), "sum")

    @cached_property
    def _solving(self) -> Scores | None:
        """The scores of the first metric that says what it is to solve an instance."""
        analysis = self.view.analysis
        shown = [(one.metric, one.scores) for one in analysis.measures.shown]
        for metric, scores in [(analysis.metric, analysis.scores), *shown]:
            if metric.is_time or metric.counts_successes:
                return scores
        return None

    def _statistics(self, measure: Measure) -> Iterator[tuple[str, np.ndarray]]:
        metric, repeated = measure.metric, self.view.repeats[1] > 1
        has_best = metric.needs_sense or metric.name == self.view.analysis.metric.name
        if repeated and has_best and not (metric.pools_seeds or metric.counts_successes):
            yield "best", self._fold(measure.best, measure.aggregate)
        is_mean = (repeated and not metric.pools_seeds) if self.groups is None else metric.aggregate_is_mean
        yield "mean" if is_mean else "", self._fold(measure.scores.matrix, measure.aggregate)
        if self.groups is not None and measure.shift:
            yield "SGM", self._fold(measure.geometric, measure.geometric_mean)

    def _fold(self, table: pd.DataFrame, aggregate: Callable[[pd.DataFrame], pd.Series]) -> np.ndarray:
        """From instances by algorithms to groups by algorithms."""
        table = table[self.view.tested]
        if self.groups is None:
            return table.to_numpy(float)
        return np.array([aggregate(table.loc[list(group)]) for group in self.groups.values()], dtype=float)

    def _total(self, table: pd.DataFrame) -> np.ndarray:
        return self._fold(table, pd.DataFrame.sum).round(9)

    def _entries(self, measure: Measure, values: np.ndarray) -> list[Entry]:
        entries = []
        counts = self._total(measure.left_out), self._total(measure.cut_short)
        for row, left_out, cut_short in zip(values, *counts, strict=True):
            best = np.zeros(len(row), dtype=bool)
            if measure.has_direction and len(row) > 1 and not np.isnan(row).all():
                costs = measure.metric.sign * row
                least = np.nanmin(costs)
                best = (costs <= least + slack(least, self.view.analysis.tolerance)) & (left_out == 0)
            text = distinguishing(row.tolist(), row[best].tolist())
            for value, bold, out, short in zip(row, best.tolist(), left_out, cut_short, strict=True):
                notes = [f"{sign}{n:.0f}" for sign, n in ((LEFT_OUT, out), (CUT_SHORT, short)) if n]
                entries.append(figure(value, text, bold=bold)._replace(aside=" ".join(notes)))
        return entries

    def caption(self, scope: str) -> str:
        analysis = self.view.analysis
        measures, repeated = analysis.measures, self.view.repeats[1] > 1
        notes = "".join(cell.aside for column in self.cells.values() for cell in column)
        shifts = [
            f"{exact(one.shift)}{' s' if one.metric.unit else ''} for {one.metric.name}"
            for one in measures.shown
            if one.shift and self.groups
        ]
        return sentences(
            f"Measures {scope}. They are descriptions: only the {analysis.metric.label} is tested.",
            repeated
            and f"Best and mean are over the {self.view.repeats_text} on an instance"
            + (", and are then averaged over instances." if self.groups else "."),
            shifts and f"SGM is the geometric mean with a shift of {listing(shifts, most=len(shifts))}.",
            *map(self._rule, measures.shown),
            "Solved" in self.cells
            and (
                "Solved counts an instance by the share of its runs that succeeded."
                if self.groups
                else "Solved counts runs."
            ),
            "Stopped" in self.cells and "Stopped runs reached a limit.",
            "Broken" in self.cells and "Broken runs crashed, or gave no result or an invalid one.",
            LEFT_OUT in notes
            and f"{LEFT_OUT}n leaves out n runs that failed or gave no value, and is never bold.",
            CUT_SHORT in notes
            and f"{CUT_SHORT}n includes n stopped runs, with the value that they had then.",
            len(self.view.tested) > 1 and "The best are in bold, where a measure has a direction.",
            *(f'"{name}" is not shown: {reason}.' for name, reason in measures.missing.items()),
        )

    def _rule(self, measure: Measure) -> str:
        metric = measure.metric
        charged = metric.penalised and measure.scores.runs["failed"].any()
        rule = sentences(
            metric.settings_sentence,
            charged and metric.failure_sentence,
            charged and self.groups and measure.shift and "In the SGM it takes the limit once.",
        )
        return rule and f"For {metric.label}: {rule[0].lower()}{rule[1:]}"
