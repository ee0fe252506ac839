"""The pieces of a verdict's sentence.

A lead is positive when it favours the algorithm named first, so the words are the same whether the
metric is an accuracy or an error.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverbench_analysis.analysis.parts import Comparison, Pair
from solverbench_analysis.stats.power import smallest_p
from solverbench_analysis.wording import count, listing, number, p_is, record

if TYPE_CHECKING:
    from solverbench_analysis.analysis.result import Analysis


@dataclass(frozen=True)
class Phrases:
    analysis: "Analysis"

    def name(self, algorithm: str) -> str:
        return self.analysis.study.style.names.get(algorithm, algorithm)

    def names(self, algorithms: Sequence[str]) -> str:
        return listing([self.name(algorithm) for algorithm in algorithms])

    def amount(self, value: float) -> str:
        unit = self.analysis.metric.unit
        return number(value) + (unit if unit in ("", "%") else f" {unit}")

    def difference(self, value: float) -> str:
        return (
            f"{number(value)} percentage points" if self.analysis.metric.unit == "%" else self.amount(value)
        )

    @property
    def margin(self) -> str:
        return self.difference(self.analysis.protocol.relevant or 0)

    @property
    def instances(self) -> str:
        names = self.analysis.instances
        return f"the instance {names[0]}" if len(names) == 1 else count(len(names), "instance")

    @property
    def opening(self) -> str:
        return f"Measured by {self.analysis.metric.label} on {self.instances}"

    @property
    def method(self) -> str:
        choice = self.analysis.choice
        return f"{choice.correction}-adjusted {choice.test}s" if choice.correction else f"a {choice.test}"

    @property
    def omnibus(self) -> str:
        test, name = self.analysis.omnibus, self.analysis.choice.omnibus
        return f"{name.removesuffix(' test')} {p_is(test.p_value)}" if test and name else ""

    def record(self, pair: Pair) -> str:
        return record(pair.wins, pair.ties, pair.losses)

    def verb(self, test: Comparison) -> str:
        """What follows "A is", up to the rival's name."""
        side = "better" if test.pair.rank_biserial > 0 else "worse"
        alternative = self.analysis.protocol.alternative
        if test.outcome in ("better", "worse"):
            return f"{side} than"
        if test.outcome == "below_relevant":
            return (
                f"significantly {side}, but typically by less than the {self.margin} that would matter, than"
            )
        if test.outcome == "conflicting":
            return f"{side} by the test, but not in aggregate, than"
        if test.reason:
            return f"{side} by the test, but with no claim since {test.reason}, than"
        if test.outcome == "confounded":
            return f"{side} by the test, but not {test.vanishes}, than"
        if test.outcome == "equivalent":
            return f"equivalent within {self.margin} to"
        return (
            "not shown to differ from"
            if alternative == "two-sided"
            else f"not shown to be {alternative} than"
        )

    def figures(self, test: Comparison) -> str:
        return ", ".join([*self._effect(test), p_is(test.adjusted)])

    def single(self, test: Comparison) -> str:
        """The only comparison, in full."""
        pair, analysis = test.pair, self.analysis
        a, b = self.name(pair.a), self.name(pair.b)
        side, opposite = ("better", "worse") if pair.rank_biserial > 0 else ("worse", "better")
        method = f"{'exact ' * pair.exact}{analysis.choice.test.removesuffix(' test')} {p_is(test.p_value)}"
        effects = ", ".join([*self._effect(test), f"rank-biserial correlation {pair.rank_biserial:.2f}"])
        figures = f"({self.record(pair)}; {effects}; {method})"
        if test.outcome == "below_relevant":
            small = f"typically by less than the {self.margin} that would matter"
            return f"{a} is significantly {side} than {b}, but {small} {figures}"
        if test.outcome == "conflicting":
            return (
                f"the test finds {a} {side} than {b} but the aggregate finds it {opposite}, "
                f"so neither is shown to be better {figures}"
            )
        if test.outcome in ("confounded", "unsettled"):
            return (
                f"the test finds {a} {side} than {b}, but {test.reason or f'not {test.vanishes}'}, "
                f"so neither is shown to be better {figures}"
            )
        text = f"{a} is {self.verb(test)} {b} {figures}"
        decided = pair.wins + pair.losses
        protocol = analysis.protocol
        if (
            test.outcome == "inconclusive"
            and decided
            and smallest_p(decided, 1, protocol.alternative) > protocol.alpha
        ):
            text += f": they differ on only {count(decided, 'instance')}"
            text += f", which cannot reach alpha = {protocol.alpha:g}"
        return text

    def _by_failures(self, pair: Pair, ahead: bool) -> str:
        """Failures make the typical lead unbounded long before they decide most instances."""
        differences = self.analysis.differences(pair.a, pair.b)
        decided = int((differences == (-math.inf if ahead else math.inf)).sum())
        whole = count(pair.wins, "win") if ahead else count(pair.losses, "loss")
        return f"failures decide {decided:,} of {whole}"

    def _effect(self, test: Comparison) -> list[str]:
        pair, metric = test.pair, self.analysis.metric
        lead = -metric.sign * pair.difference
        if math.isinf(lead):
            parts = [self._by_failures(pair, ahead=lead > 0)]
        else:
            parts = [f"typical lead {self.difference(lead)}"]
            if pair.interval:
                low, high = sorted(-metric.sign * end for end in pair.interval)
                parts.append(
                    f"{100 * (1 - self.analysis.protocol.alpha):g}% CI {number(low)} to {number(high)}"
                )
        # The aggregate is quoted wherever the typical lead alone could mislead.
        if pair.aggregate_difference and (
            metric.is_time or not lead or test.outcome in ("conflicting", "below_relevant")
        ):
            shared = len(self.analysis.scores.matrix[[pair.a, pair.b]].dropna())
            where = f" on the {count(shared, 'instance')} where both have a score" * (
                shared < self.analysis.n_instances
            )
            parts.append(
                f"{metric.lead_label} {self.difference(-metric.sign * pair.aggregate_difference)}{where}"
            )
        failed = self.analysis.failed_runs
        if failed[pair.a] or failed[pair.b]:
            parts.append(f"{count(failed[pair.a], 'failed run')} against {failed[pair.b]:,}")
        return parts
