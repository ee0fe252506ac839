"""What every figure of a report starts from, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solverbench_analysis.figures import Plot, palette
from solverbench_analysis.figures.anytime import with_curves
from solverbench_analysis.figures.line_styles import COLOURS, Palette
from solverbench_analysis.report.view import View
from solverbench_analysis.wording import count, listing

MOST_ALGORITHMS = 30
MOST_PANELS = 6
MOST_DATA_ROWS = 200_000


def at_even_steps(instances: Sequence[str], most: int) -> list[str]:
    """Instances spread through the list, so that who won has no say in which are shown."""
    if len(instances) <= most:
        return list(instances)
    return [instances[i * (len(instances) - 1) // max(most - 1, 1)] for i in range(most)]


@dataclass(frozen=True)
class ReportFigure:
    name: str  # of its files
    title: str
    caption: str  # stands alone
    plot: Plot
    section: str = "figures"  # or "tuning"

    @property
    def data(self) -> pd.DataFrame | None:
        """What it shows, for its CSV file; unless that is so many runs that it would be runs.csv again."""
        data = self.plot.data
        return data if data is not None and len(data) <= MOST_DATA_ROWS else None


@dataclass(frozen=True)
class FigureContext:
    view: View

    @cached_property
    def _foremost(self) -> list[str]:
        return [self.view.analysis.reference, *self.view.rivals] if self.view.tested else []

    @cached_property
    def shown(self) -> list[str]:
        """The algorithms that are drawn, in the reader's order."""
        return [a for a in self.view.tested if a in self._foremost[:MOST_ALGORITHMS]]

    @cached_property
    def highlighted(self) -> list[str]:
        return [a for a in self.shown if a in self._foremost[: len(COLOURS)]]

    @cached_property
    def looks(self) -> Palette:
        """While there are enough, colours go by the campaign's order, so that new results keep them."""
        study = self.view.study
        few = len(self.shown) == len(self.highlighted)
        fixed = (
            [
                *study.style.order,
                study.protocol.control or "",
                *study.protocol.algorithms,
                *sorted(self.shown),
            ]
            if few
            else self.shown
        )
        names = {a: self.view.name(a) for a in self.shown}
        looks = palette([a for a in fixed if a in names], names=names, highlight=self.highlighted)
        return {a: looks[a] for a in self.shown}

    @property
    def scores(self) -> pd.DataFrame:
        return self.view.scores[self.shown]

    def spread_of_instances(self, most: int) -> list[str]:
        return at_even_steps(self.view.analysis.instances, most)

    @cached_property
    def _with_results(self) -> list[str]:
        succeeded = (self.view.analysis.scores.failed[self.highlighted] < 1).any(axis=1)
        return list(succeeded.index[succeeded]) or list(succeeded.index)

    @cached_property
    def panel_instances(self) -> list[str]:
        """Those that get a panel. One on which every run failed would leave it empty."""
        return at_even_steps(self._with_results, MOST_PANELS)

    def runs_on(
        self, instances: list[str], algorithms: list[str], columns: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Runs in the order of those instances, with a column `value` that is NaN for a failure.

        `columns` spares copying the others.
        """
        own_algorithm, own_instance = self.view.run_places
        place = pd.Index(instances).get_indexer(self.view.analysis.instances)[own_instance]
        rows = np.flatnonzero((place >= 0) & pd.Index(self.view.columns).isin(algorithms)[own_algorithm])
        runs = self.view.runs if columns is None else self.view.runs[[*columns, "score", "failed"]]
        runs = runs.take(rows[np.argsort(place[rows], kind="stable")])
        return runs.assign(value=runs["score"].where(~runs["failed"]))

    # Sentences for captions; each is empty when it does not apply.

    @property
    def cut_note(self) -> str:
        total = len(self.view.tested)
        if len(self.shown) == total:
            return ""
        return f"Of {total} algorithms, {self._foremost_text(len(self.shown))} are drawn."

    @property
    def grey_note(self) -> str:
        if len(self.highlighted) == len(self.shown):
            return ""
        return f"{self.cut_note} In colour are {self._foremost_text(len(self.highlighted))}.".lstrip()

    @property
    def highlighted_only_note(self) -> str:
        total = len(self.view.tested)
        if len(self.highlighted) == total:
            return ""
        return f"Of {total} algorithms, {self._foremost_text(len(self.highlighted))} are drawn."

    def no_curve_note(self, plot: Plot, averaged: bool = False) -> str:
        """Names the algorithms that a plot of medians leaves out."""
        assert plot.data is not None
        drawn = with_curves(plot.data)
        absent = [self.view.name(name) for name in self.highlighted if name not in drawn]
        if not absent:
            return ""
        where = "on at least one instance" if averaged else "in every panel"
        return f"There is no curve for {listing(absent, 7)}: {where}, half or more of the runs have no value."

    def _foremost_text(self, number: int) -> str:
        control = self.view.study.protocol.control
        return (
            f"the control and its {number - 1} best-ranked rivals" if control else f"the {number} best-ranked"
        )

    @property
    def failure_note(self) -> str:
        if self.view.repeats[1] <= 1 or not self.view.runs["failed"].any():
            return ""
        if self.view.analysis.metric.penalised:
            return "An instance counts as failed when all of its runs fail; other failures enter at their penalty."
        return "An instance counts as failed when any of its runs fails."

    def panels_text(self, shown: int) -> str:
        total = self.view.analysis.n_instances
        if shown == total or len(self._with_results) == total:
            return self.instances_text(shown)
        return f"{self.instances_text(shown)} of those on which a run succeeded"

    def instances_text(self, shown: int) -> str:
        total = self.view.analysis.n_instances
        if shown == total:
            return count(total, "instance")
        return f"{shown:,} of the {total:,} instances, taken at even steps through the list"
