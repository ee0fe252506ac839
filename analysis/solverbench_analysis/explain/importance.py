"""Each parameter's importance and effect, by the model of a race's runs; or why the model cannot tell."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from solverbench_analysis.explain.influence import Influence, influence
from solverbench_analysis.explain.surrogate import RacedRuns, cross_validated, fitted, hidden_by_caps
from solverbench_analysis.explain.sweeps import Sweep, Sweeps
from solverbench_analysis.explain.tuned_space import tuned_space, winner_of
from solverbench_analysis.explain.units import NO_ESTIMATE, Estimate, Units
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.spaces.parameter import Parameter
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.race_record import CandidateRecord, RaceRecord
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, listing

FEWEST_CONFIGURATIONS, MOST_CONFIGURATIONS = 12, 2_000
# The model must predict this much of the differences between unseen configurations, and not by luck.
LEAST_EXPLAINED = 0.1
MOST_P_VALUE = 0.01


class Role(StrEnum):
    MATTERS = "matters"
    WITH_OTHERS = "matters in some settings"
    MAYBE = "may matter"  # by its intervals, but not once the number of parameters and values is allowed for
    UNCLEAR = "no effect shown"

    @property
    def is_shown(self) -> bool:
        return self in (Role.MATTERS, Role.WITH_OTHERS)


@dataclass(frozen=True)
class ParameterEffect:
    parameter: Parameter
    role: Role
    importance: Estimate  # its part of the variance that all parameters cause, in per cent
    active: float  # in this per cent of the space
    values: list[Any]
    reference: int  # which of them the effects are against: the winner's, or else the best
    average: list[Estimate]  # for each value, over the settings of the others
    at_winner: list[Estimate]  # for each value, with the others as in the winner
    worst: int  # of the other values, by both of those


@dataclass(frozen=True)
class Explanation:
    algorithm: str
    winner: Mapping[str, Any]
    units: Units
    configurations: int
    runs: int
    failed: int
    capped: int
    explained: float = np.nan  # cross-validated, in per cent
    cannot_tell: str = ""  # why there are no effects
    effects: tuple[ParameterEffect, ...] = ()  # the most important first


def explanations(study: Study) -> list[Explanation]:
    """One for each algorithm that was tuned to a winner."""
    record = study.record
    if record is None or record.race is None:
        return []
    protocol = study.protocol
    if record.race.metric:
        own: dict[str, Any] = {key: getattr(record.race, key) for key in ("metric", "direction", "anytime")}
        protocol = replace(protocol, at_time=None, at_evaluations=None, over_seeds="mean", **own)
    multitask = any(len(tasks) > 1 for tasks in study.problems.values())
    found = []
    for race in record.races.values():
        for name in race.algorithms:
            declared, winner = record.algorithms.get(name), winner_of(name, record.races)
            if declared and winner and (space := tuned_space(declared.space, declared.grid)):
                found.append(explained(name, space, race, winner, protocol, multitask))
    return found


def explained(
    algorithm: str,
    space: Space,
    race: RaceRecord,
    winner: Mapping[str, Any],
    protocol: Protocol,
    multitask: bool = False,
) -> Explanation:
    """`protocol` names the race's metric."""
    candidates = _candidates(algorithm, race)
    costs = np.array([cost for one in candidates for cost in one.costs], dtype=float)
    units, failed = Units.of(protocol, costs, multitask), int(np.isnan(costs).sum())
    capped = sum(one.capped for one in candidates)
    facts = Explanation(algorithm, winner, units, len(candidates), len(costs), failed, capped)
    needed = max(FEWEST_CONFIGURATIONS, len(space.names) + 2)
    if len(candidates) < needed:
        tried = count(len(candidates), "configuration")
        return replace(
            facts, cannot_tell=f"checking a model takes {needed} configurations, and there are {tried}"
        )
    if failed == len(costs):
        return replace(facts, cannot_tell="every run failed")
    runs = RacedRuns.of(space, race, candidates, units)
    if np.abs(runs.within_blocks(runs.values)).max() <= 1e-12 * np.abs(runs.values).max():
        return replace(facts, cannot_tell="all configurations gave the same results")
    if hidden := hidden_by_caps(space, runs):
        return replace(
            facts,
            cannot_tell=f"nearly every run with some values of {listing(hidden, 5)} was capped, which hides how slow "
            "they are (ablate never caps, nor does tuning without race.capping)",
        )
    with threadpool_limits(limits=1):  # on matrices this small, further threads only wait for each other
        skill = cross_validated(space, runs)
        facts = replace(facts, explained=100 * skill.explained)
        if skill.explained < LEAST_EXPLAINED or skill.p_value > MOST_P_VALUE:
            return replace(facts, cannot_tell="the model predicts unseen configurations too poorly")
        return replace(facts, effects=_effects(space, runs, winner, units, protocol.alpha))


