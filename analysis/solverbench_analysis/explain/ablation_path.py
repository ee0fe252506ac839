"""What each step of an ablation is worth, from the runs that took no part in choosing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from scipy import special

from solverbench_analysis.explain.ablation_design import AblationBlocks
from solverbench_analysis.explain.moves import differing
from solverbench_analysis.explain.tuned_space import value_text
from solverbench_analysis.explain.units import NO_ESTIMATE, Estimate, Units
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.stats.adjust import holm
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.race_record import RaceRecord


class Finding(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    MAYBE_BETTER = "maybe better"  # by its interval, but not once the number of steps is allowed for
    MAYBE_WORSE = "maybe worse"
    UNCLEAR = "no effect shown"
    IDENTICAL = "same results"
    FAILS_LESS = "fewer runs fail"
    FAILS_MORE = "more runs fail"


@dataclass(frozen=True)
class AblationStep:
    """One change, made on top of all those before it."""

    before: Mapping[str, Any]
    params: Mapping[str, Any]  # the configuration afterwards
    options: int  # how many changes were open
    race_blocks: int  # on how many blocks they were raced; 0 if they were not
    effect: Estimate  # against the step before, in the path's units
    total: Estimate  # against the start
    share: float  # of the whole way, in per cent; NaN unless the two ends are shown to differ
    p_value: float  # after Holm's correction over the steps
    finding: Finding
    mean: float  # of the metric over the runs that did not fail
    failed: int

    @property
    def parameters(self) -> list[str]:
        return differing(self.before, self.params)

    @property
    def text(self) -> str:
        """Such as "localsearch: 0 to 3, with nnls = 11"."""
        changed = [
            f"{n}: {value_text(self.before[n])} to {value_text(self.params[n])}" for n in self.parameters
        ]
        added = [f"{n} = {value_text(value)}" for n, value in self.params.items() if n not in self.before]
        return " and ".join(changed) + (f", with {', '.join(added)}" if added else "")


@dataclass(frozen=True)
class AblationPath:
    """The way from the start to an algorithm's winner."""

    algorithm: str
    start: Mapping[str, Any]
    start_mean: float
    start_failed: int
    steps: list[AblationStep]
    units: Units
    alpha: float
    held_out: bool  # the intervals are over instances that chose no step; else over fresh seeds
    instances: int  # that measured the path
    blocks: int
    runs: int  # in all
    budget: int


def measured_path(
    record: RaceRecord, blocks: AblationBlocks, protocol: Protocol, multitask: bool = False
) -> AblationPath:
    """`record` is that of a finished `AblationRace`, and `protocol` names the metric that it compared."""
    assert record.rounds and record.finished and record.budget
    *choices, final = record.rounds
    by_name = {candidate.name: candidate for candidate in record.candidates}
    path = [by_name[name] for name in final.elites]
    instances = np.array([step.block % blocks.instances for step in record.steps[final.first_step - 1 :]])
    costs = np.array([candidate.costs[-len(instances) :] for candidate in path], dtype=float)
    units = Units.of(protocol, costs, multitask)
    values, failed = units.additive(costs), np.isnan(costs).sum(axis=1).tolist()

    def compared(after: int, before: int) -> tuple[Estimate, float]:
        return _mean_difference(values[after] - values[before], instances, blocks.held_out, protocol.alpha)

    effects = [compared(index, index - 1) for index in range(1, len(path))]
    p_values = holm([p_value for _, p_value in effects])
    whole, whole_p = compared(-1, 0)
    has_shares = whole_p < protocol.alpha and not any(failed)
    steps = []
    for index, (choice, (effect, _), p_value) in enumerate(zip(choices, effects, p_values, strict=True), 1):
        if failed[index] != failed[index - 1]:  # nobody wins by the mean of the runs that survived
            finding = Finding.FAILS_MORE if failed[index] > failed[index - 1] else Finding.FAILS_LESS
        elif np.array_equal(costs[index], costs[index - 1], equal_nan=True):
            finding = Finding.IDENTICAL
        elif p_value < protocol.alpha:
            finding = Finding.BETTER if effect.value < 0 else Finding.WORSE
        elif effect.high < 0 or effect.low > 0:
            finding = Finding.MAYBE_BETTER if effect.value < 0 else Finding.MAYBE_WORSE
        else:
            finding = Finding.UNCLEAR
        steps.append(
            AblationStep(
                before=path[index - 1].params,
                params=path[index].params,
                options=choice.new,
                race_blocks=choice.last_step - choice.first_step + 1,
                effect=units.estimate(effect),
                total=units.estimate(compared(index, 0)[0]),
                share=100 * effect.value / whole.value + 0.0 if has_shares else np.nan,
                p_value=float(p_value),
                finding=finding,
                mean=units.sign * _mean(costs[index]),
                failed=failed[index],
            )
        )
    return AblationPath(
        algorithm=path[0].algorithm,
        start=path[0].params,
        start_mean=units.sign * _mean(costs[0]),
        start_failed=failed[0],
        steps=steps,
        units=units,
        alpha=protocol.alpha,
        held_out=blocks.held_out,
        instances=len(set(instances)),
        blocks=len(instances),
        runs=record.runs_used,
        budget=record.budget,
    )


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def _mean_difference(
    differences: Floats, instances: np.ndarray, held_out: bool, alpha: float
) -> tuple[Estimate, float]:
    """The mean over instances, with Student's interval and p-value. A block where a run failed is left out."""
    known = ~np.isnan(differences)
    groups = [differences[known & (instances == instance)] for instance in np.unique(instances[known])]
    if not groups:
        return NO_ESTIMATE, 1.0
    means = np.array([group.mean() for group in groups])
    mean, sizes = float(means.mean()), np.array([len(group) for group in groups])
    if (len(groups) if held_out else sizes.min()) < 2:
        return NO_ESTIMATE._replace(value=mean), 1.0
    if held_out:
        variance, freedom = means.var(ddof=1) / len(means), len(means) - 1.0
    else:  # these very instances, with Satterthwaite's degrees of freedom
        parts = np.array([group.var(ddof=1) for group in groups]) / sizes / len(groups) ** 2
        variance = parts.sum()
        freedom = 1 / ((parts / variance) ** 2 / (sizes - 1)).sum() if variance else 1.0
    if not variance:
        return Estimate(mean, mean, mean), float(mean == 0)
    error = float(np.sqrt(variance))
    margin = float(special.stdtrit(freedom, 1 - alpha / 2)) * error
    return Estimate(mean, mean - margin, mean + margin), float(2 * special.stdtr(freedom, -abs(mean) / error))
