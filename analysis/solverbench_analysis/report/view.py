"""An analysis as the reader sees it: algorithms in the chosen order, under their display names."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.features import Growth, growth
from solverbench_analysis.analysis.parts import Comparison, Pair
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.analysis.runtimes import Suite, by_suite
from solverbench_analysis.errors import InputError
from solverbench_analysis.explain.edges import edges_by_algorithm, edges_text
from solverbench_analysis.metrics.outcomes import has_status
from solverbench_analysis.report.hardware import fairness_text
from solverbench_analysis.study.statuses import BROKEN, STOPPED
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, listing

if TYPE_CHECKING:
    from solverbench_analysis.explain.importance import Explanation

OUTCOMES = {
    "better": "better",
    "worse": "worse",
    "below_relevant": "significant, but small",
    "equivalent": "equivalent",
    "conflicting": "conflicting",
    "confounded": "confounded",
    "unsettled": "unsettled",
    "inconclusive": "inconclusive",
    "too_few": "cannot reach alpha",
}


@dataclass(frozen=True)
class View:
    study: Study
    analysis: Analysis

    def __post_init__(self) -> None:
        if self.analysis.pooled:
            object.__setattr__(self, "study", replace(self.analysis.pooled, style=self.study.style))
        counts = Counter(self.name(algorithm) for algorithm in self.columns)
        for name, uses in counts.items():
            if uses > 1:
                raise InputError(
                    f'display names: {uses} algorithms would be shown as "{name}"; give each its own'
                )

    @cached_property
    def columns(self) -> list[str]:
        """The user's order, then the rest from best to worst, then quoted figures."""
        known = [*self.analysis.algorithms, *self.analysis.quoted]
        return list(dict.fromkeys([*(a for a in self.study.style.order if a in known), *known]))

    @cached_property
    def tested(self) -> list[str]:
        return [a for a in self.columns if a not in self.analysis.quoted]

    def name(self, algorithm: str) -> str:
        name = str(self.study.style.names.get(algorithm, algorithm))
        return f"{name} (quoted)" if algorithm in self.analysis.quoted else name

    @property
    def title(self) -> str:
        return self.study.record.name if self.study.record else self.study.file or self.scope

    @property
    def scope(self) -> str:
        return f"{count(len(self.columns), 'algorithm')} on {count(self.analysis.n_instances, 'instance')}"

    @property
    def sign(self) -> int:
        """A score times this is a cost."""
        return 1 if self.analysis.metric.direction == "minimize" else -1

    @property
    def measure(self) -> str:
        """The score of an instance with its unit, inside a sentence."""
        metric = self.analysis.metric
        return metric.with_unit(metric.instance_label)

    @property
    def aggregate(self) -> str:
        """The same for its aggregate over instances."""
        metric = self.analysis.metric
        return metric.with_unit(metric.aggregate_label)

    @cached_property
    def growth(self) -> Growth:
        return growth(self.analysis.scores, self.analysis.metric)

    @cached_property
    def runtimes(self) -> list[Suite]:
        """What COCO's tables and figures show; empty unless the runs were on such functions."""
        return by_suite(self.study, self.runs[self.runs["algorithm"].isin(self.tested)])

    @property
    def better(self) -> str:
        return "lower is better" if self.sign > 0 else "higher is better"

    @cached_property
    def repeats(self) -> tuple[int, int]:
        """The fewest and most runs of a tested algorithm on an instance."""
        counts = self.analysis.scores.counts[self.tested].to_numpy()
        return (int(counts.min()), int(counts.max())) if counts.size else (0, 0)

    @property
    def repeats_text(self) -> str:
        fewest, most = self.repeats
        return count(most, "run") if fewest == most else f"{fewest} to {most} runs"

    @property
    def collapsed(self) -> str:
        """How an instance's score comes from its runs, as a sentence that may be empty."""
        if self.repeats[1] <= 1:
            return ""
        return self.analysis.metric.seeds_sentence(self.repeats_text)

    @property
    def failure_cost(self) -> str:
        """What a failed run does to a score, in sentences that may be empty."""
        if self.analysis.metric.penalised:
            return self.analysis.metric.failure_sentence
        return sentences(
            has_status(self.runs, *STOPPED).any() and self.analysis.metric.stopped_sentence,
            "A run with no valid result ranks below every result.",
            self.repeats[1] > 1
            and self.runs["failed"].any()
            and "On an instance, algorithms are ordered by their share of such runs, and then by the score of"
            " the rest.",
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The scored runs behind the summaries."""
        runs = self.analysis.scores.runs
        runs = runs[runs["instance"].isin(self.analysis.instances) & runs["algorithm"].isin(self.columns)]
        return runs.assign(algorithm=_as_objects(runs["algorithm"]), instance=_as_objects(runs["instance"]))

    @cached_property
    def run_places(self) -> tuple[np.ndarray, np.ndarray]:
        """For each of `runs`, the place of its algorithm in `columns`, and of its instance."""
        algorithms, instances = (
            pd.Index(names, dtype=object) for names in (self.columns, self.analysis.instances)
        )
        return algorithms.get_indexer(self.runs["algorithm"]), instances.get_indexer(self.runs["instance"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Instance x tested algorithm, for figures, with NaN for a failure.

        A time score holds the penalty of its failed runs. A quality score knows only the runs that did
        not fail, and would flatter their algorithm, so one failed run makes it a failure.
        """
        scores = self.analysis.scores
        failed = scores.failed[self.tested]
        return scores.matrix[self.tested].where(failed < 1 if self.analysis.metric.penalised else failed == 0)

    @cached_property
    def rivals(self) -> list[str]:
        """The rivals of the control, or else of the leader; best first."""
        return [a for a in self.analysis.algorithms if a != self.analysis.reference]

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        """The declared tests across instances. With one instance, the marks are the tests."""
        return () if self.analysis.choice.design == "one_instance" else self.analysis.comparisons

    @property
    def difference_unit(self) -> str:
        return "percentage points" if self.analysis.metric.unit == "%" else self.analysis.metric.unit

    def lead(self, pair: Pair) -> tuple[float, tuple[float, float] | None]:
        """How much better a typically is than b, with its interval. The verdict uses the same sign."""
        if pair.interval is None:
            return -self.sign * pair.difference, None
        low, high = sorted(-self.sign * end for end in pair.interval)
        return -self.sign * pair.difference, (low, high)

    @cached_property
    def headline(self) -> Comparison | None:
        """The declared test against the best-ranked rival."""
        wanted = {self.analysis.reference, *self.rivals[:1]}
        return next((c for c in self.comparisons if {c.pair.a, c.pair.b} == wanted), None)

    @cached_property
    def declared_when(self) -> str:
        """What a campaign's plan came before. Stored runs that it reused may be older."""
        record, runs = self.study.record, self.study.runs
        if record and "finished_at" in runs:
            ended = pd.to_datetime(runs["finished_at"], utc=True)
            if (ended < pd.Timestamp(record.submitted_at)).any():
                return "before any of its results were reported, though after some stored runs that it reused"
        return "before any run"

    @cached_property
    def tuning_failures(self) -> pd.DataFrame:
        """The tuning runs that broke, whether or not a decision used them, each with its `owner` algorithm."""
        runs, record = self.study.runs, self.study.record
        if record is None or not record.races or "phase" not in runs:
            return pd.DataFrame({"owner": []})
        broken = runs[(runs["phase"] == "tuning").to_numpy() & has_status(runs, *BROKEN)]
        owners = {one.name: one.algorithm for race in record.races.values() for one in race.candidates}
        return broken.assign(
            owner=[owners.get(name) or name.partition("[")[0] for name in broken["algorithm"]]
        )

    @cached_property
    def explanations(self) -> "list[Explanation]":
        """Why each tuned winner wins. This fits models, so only the tables and figures ask."""
        from solverbench_analysis.explain.importance import explanations

        return explanations(self.study)

    @cached_property
    def cautions(self) -> list[tuple[str, str]]:
        """What must be read with the verdict, each under a short heading."""
        analysis = self.analysis
        found = [("Exploratory", reason) for reason in analysis.exploratory]
        if analysis.provisional:
            found.append(("Provisional", analysis.provisional.worst_case))
        for names in (analysis.left_out.algorithms, analysis.left_out.instances):
            for reason in list(dict.fromkeys(names.values()))[:5]:
                found.append(("Left out", f"{listing([n for n in names if names[n] == reason])}: {reason}"))
        found += [("Check", flag.text) for flag in analysis.flags]
        if fairness := fairness_text(analysis):
            found.append(("Hardware", fairness))
        if len(broken := self.tuning_failures):
            tally = listing(
                [f"{n:,} of {self.name(str(a))}" for a, n in broken["owner"].value_counts().items()]
            )
            runs = count(len(broken), "tuning run")
            found.append(("Tuning", f"{runs} ended in a crash, no result or an invalid one: {tally}."))
        for algorithm, edges in edges_by_algorithm(self.study.record).items():
            found.append(("Edge", edges_text(self.name(algorithm), edges)))
        found += [("Power", text) for text in analysis.advice]
        return found

    @property
    def level(self) -> str:
        return f"{100 * (1 - self.study.protocol.alpha):g}%"


def _as_objects(names: pd.Series) -> pd.Series:
    """With one string for each name, where `astype` would make one for each row."""
    codes, distinct = pd.factorize(names)
    return pd.Series(distinct.to_numpy(object)[codes], names.index, dtype=object)


def sentences(*parts: object) -> str:
    """Join the parts that are not empty or false."""
    return " ".join(str(part) for part in parts if part)
