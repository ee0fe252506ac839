"""Every pair from either side, with its statistics already worded."""

from itertools import combinations
from typing import Any

import numpy as np

from solverbench_analysis.analysis.parts import Comparison
from solverbench_analysis.report import facts
from solverbench_analysis.report.view import OUTCOMES, View

UNDECLARED = (
    "This pair was not declared. What it suggests needs a campaign of its own, and changes no verdict."
)
TONES = {
    "better": "for",
    "worse": "against",
    "conflicting": "caution",
    "confounded": "caution",
    "unsettled": "caution",
}


def pairs(view: View) -> dict[str, Any] | None:
    """`entries` has "a,b" for each pair. Their texts are places in `texts`, since most of them recur."""
    analysis = view.analysis
    if not analysis.pairs or analysis.n_instances < 2:
        return None
    texts: dict[str, int] = {}

    def places(*words: str) -> list[int]:
        return [texts.setdefault(word, len(texts)) for word in words]

    declared = {frozenset((test.pair.a, test.pair.b)): test for test in view.comparisons}
    ranks = analysis.ranks[view.tested].to_numpy()
    entries = {}
    for (i, a), (j, b) in combinations(enumerate(view.tested), 2):
        comparison = declared.get(frozenset((a, b)))
        p = (
            facts.declared_p(view, comparison)
            if comparison
            else facts.exploratory_p(view, analysis.pair(a, b))
        )
        # Ranks say who won an instance, except where a third score bridges the tolerance between two.
        results = -np.sign(analysis.differences(a, b)).astype(int)
        unlike_ranks = np.flatnonzero(results != np.sign(ranks[:, j] - ranks[:, i])).tolist()
        for key, pair, side in ((f"{i},{j}", analysis.pair(a, b), 1), (f"{j},{i}", analysis.pair(b, a), -1)):
            own = [p, *facts.effects(view, pair), facts.aggregate_lead(view, pair)]
            entries[key] = {
                "standing": places(*_standing(view, comparison, pair.a)),
                "facts": [places(*fact) for fact in own],
                "results": {instance: side * int(results[instance]) for instance in unlike_ranks},
            }
    return {"texts": list(texts), "entries": entries}


def _standing(view: View, comparison: Comparison | None, first: str) -> tuple[str, str, str]:
    """A badge, its tone and a sentence."""
    if comparison is None:
        return "Exploratory", "caution", UNDECLARED
    outcome = comparison.outcome
    if comparison.pair.a != first and outcome in ("better", "worse"):
        outcome = "worse" if outcome == "better" else "better"
    sentence = f"Outcome for {view.name(first)}: {OUTCOMES[outcome]}."
    if outcome == "conflicting":
        sentence += " The test is significant, but the aggregate or the failures point the other way."
    if view.analysis.provisional or view.analysis.exploratory:
        return (
            f"Declared, but {'provisional' if view.analysis.provisional else 'exploratory'}",
            "caution",
            sentence,
        )
    return "Declared", TONES.get(outcome, "plain"), sentence
