"""What every figure of a report starts from, and what it hands back."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from solverbench_analysis.figures import Plot, palette
from solverbench_analysis.figures.line_styles import COLOURS, Palette
from solverbench_analysis.report.view import View
from solverbench_analysis.wording import count

MOST_ALGORITHMS = 30
MOST_PANELS = 6


@dataclass(frozen=True)
class ReportFigure:
    name: str  # of its files
    title: str
    caption: str  # stands alone
    plot: Plot
    section: str = "figures"  # or "tuning"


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
        """Instances at even steps through the list, so that results have no say in which are shown."""
        instances = self.view.analysis.instances
        if len(instances) <= most:
            return list(instances)
        return [instances[i * (len(instances) - 1) // max(most - 1, 1)] for i in range(most)]

    def runs_on(self, instances: list[str], algorithms: list[str]) -> pd.DataFrame:
        """Runs in the order of those instances, with a column `value` that is NaN for a failure."""
        runs = self.view.runs
        runs = runs[runs["instance"].isin(instances) & runs["algorithm"].isin(algorithms)]
        place = {name: i for i, name in enumerate(instances)}
        runs = runs.sort_values("instance", key=lambda names: names.map(place), kind="stable")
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
            return "An instance counts as failed when all of its runs fail; other failures add their penalty."
        return "An instance counts as failed when any of its runs fails."

    def instances_text(self, shown: int) -> str:
        total = self.view.analysis.n_instances
        if shown == total:
            return count(total, "instance")
        return f"{shown:,} of the {total:,} instances, taken at even steps through the list"
