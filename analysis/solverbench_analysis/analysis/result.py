"""The one result object. Text, tables and figures are views of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.analysis import features, sample_size, summaries, verdict
from solverbench_analysis.analysis.best_known import NewBest, new_best_known
from solverbench_analysis.analysis.comparisons import doubt
from solverbench_analysis.analysis.hardware import HardwareClasses
from solverbench_analysis.analysis.measures import Measures, describe
from solverbench_analysis.analysis.overtime import advantage
from solverbench_analysis.analysis.pairs import turned
from solverbench_analysis.analysis.parts import Comparison, Design, Flag, Pair, Provisional, Verdict
from solverbench_analysis.analysis.per_instance import correction, mark
from solverbench_analysis.analysis.phrases import Phrases
from solverbench_analysis.analysis.to_json import report_json
from solverbench_analysis.analysis.withholding import Doubt
from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scores import LeftOut, Scores
from solverbench_analysis.scoring.scoring import ScoredGrid
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats import adjust, omnibus, planning, posthoc, ties
from solverbench_analysis.stats.bayesian import BayesianSignedRank, bayesian_signed_rank
from solverbench_analysis.stats.omnibus import OmnibusTest, RankedTest
from solverbench_analysis.stats.scaling import Scaling
from solverbench_analysis.stats.survival import KaplanMeier, kaplan_meier
from solverbench_analysis.stats.unpaired import dominates
from solverbench_analysis.study.frozen import FrozenVerdict
from solverbench_analysis.study.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The fields are computed by `analyze`; everything else on first use."""

    study: Study
    metric: Metric
    algorithms: tuple[str, ...]  # those tested, best average rank first
    quoted: tuple[str, ...]  # shown, never tested
    instances: tuple[str, ...]  # those on which every tested algorithm has a run
    scores: Scores  # on those instances, for the tested algorithms and then the quoted ones
    ranks: pd.DataFrame  # instance x algorithm; 1 is best, and failures and the tolerance are applied
    choice: Design
    friedman: OmnibusTest | None
    iman_davenport: OmnibusTest | None
    omnibus: OmnibusTest | None  # the one that post-hoc claims wait for
    pairs: tuple[Pair, ...]  # every pair once, a < b by name
    comparisons: tuple[Comparison, ...]  # the declared tests
    exploratory: tuple[str, ...]  # the reasons; none for a confirmatory analysis
    provisional: Provisional | None
    left_out: LeftOut
    flags: tuple[Flag, ...]
    overtime: pd.DataFrame  # by algorithm: see `overtime.by_algorithm`
    hardware: HardwareClasses | None  # None unless the instances ran on several
    # What was scored in place of `study`, where the metric pools a function's instances.
    pooled: Study | None = field(default=None, kw_only=True)
    _doubts: tuple[Doubt, ...] = field(kw_only=True)
    _scored: ScoredGrid = field(kw_only=True)
    _standings: Standings = field(kw_only=True)  # in the order of `instances` and `algorithms`

    def __repr__(self) -> str:
        return f"<Analysis: {self.verdict.text}>"

    @cached_property
    def verdict(self) -> Verdict:
        return verdict.judge(self)

    def to_json(self) -> dict[str, Any]:
        """report.json. It holds no NaN or infinity: what is undefined or unbounded is None."""
        return report_json(self)

    @property
    def protocol(self) -> Protocol:
        return (self.pooled or self.study).protocol

    @property
    def n_instances(self) -> int:
        return len(self.instances)

    @property
    def tolerance(self) -> float:
        """For comparing averages: the protocol's, or less if the results are large whole numbers."""
        own = self._standings.tolerance
        return float(own[own > 0].min(initial=self.protocol.tolerance))

    @property
    def quick_look(self) -> bool:
        return self.choice.design == "quick_look"

    @property
    def gate_open(self) -> bool:
        """False when the omnibus test found no difference, so that no pair may be said to differ."""
        return self.omnibus is None or self.omnibus.p_value <= self.protocol.alpha

    @property
    def reference(self) -> str:
        """The control or else the leader: what per-instance marks and mean-rank tests refer to."""
        return self.protocol.control or (self.algorithms + self.quoted + ("",))[0]

    @cached_property
    def average_ranks(self) -> Mapping[str, float]:
        return self.ranks.mean().dropna().to_dict()

    @cached_property
    def failed_runs(self) -> Mapping[str, int]:
        return (self.scores.failed * self.scores.counts).sum().round().astype(int).to_dict()

    def pair(self, a: str, b: str) -> Pair:
        """Two algorithms, from the side of the first."""
        if pair := self._pairs_by_name.get(frozenset((a, b))):
            return pair if pair.a == a else turned(pair)
        raise InputError(
            f'"{a}" and "{b}" were not compared; the tested algorithms are {", ".join(self.algorithms)}'
        )

    def differences(self, a: str, b: str) -> ties.Floats:
        """On each instance, a's cost less b's, as the tests see it: infinite where failures decide."""
        self.pair(a, b)
        d, largest = self._standings.differences(self.algorithms.index(a), self.algorithms.index(b))
        return np.where(np.abs(d) > largest, np.copysign(np.inf, d), d)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each algorithm, over the instances on which it has a score."""
        return summaries.by_algorithm(self.scores, self.ranks, self.protocol, self.metric)

    @cached_property
    def per_instance(self) -> pd.DataFrame:
        """A row for each instance and algorithm, over its seeds."""
        return summaries.by_cell(self.scores, self.metric)

    @cached_property
    def statuses(self) -> pd.DataFrame:
        """Algorithm x status: counts of the test runs, including those lost or never run."""
        table = summaries.by_status(self._scored.scores.runs, self.left_out)
        return table.reindex(self.scores.matrix.columns.union(table.index, sort=False), fill_value=0)

    @cached_property
    def mean_intervals(self) -> pd.DataFrame:
        """Each algorithm's mean, with a bootstrap interval over instances."""
        return summaries.mean_intervals(self.scores.matrix, self.protocol)

    @cached_property
    def aggregate_intervals(self) -> pd.DataFrame:
        """The same for the metric's own aggregate, which need not be a mean."""
        return summaries.aggregate_intervals(self.scores.matrix, self.protocol, self.metric)

    @cached_property
    def virtual_best(self) -> pd.Series:
        """The score of the best tested algorithm on each instance."""
        best = self.scores.matrix[list(self.algorithms)].where(self.ranks.eq(self.ranks.min(axis=1), axis=0))
        return (self.metric.sign * (self.metric.sign * best).min(axis=1)).rename("virtual best")

    @cached_property
    def marks(self) -> pd.DataFrame | None:
        """`reference` against each rival on each instance: + better, - worse, = not shown, ? too few runs."""
        if self.marks_correction is None:
            return None
        rivals = [name for name in self.algorithms if name != self.reference]
        return mark(self._scored, self.reference, rivals, self.protocol, self.study.style.marks)

    @cached_property
    def marks_correction(self) -> str | None:
        """How the marks were corrected, in words for a caption. None with one run in each cell."""
        counts = self.scores.counts[list(self.algorithms)]
        if not self.pairs or (counts == 1).all(axis=None):
            return None
        return correction(len(self.algorithms) - 1, self.n_instances, self.protocol, self.study.style.marks)

    @property
    def critical_difference(self) -> float | None:
        """Nemenyi's, for average ranks."""
        if self.friedman is None:
            return None
        return posthoc.critical_difference(len(self.algorithms), self.n_instances, self.protocol.alpha)

    @cached_property
    def all_pairs_adjusted(self) -> pd.DataFrame:
        """Algorithm x algorithm: two-sided signed-rank p-values, Holm-adjusted over all pairs."""
        position = {name: column for column, name in enumerate(self.algorithms)}
        table = np.ones((len(position),) * 2)
        if self.pairs:
            a, b = np.array([(position[pair.a], position[pair.b]) for pair in self.pairs]).T
            table[a, b] = table[b, a] = adjust.holm([pair.p_value for pair in self.pairs])
        return self._square(table)

    @cached_property
    def differs(self) -> pd.DataFrame:
        """Algorithm x algorithm: whether one is shown to be better, by the tests of all pairs."""
        return self._significant & ~self.withheld

    @cached_property
    def withheld(self) -> pd.DataFrame:
        """The pairs whose test is significant, but of which neither is shown to be better."""
        table = np.zeros((len(self.algorithms),) * 2, dtype=bool)
        declared = {frozenset((test.pair.a, test.pair.b)): test.outcome for test in self.comparisons}
        for pair in self.pairs:
            if self._significant.at[pair.a, pair.b]:
                a, b = map(self.algorithms.index, pair.leader_first)
                outcome = declared.get(frozenset((pair.a, pair.b)))
                outcome = outcome or doubt(self._standings, a, b, self.protocol, self.metric)
                table[a, b] = table[b, a] = (
                    outcome in ("conflicting", "confounded", "unsettled")
                    or any(one.concerns(pair.a, pair.b) for one in self._doubts)
                    or advantage(self.overtime, *pair.leader_first, self.study, self.metric) > 0
                )
        return self._square(table)

    @cached_property
    def _significant(self) -> pd.DataFrame:
        return (self.all_pairs_adjusted <= self.protocol.alpha) & self.gate_open

    @cached_property
    def cliques(self) -> tuple[tuple[str, ...], ...]:
        """The bars of a critical-difference diagram. None of them joins a pair that `differs`."""
        return self._cliques(self.differs.to_numpy())

    @property
    def cliques_faithful(self) -> bool:
        """False when a pair that does not differ has no bar either, so that only a matrix tells the truth."""
        joined = {(a, b) for clique in self.cliques for a in clique for b in clique if a != b}
        return len(joined) == (~self.differs.to_numpy(bool)).sum() - len(self.algorithms)

    @cached_property
    def nemenyi_cliques(self) -> tuple[tuple[str, ...], ...]:
        return self._cliques((self.critical_difference or 0.0) if self.gate_open else np.inf)

    @cached_property
    def control_ranks(self) -> pd.DataFrame | None:
        """Mean-rank tests of `reference` against each rival, with seven adjustments."""
        return posthoc.against_control(self.ranks, self.reference) if self.friedman else None

    @cached_property
    def aligned(self) -> RankedTest | None:
        """In the order of `algorithms`. Like `quade` and `contrast`, None when failures have no score."""
        return None if self._costs is None else omnibus.aligned_ranks(self._costs)

    @cached_property
    def quade(self) -> RankedTest | None:
        return None if self._costs is None else omnibus.quade(self._costs)

    @cached_property
    def contrast(self) -> pd.DataFrame | None:
        """The row's score less the column's, estimated from medians."""
        return None if self._costs is None else self._square(omnibus.contrast(self.metric.sign * self._costs))

    @cached_property
    def dominance(self) -> pd.DataFrame:
        """Whether the row's scores over the instances stochastically dominate the column's."""
        cost = np.where(self._standings.failed > 0, np.inf, self._standings.cost).T
        table = [[bool(self.instances) and dominates(x, y) for y in cost] for x in cost]
        return self._square(np.array(table, dtype=bool).reshape(len(cost), len(cost)))

    def bayesian(
        self, a: str, b: str, rope: float | None = None, *, draws: int = 50_000
    ) -> BayesianSignedRank:
        """On costs, so `p_lower` is the probability that a is better. The rope defaults to `relevant`."""
        width = (self.protocol.relevant or 0.0) if rope is None else rope
        return bayesian_signed_rank(self.differences(a, b), rope=width, draws=draws, seed=self.protocol.seed)

    def survival(self, algorithm: str, instance: str | None = None) -> KaplanMeier:
        """An algorithm's times. Any failed run is cut off at the limit: it would not have finished sooner."""
        runs = self.scores.runs[self.scores.runs["algorithm"] == algorithm]
        runs = runs if instance is None else runs[runs["instance"] == instance]
        if not self.metric.is_time or runs.empty:
            raise InputError(f'a survival curve needs a time metric and runs of "{algorithm}"')
        limit = self.metric.budget
        if self.metric.budgets:  # past the least of the limits, the curve would not be of all the runs
            limit = min(self.metric.budgets[name] for name in runs["instance"].unique())
        within = ~runs["failed"] & ~(runs["score"] > (limit or np.inf))
        return kaplan_meier(runs["score"].clip(upper=limit), within, horizon=limit, alpha=self.protocol.alpha)

    def plan(
        self,
        a: str,
        b: str,
        *,
        power: float = 0.8,
        lead: float | None = None,
        seeds: Sequence[int] = (1, 3, 5, 10, 30),
    ) -> tuple[planning.SampleSize, ...]:
        """Taking these results as a pilot: the instances needed, for each number of seeds, to tell a from b.

        `lead` is the typical advantage of a to plan for, in place of the pilot's.
        """
        d, tests = self.differences(a, b), len(self.comparisons)
        return sample_size.plan(self.scores, (a, b), d, self.protocol, self.metric, tests, power, lead, seeds)

    @cached_property
    def plans(self) -> Mapping[tuple[str, str], tuple[planning.SampleSize, ...]]:
        """A `plan` for a few declared tests that are open or exploratory: for `relevant`, if there is one."""
        return {
            (pair.a, pair.b): self.plan(pair.a, pair.b, lead=lead)
            for pair, lead in sample_size.worth_planning(self.comparisons, self.protocol)
            if np.isfinite(self.differences(pair.a, pair.b)).sum() > 1
        }

    @property
    def advice(self) -> tuple[str, ...]:
        """Each of `plans` as a sentence."""
        return tuple(sample_size.advice(Phrases(self), names, sizes) for names, sizes in self.plans.items())

    @cached_property
    def scaling(self) -> Mapping[str, Mapping[str, Scaling]]:
        """Numeric feature -> algorithm -> fit."""
        sizes = features.split(self.protocol)[0] if self.instances else {}
        fits = {
            name: features.scaling(self.scores, values, self.protocol, self.metric)
            for name, values in sizes.items()
        }
        return {name: found for name, found in fits.items() if found}

    @cached_property
    def by_class(self) -> Mapping[str, pd.DataFrame]:
        """Text feature -> a row for each class and algorithm."""
        classes = features.split(self.protocol)[1] if self.instances else {}
        return {
            name: summaries.by_class(self.scores, self.ranks, values, self.metric)
            for name, values in classes.items()
        }

    @property
    def frozen(self) -> FrozenVerdict | None:
        """The confirmatory verdict of the plan that this campaign only extends."""
        return self.study.record.frozen if self.study.record else None

    @cached_property
    def new_best_known(self) -> Sequence[NewBest]:
        return new_best_known(self.study, self.metric)

    @cached_property
    def measures(self) -> Measures:
        """Those that the study's style asks for, on the same runs as the scores."""
        return describe(self.pooled or self.study, self.metric, self._scored.grid, list(self.algorithms))

    @cached_property
    def _pairs_by_name(self) -> Mapping[frozenset[str], Pair]:
        return {frozenset((pair.a, pair.b)): pair for pair in self.pairs}

    @cached_property
    def _costs(self) -> ties.Floats | None:
        return self._standings.finite() if self.friedman else None

    def _square(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, list(self.algorithms), list(self.algorithms))

    def _cliques(self, differs: np.ndarray | float) -> tuple[tuple[str, ...], ...]:
        found = posthoc.cliques(self.ranks.mean(), differs) if self.friedman else []
        return tuple(tuple(self.algorithms[column] for column in clique) for clique in found)
