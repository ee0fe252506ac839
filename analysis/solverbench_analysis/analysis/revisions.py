"""Is a new revision better or worse than its base on these instances? Decided after each pair of runs.

The unit is an instance with a seed, run by both sides. Its *change* is the log of the ratio of the two costs, so a
mean of changes is the log of their geometric mean. A positive change is for the worse.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from solverbench_analysis.stats import confidence_sequence
from solverbench_analysis.stats.ties import Floats

# What a pair counts as when it has no ratio, and the largest unseen change that "within the margin" allows for.
LARGE_CHANGE = math.log(10)


class Answer(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    WITHIN_MARGIN = "within the margin"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Decision:
    answer: Answer
    pairs: int  # the first so many led to it
    change: float  # their mean
    interval: tuple[float, float]  # for it, valid although the stop was chosen by the results
    exact: bool = False  # every instance repeated its result, so there is nothing left to estimate


def changes(base: Floats, new: Floats, tolerance: float = 1e-9) -> Floats:
    """Of costs that are to be minimised; NaN is a failed run. Two failures, or two close costs, are no change."""
    base, new = (np.where(np.isnan(costs), np.inf, costs) for costs in (base, new))
    with np.errstate(all="ignore"):
        tied = (base == new) | (np.abs(new - base) < tolerance * np.minimum(np.abs(base), np.abs(new)))
        size = np.abs(np.log(new / base))
    size = np.where(np.isfinite(size), size, LARGE_CHANGE)
    return np.where(tied, 0.0, np.where(new > base, size, -size))


def decide(changed: Floats, n_instances: int, margin: float, alpha: float = 0.05) -> Decision:
    """The answer at the first pair that gives one. `margin` is relative, such as 0.02.

    The pairs go through all instances before any comes again. Nothing is decided before the first round is over,
    since an instance that has not run could have changed by any amount.
    """
    limit, threshold = math.log1p(margin), math.log(2 / alpha)
    # A quiet machine soon shows a change that is too small to matter. That must not fail a gate.
    matters = np.abs(np.cumsum(changed)) >= limit * np.arange(1, len(changed) + 1)
    worse = matters & (confidence_sequence.evidence_above(changed, 0.0) >= threshold)
    better = matters & (confidence_sequence.evidence_above(-changed, 0.0) >= threshold)
    within = _below(changed, limit, alpha) & _below(-changed, limit, alpha)
    answers = {Answer.WITHIN_MARGIN: within, Answer.WORSE: worse, Answer.BETTER: better}
    answered = (within | worse | better) & (np.arange(len(changed)) >= n_instances - 1)
    if not answered.any():
        return _decision(Answer.UNDECIDED, changed, alpha)
    last = int(answered.argmax())
    answer = next(answer for answer, holds in answers.items() if holds[last])
    return _decision(answer, changed[: last + 1], alpha)


def decide_exactly(changed: Floats, margin: float) -> Decision:
    """For whole rounds of runs that always give the same results."""
    change = float(changed.mean())
    side = Answer.WORSE if change > 0 else Answer.BETTER
    answer = Answer.WITHIN_MARGIN if abs(change) < math.log1p(margin) else side
    return Decision(answer, len(changed), change, (change, change), exact=True)


def _below(changed: Floats, limit: float, alpha: float) -> np.ndarray:
    """Whether the mean is shown to be below the limit, for the changes seen and for rare large ones."""
    seen = confidence_sequence.evidence_above(-changed, -limit) >= math.log(2 / alpha)
    bound = max(LARGE_CHANGE, 2 * limit)
    unseen = confidence_sequence.bounded_evidence_below(changed, limit, bound) >= math.log(1 / alpha)
    return seen & unseen


def _decision(answer: Answer, changed: Floats, alpha: float) -> Decision:
    change = float(changed.mean()) if len(changed) else 0.0
    return Decision(answer, len(changed), change, confidence_sequence.interval(changed, alpha))
