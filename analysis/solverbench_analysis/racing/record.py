"""The account that a race gives of itself: each elimination, and each candidate's history."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from solverbench_analysis.racing.settings import RaceSettings, Variant
from solverbench_analysis.study.race_record import (
    CandidateRecord,
    Elimination,
    RaceRecord,
    RaceStep,
    TuningRound,
    Winner,
)

_EVIDENCE = {
    "friedman": "rank sum {rank_sum_gap:g} behind {rival}, over the threshold of {threshold:.3g} "
    "(Friedman p = {p_value:.2g})",
    "dominance": "never better than {rival} ({losses} lost, {ties} tied)",
    "wilcoxon_exact": "worse than {rival} ({wins} won, {losses} lost; Wilcoxon p = {p_value:.2g})",
    "t": "mean cost {mean_gap:.3g} above {rival} (paired t-test p = {p_value:.2g})",
    "safe": "loses too often (mean e-value {e_value:.3g}, threshold {threshold:g})",
    "rejected": "it reported an infinite cost",
    "capping": "cannot catch {rival} (more than {margin:.3g} s behind its total of {pace:.3g} s)",
    "model": "the model of all runs places it {place} of {of}",
}
_EVIDENCE["wilcoxon_normal"] = _EVIDENCE["wilcoxon_exact"]

REASONS = {
    "decided": "no more candidates were left than places",
    "blocks": "the tuning instances and seeds ran out",
    "budget": "the budget of runs ran out",
    "cpu_budget": "the budget of CPU time ran out",
}


def elimination(
    candidate: "CandidateHistory", step: int, test: str, rival: str | None, evidence: Mapping[str, Any]
) -> Elimination:
    """`step` is how many blocks the whole race had seen."""
    variant, block, broken = candidate.variant.name, len(candidate.blocks), len(candidate.broken)
    why = _EVIDENCE[test].format(rival=rival, **evidence)
    if broken == block > 0:
        why = "every run crashed or gave no valid result"
    elif broken:
        why = f"{broken} of its {block} runs crashed or gave no valid result; {why}"
    return Elimination(
        variant=variant,
        block=block,
        step=step,
        test=test,
        rival=rival,
        evidence=dict(evidence),
        text=f"{variant} dropped after {block} block{'s' * (block != 1)}: {why}",
    )


@dataclass
class CandidateHistory:
    """One candidate's runs that decisions used. Lists have an entry for each; a failed run costs inf."""

    variant: Variant
    steps: list[int] = field(default_factory=list)
    blocks: list[int] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # in the standings after that step; 1 leads
    capped: set[int] = field(default_factory=set)  # the blocks on which the cost is only a lower bound
    broken: set[int] = field(default_factory=set)  # those on which it crashed, gave no result or was wrong

    @property
    def has_result(self) -> bool:
        """Under a time metric a crash has a finite cost too, which is its penalty."""
        runs = zip(self.blocks, self.costs, strict=True)
        return any(math.isfinite(cost) and block not in self.broken for block, cost in runs)

    def add(self, step: int, block: int, cost: float, cpu_time: float, capped: bool, broken: bool) -> None:
        self.steps.append(step)
        self.blocks.append(block)
        self.costs.append(cost)
        self.cpu_times.append(cpu_time)
        if capped:
            self.capped.add(block)
        if broken:
            self.broken.add(block)

    def to_record(self) -> CandidateRecord:
        return CandidateRecord(
            name=self.variant.name,
            algorithm=self.variant.algorithm,
            params=dict(self.variant.params),
            steps=list(self.steps),
            costs=[cost if math.isfinite(cost) else None for cost in self.costs],
            places=list(self.places),
            capped=len(self.capped),
            capped_runs=[run for run, block in enumerate(self.blocks) if block in self.capped] or None,
        )


def summary(
    settings: RaceSettings,
    *,
    reason: str | None,
    survivors: list[Variant],
    finalists: list[Variant],
    eliminations: list[Elimination],
    candidates: list[CandidateHistory],
    steps: list[RaceStep],
    runs_used: int,
    cpu_used: float,
    rounds: list[TuningRound] | None = None,
) -> RaceRecord:
    """The race as it stands. Later steps do not change what is returned."""
    budget, cpu_budget = settings.budget, settings.cpu_budget
    return RaceRecord(
        survivors=[variant.name for variant in survivors],
        eliminated={entry.variant: entry.block for entry in eliminations},
        runs_used=runs_used,
        winner=Winner(name=survivors[0].name, params=dict(survivors[0].params)),
        finalists=[variant.name for variant in finalists],
        finished=reason is not None,
        reason=reason,
        reason_text=REASONS[reason] if reason else None,
        test=settings.test,
        alpha=settings.alpha,
        first_test=settings.first_test,
        capping=settings.capping,
        blocks_used=len(steps),
        budget=budget,
        budget_left=None if budget is None else budget - runs_used,
        cpu_used=cpu_used,
        cpu_budget=cpu_budget,
        cpu_budget_left=None if cpu_budget is None else max(cpu_budget - cpu_used, 0.0),
        eliminations=list(eliminations),
        steps=list(steps),
        candidates=[candidate.to_record() for candidate in candidates],
        rounds=None if rounds is None else list(rounds),
    )
