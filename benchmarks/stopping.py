"""What stopping early costs and saves, through the code that makes the decisions.

`null` and `compare` are simulated. `aslib` replays every pair of solvers of three scenarios in FOLDER/aslib.
"""

import argparse
import itertools
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from solverbench_analysis import Protocol, analyze
from solverbench_analysis.analysis import comparisons, looks, revisions
from solverbench_analysis.analysis.revisions import Answer
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats.paired import signed_rank_of
from solverbench_analysis.tables import TableOptions, read_study

CUTOFFS = {"SAT16-MAIN": 5000, "SAT11-HAND": 5000, "MIP-2016": 7200}
KINDS = ("ties", "timeouts", "heavy tails", "drift")
MARGIN, PAIRS, INSTANCES = 0.02, 2000, 20


def standings_of(costs):
    zeros = np.zeros_like(costs)
    return Standings(costs, zeros, np.abs(costs), zeros > 0, zeros + 1e-9)


def fixed_outcome(costs, protocol, metric):
    """As `comparisons.decide` does for one pair: the leader's column, "conflicting" or None; and the p-value."""
    standings = standings_of(costs)
    test = signed_rank_of(standings.differences(0, 1)[0])
    if test.p_value > protocol.alpha:
        return None, test.p_value
    leader = int(test.rank_biserial > 0)
    return comparisons.doubt(standings, leader, 1 - leader, protocol, metric) or leader, test.p_value


def sequential_outcome(costs, protocol, metric, at_the_end=None):
    """The outcome, and the share of the grid that it took."""
    protocol = replace(protocol, look_order=tuple(map(str, range(len(costs)))))
    *early, last = looks.planned(protocol, ["a", "b"])
    for look in early:
        seen = costs[: look.instances]
        if looks.settles(standings_of(seen), [(0, 1)], look, protocol, metric):
            outcome, _ = fixed_outcome(seen, replace(protocol, alpha=look.alpha), metric)
            if outcome in (0, 1):
                return outcome, look.instances / len(costs)
    return (at_the_end or fixed_outcome(costs, replace(protocol, alpha=last.alpha), metric))[0], 1.0


def equal_sides(rng, kind, n, sizes):
    """The times of two equal sides on n units, run in random order."""
    noise = rng.standard_t(1.5, (n, 2)).clip(-30, 30) if kind == "heavy tails" else rng.normal(size=(n, 2))
    times = sizes[:, None] * np.exp(0.1 * noise)
    if kind == "drift":  # the machine slows by half, and the second run of a pair always more than the first
        times *= rng.permuted(np.linspace(1, 1.5, 2 * n).reshape(n, 2) * [1, 1.03], axis=1)
    if kind == "timeouts":
        cutoff = np.quantile(sizes, 0.7)
        times = np.where(times > cutoff, 10 * cutoff, times)
    return np.ceil(times) if kind == "ties" else times


def null(trials):
    protocol = Protocol(metric="time", cutoff=1e9)
    metric, rng = catalogue.resolve(protocol), np.random.default_rng(1)
    print(f"False claims between equal sides, {trials} trials of each kind")
    for kind in KINDS:
        confirmed = compared = 0
        for _ in range(trials):
            costs = equal_sides(rng, kind, 60, rng.lognormal(1, 1, 60))
            confirmed += sequential_outcome(costs, protocol, metric)[0] in (0, 1)
            costs = equal_sides(rng, kind, PAIRS, np.resize(rng.lognormal(1, 1, INSTANCES), PAIRS))
            answer = revisions.decide(revisions.changes(*costs.T), INSTANCES, MARGIN).answer
            compared += answer in (Answer.BETTER, Answer.WORSE)
        print(f"  {kind:12} sequential {confirmed / trials:.2%}, compare {compared / trials:.2%}")


def compare(trials):
    rng, limit = np.random.default_rng(2), math.log1p(MARGIN)

    def noise(kind="plain"):
        sizes = np.resize(rng.lognormal(1, 1, INSTANCES), PAIRS)
        return revisions.changes(*equal_sides(rng, kind, PAIRS, sizes).T)

    def rare(factor):
        return (rng.random(PAIRS) < limit / math.log(factor)) * math.log(factor) + 0.1 * noise()

    at_the_margin = {kind: lambda kind=kind: noise(kind) + limit for kind in KINDS} | {
        "one instance": lambda: 0.1 * noise() + np.resize(np.eye(INSTANCES)[-1] * INSTANCES * limit, PAIRS),
        "rare doubling": lambda: rare(2),
        "rare tenfold": lambda: rare(10),
    }
    print(f'A change as large as the margin is called "within the margin", {trials} trials of each kind')
    for kind, draw in at_the_margin.items():
        answers = Counter(revisions.decide(draw(), INSTANCES, MARGIN).answer for _ in range(trials))
        print(f"  {kind:14} {answers[Answer.WITHIN_MARGIN] / trials:.2%}")
    fixed = ((special.ndtri(0.975) + special.ndtri(0.9)) * 0.1 * math.sqrt(2) / limit) ** 2
    print(f"With 10% noise on each run, a fixed design with 90% power for 2% takes {fixed:.0f} pairs")
    for slowdown in (0.05, 0.0):
        found = [revisions.decide(noise() + math.log1p(slowdown), INSTANCES, MARGIN) for _ in range(trials)]
        pairs = np.array([decision.pairs for decision in found])
        answer, times = Counter(decision.answer for decision in found).most_common(1)[0]
        print(
            f"  {slowdown:.0%} slower: {answer} in {times / trials:.1%}, after a mean of {pairs.mean():.0f} pairs "
            f"({pairs.mean() / fixed:.2f} of the fixed design); 90% end within {np.quantile(pairs, 0.9):.0f}"
        )


def aslib(folder, orders):
    rng = np.random.default_rng(3)
    for name, cutoff in CUTOFFS.items():
        whole = analyze(
            read_study(folder / "aslib" / name / "algorithm_runs.arff", TableOptions(cutoff=cutoff))
        )
        protocol, metric, table = whole.protocol, whole.metric, whole.scores.matrix.to_numpy()
        found, turned, shares = [], [], []
        for pair in itertools.combinations(range(table.shape[1]), 2):
            costs = table[:, pair]
            full, p = fixed_outcome(costs, protocol, metric)
            at_the_end = fixed_outcome(costs, replace(protocol, alpha=0.8 * protocol.alpha), metric)
            for _ in range(0 if full is None else orders * (5 if full == "conflicting" else 1)):
                outcome, share = sequential_outcome(rng.permutation(costs), protocol, metric, at_the_end)
                if full == "conflicting":
                    turned.append(outcome in (0, 1))
                else:
                    found.append(outcome == full)
                    shares += [share] * (p < 1e-4)
        print(
            f"{name}: finds {np.mean(found):.1%} of what the full grid supports; supports {sum(turned)} of "
            f"{len(turned)} conflicting; clear pairs end after a median {np.median(shares):.1%} of the grid "
            f"({np.mean(np.array(shares) < 0.41):.0%} by the look at 40%)"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument(
        "--parts", nargs="+", choices=("null", "compare", "aslib"), default=["null", "compare", "aslib"]
    )
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument(
        "--orders", type=int, default=20, help="for each pair; five times as many if it conflicts"
    )
    options = parser.parse_args()
    if "null" in options.parts:
        null(options.trials)
    if "compare" in options.parts:
        compare(options.trials)
    if "aslib" in options.parts and options.folder:
        aslib(options.folder, options.orders)
