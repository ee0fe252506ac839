"""The tests that a design calls for, and why. Only the design decides, never the results."""

from solverbench_analysis.analysis.parts import Design
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.stats.omnibus import OmnibusTest, iman_davenport
from solverbench_analysis.stats.permutation import permutation_friedman
from solverbench_analysis.stats.ties import Floats

# Below this many instances Friedman's statistic takes too few values for its F approximation.
PERMUTED_BELOW = 10
PERMUTATION = "permutation Friedman test"
IMAN_DAVENPORT = "Iman-Davenport test"


def omnibus_test(ranks: Floats, seed: int) -> OmnibusTest:
    """The test that post-hoc claims wait for."""
    return permutation_friedman(ranks, seed=seed) if len(ranks) < PERMUTED_BELOW else iman_davenport(ranks)


def choose(algorithms: int, instances: int, seeded: bool, protocol: Protocol) -> Design:
    """`seeded` says whether any algorithm has several runs on an instance."""
    if algorithms < 2 or instances == 0 or (instances == 1 and not seeded):
        if algorithms < 2:
            why = "There is no second algorithm to test against"
        else:
            why = (
                "There is one run of each algorithm"
                if instances
                else "No instance was run by every algorithm"
            )
        return Design("quick_look", "none", None, None, f"{why}, so nothing is tested.")
    if instances == 1:
        return Design(
            "one_instance",
            "two-sided Mann-Whitney test",
            None,
            "Holm" if algorithms > 2 else None,
            "There is one instance, so its runs are compared as independent samples. "
            "That says nothing about other instances."
            + " The leader was picked by its results, so the correction covers every pair."
            * (algorithms > 2 and protocol.control is None),
        )
    test = f"{'two' if protocol.alternative == 'two-sided' else 'one'}-sided Wilcoxon signed-rank test"
    paired = (
        "The algorithms ran on the same instances, so the test is paired, "
        "and it uses ranks because results on different instances are seldom normally distributed."
    )
    if seeded:
        paired += " Seeds are collapsed first, since runs on one instance are not independent evidence."
    if algorithms == 2:
        return Design("two", test, None, None, paired)
    omnibus = PERMUTATION if instances < PERMUTED_BELOW else IMAN_DAVENPORT
    family = "the control is tested against each rival" if protocol.control else "every pair is tested"
    reason = (
        f"{paired} With {algorithms} algorithms, the {omnibus} first asks whether any differ"
        f"{' (there are too few instances for its approximation)' if omnibus == PERMUTATION else ''}; "
        f"then {family}, with Holm's correction. Unlike a test of average ranks, "
        "a signed-rank test of two algorithms does not depend on the results of the others."
    )
    return Design("control" if protocol.control else "all_pairs", test, omnibus, "Holm", reason)