def _candidates(algorithm: str, race: RaceRecord) -> list[CandidateRecord]:
    """Of very many, the finalists and a random sample, which bounds the time that a report takes."""
    own = [one for one in race.candidates if one.algorithm == algorithm and one.steps]
    random.Random(0).shuffle(own)
    return sorted(own, key=lambda one: one.name not in race.finalists)[:MOST_CONFIGURATIONS]


def _effects(
    space: Space, runs: RacedRuns, winner: Mapping[str, Any], units: Units, alpha: float
) -> tuple[ParameterEffect, ...]:
    sweeps, posterior, rng = Sweeps(space, winner), fitted(space, runs), np.random.default_rng(0)
    swept = [(one, sweep) for index, one in enumerate(space.parameters) if (sweep := sweeps.of(index))]
    influences = [influence(sweep, posterior, alpha / len(swept), rng) for _, sweep in swept]
    effects = [
        _effect(parameter, sweep, own, share, units, alpha)
        for (parameter, sweep), own, share in zip(swept, influences, _shares(influences, alpha), strict=True)
    ]
    return tuple(sorted(effects, key=lambda effect: -effect.importance.value))


def _shares(influences: list[Influence], alpha: float) -> list[Estimate]:
    """No draw of a variance is 0, though a parameter may do nothing. The intervals allow for both."""
    shares = []
    for own in influences:
        others = [one for one in influences if one is not own]
        rest = sum(one.variance for one in others)
        shown_rest = sum(one.variance for one in others if one.on_average or one.somewhere)
        as_drawn, at_most = (
            _summary(100 * own.variance / (own.variance + total).clip(1e-300), alpha)
            for total in (rest, shown_rest)
        )
        low = as_drawn.low if own.on_average or own.somewhere else 0.0
        shares.append(Estimate(as_drawn.value, low, at_most.high))
    return shares


def _summary(draws: Floats, alpha: float) -> Estimate:
    """The first is of the posterior mean."""
    if np.isnan(draws[0]):
        return NO_ESTIMATE
    value, (low, high) = float(draws[0]), np.quantile(draws[1:], [alpha / 2, 1 - alpha / 2]).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _effect(
    parameter: Parameter, sweep: Sweep, own: Influence, share: Estimate, units: Units, alpha: float
) -> ParameterEffect:
    harm = np.nansum([own.average[0], own.at_winner[0]], axis=0)
    harm[own.reference] = -np.inf
    worst = int(harm.argmax())
    average = [units.estimate(_summary(draws, alpha)) for draws in own.average.T]
    at_winner = [units.estimate(_summary(draws, alpha)) for draws in own.at_winner.T]
    if own.on_average or own.somewhere:
        role = Role.MATTERS if own.on_average else Role.WITH_OTHERS
    else:
        hinted = any(one.low > 0 or one.high < 0 for one in (average[worst], at_winner[worst]))
        role = Role.MAYBE if hinted else Role.UNCLEAR
    return ParameterEffect(
        parameter=parameter,
        role=role,
        importance=share,
        active=100 * sweep.active,
        values=sweep.values,
        reference=own.reference,
        average=average,
        at_winner=at_winner,
        worst=worst,
    )
