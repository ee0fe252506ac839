"""What each run asserts about its instance's optimum, and which assertions cannot both be true.

An assertion is an interval for the optimal cost. A solution puts a ceiling on it, and a proof a floor under it.
Infeasible is a floor at infinity, and unbounded a ceiling at minus infinity.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.formulas import NEAR_ZERO
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.stats.ties import Floats, size
from solverbench_analysis.study.answers import HAS_SOLUTION, NONE_EXISTS, UNCHECKED, Answer, meaning, spelling
from solverbench_analysis.study.carried import is_validated
from solverbench_analysis.study.statuses import STOPPED

Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

# Solvers stop at a relative gap of their own, commonly this one, and still say "optimal".
OPTIMALITY_GAP = 1e-4
_FINITE = 1e300  # a cost that is known only to be finite


@dataclass(frozen=True)
class Assertions:
    """Each array has an entry for each run."""

    floor: Floats
    ceiling: Floats
    clear_floor: (
        Mask  # false for a `bound` that is no better than the run's own result, and may be of another kind
    )
    validated: Mask  # the ceiling is a solution that a validator accepted
    optimal: Mask
    no_optimum: Mask  # it said infeasible, unbounded, or one of the two
    gave_up: Mask  # it ended well, and said that it does not know
    has_value: Mask
    word: NDArray[np.object_]  # its answer, or "" if that asserts nothing
    own_word: Mask  # the answer has no known meaning

    @classmethod
    def of(cls, runs: pd.DataFrame, protocol: Protocol, metric: Metric) -> Self:
        ended_well, stands = outcomes.has_status(runs, "ok"), outcomes.has_status(runs, "ok", *STOPPED)
        answers = runs["answer"].where(stands) if "answer" in runs else pd.Series(np.nan, runs.index)
        codes, texts = pd.factorize(answers)
        meanings = np.array([*map(meaning, texts), None], dtype=object)[codes]
        words = np.array([*map(spelling, texts), ""], dtype=object)[codes]

        def says(*wanted: Answer) -> Mask:
            return np.array([*(meaning(text) in wanted for text in texts), False])[codes]

        sign = _sign(runs, protocol, metric)
        objective = np.where(says(*UNCHECKED), np.nan, outcomes.reported(runs, "objective"))
        has_value, cost = np.isfinite(objective), sign * objective
        validated = is_validated(runs) & stands & ~says(*UNCHECKED)
        # A word beside a validated value needs no explanation, and that of a stopped run claims no more than it.
        unexplained = pd.isna(meanings) & (words != "")
        own_word = unexplained & ended_well & ~(validated & has_value)
        words[(unexplained & ~own_word) | says(Answer.UNKNOWN)] = ""

        solution = says(*HAS_SOLUTION) | (has_value & ~own_word) | (validated & (codes < 0))
        ceiling = np.where(solution, np.where(np.isfinite(cost), cost, _FINITE), np.inf)
        bound = sign * _bounds(runs)
        proven = np.where(says(Answer.OPTIMAL), np.where(np.isfinite(cost), cost, -_FINITE), -np.inf)
        floor = np.fmax(proven, np.where(says(*UNCHECKED), np.nan, bound))
        floor -= np.maximum(max(OPTIMALITY_GAP, protocol.tolerance) * size(floor), NEAR_ZERO)
        return cls(
            floor=np.where(says(*NONE_EXISTS), np.inf, floor),
            ceiling=np.where(says(Answer.UNBOUNDED), -np.inf, ceiling),
            clear_floor=says(Answer.OPTIMAL, *NONE_EXISTS) | ~(bound >= cost),
            validated=validated & solution,
            optimal=says(Answer.OPTIMAL),
            no_optimum=says(*UNCHECKED),
            gave_up=says(Answer.UNKNOWN) & ended_well & ~has_value,
            has_value=has_value,
            word=words,
            own_word=own_word,
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    def take(self, rows: Mask | Codes | list[int]) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def refuted(self, instance: Codes) -> Mask:
        """The runs whose proof rules out a solution that was validated on their instance."""
        best = np.full(instance.max(initial=-1) + 1, np.inf)
        np.minimum.at(best, instance[self.validated], self.ceiling[self.validated])
        return self.clear_floor & (self.floor > best[instance])

    def disputes(self, instance: Codes, party: Codes) -> Iterator[tuple[int, int, Codes]]:
        """Each two parties whose runs disagree, with the instances on which they do. The two may be one."""
        shape = (instance.max(initial=-1) + 1, party.max(initial=-1) + 1)

        def most(values: np.ndarray, where: Mask | bool = True) -> Floats:
            table = np.full(shape, -np.inf)
            np.maximum.at(table, (instance, party), np.where(where, values, -np.inf))
            return table

        def some(mask: Mask) -> Mask:
            return most(mask) > 0

        floor, ceiling = most(self.floor), -most(-self.ceiling)
        optimal, no_optimum = some(self.optimal), some(self.no_optimum)
        words, spoke = pd.factorize(self.word)[0], self.word != ""
        own_high, own_low = most(words, self.own_word), -most(-words, self.own_word)
        any_high, any_low = most(words, spoke), -most(-words, spoke)
        word_alone, value_alone = some(self.own_word & ~self.has_value), some(self.has_value & ~spoke)
        for a in range(shape[1]):
            clash = (floor[:, [a]] > ceiling) | (optimal[:, [a]] & no_optimum)
            clash |= (own_high[:, [a]] > any_low) | (own_low[:, [a]] < any_high)
            clash |= word_alone[:, [a]] & value_alone
            for b in np.flatnonzero(clash.any(axis=0)).tolist():
                yield a, b, np.flatnonzero(clash[:, b])


def _sign(runs: pd.DataFrame, protocol: Protocol, metric: Metric) -> float:
    """Turns an objective into a cost; NaN if its sense is unknown. That of another column says nothing of it."""
    sense = protocol.sense if metric.needs_sense or metric.is_time else None
    if "sense" in runs and runs["sense"].notna().any():
        sense = runs["sense"].dropna().iloc[0]
    return {"minimize": 1.0, "maximize": -1.0}.get(str(sense), np.nan)


def _bounds(runs: pd.DataFrame) -> Floats:
    """Solvers print an infinite bound when they have none."""
    if "bound" not in runs or not pd.api.types.is_numeric_dtype(runs["bound"]):
        return np.full(len(runs), np.nan)
    bound = outcomes.reported(runs, "bound")
    return np.where(np.isfinite(bound), bound, np.nan)
