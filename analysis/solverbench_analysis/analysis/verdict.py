"""The verdict: what the declared tests show, in one sentence that can be pasted into a paper."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from solverbench_analysis.analysis import hardware
from solverbench_analysis.analysis.parts import Comparison, Verdict
from solverbench_analysis.analysis.phrases import Phrases
from solverbench_analysis.analysis.withholding import CONTRADICTED
from solverbench_analysis.stats.power import fewest_instances
from solverbench_analysis.wording import count, distinguishing, listing, number, p_is

if TYPE_CHECKING:
    from solverbench_analysis.analysis.result import Analysis

# Up to this many rivals each get their figures; beyond it, only the one with the largest p does.
_DETAILED = 3


def judge(analysis: "Analysis") -> Verdict:
    say, tests, control = Phrases(analysis), analysis.comparisons, analysis.protocol.control
    no_claim = None if control is None else False
    shares = analysis.scores.failed[list(analysis.algorithms)].to_numpy()
    if shares.size and (shares == 1).all():
        text = f"Every run of {say.names(analysis.algorithms)} failed on {say.instances}"
        return Verdict(f"{text}, so nothing can be compared{_missing(analysis)}.", no_claim, "all_failed")
    if not tests:
        text = _quick_look(analysis, say) + hardware.clause(analysis.hardware)
        return Verdict(text + _missing(analysis) + ".", no_claim, "quick_look")

    outcomes = {test.outcome for test in tests}
    if analysis.choice.design == "one_instance":
        text = _one_instance(analysis, say)
    elif outcomes == {"too_few"}:
        text = _too_few(analysis, say)
    elif len(tests) == 1:
        text = f"{say.opening}, {say.single(tests[0])}"
    elif not analysis.gate_open and "equivalent" not in outcomes:
        text = f"{say.opening}, no difference is shown among {say.names(analysis.algorithms)} ({say.omnibus})"
    else:
        text = f"{say.opening}, {(_partial_order if control is None else _against_rivals)(analysis, say)}"
    if outcomes != {"conflicting"}:
        text += _best_aggregate(analysis, say)
    text += _caveats(analysis) + hardware.clause(analysis.hardware)
    if (stop := analysis.protocol.stop) and stop.is_early:
        text += (
            f"; the test stopped at a planned look, after {stop.instances:,} of {stop.looks[-1]:,} instances"
        )
    elif stop and len(stop.looks) > 1:
        text += f"; after its early looks, the sequential test ended at alpha = {analysis.protocol.alpha:g}"
    if analysis.exploratory:
        text += "; this is exploratory"
    order = tuple(
        (test.pair.a, test.pair.b) if test.outcome == "better" else (test.pair.b, test.pair.a)
        for test in tests
        if test.outcome in ("better", "worse")
    )
    stands = analysis.provisional is None or analysis.provisional.holds
    supported = None if control is None else outcomes == {"better"} and stands
    text += _missing(analysis, bool(order)) + "."
    if control is None and order and len(tests) > 1:
        return Verdict(text, supported, "partial_order", order)
    return Verdict(text, supported, tests[0].outcome if len(outcomes) == 1 else "mixed", order)


def _caveats(analysis: "Analysis") -> str:
    flags = {flag.kind: flag for flag in analysis.flags}
    text = ""
    if wrong := flags.get("wrong_answer"):
        text += f"; {count(wrong.count, 'run')} failed by a wrong answer"
    # Only where a rival is named has its reason been given.
    detailed = len(analysis.comparisons) == 1 or analysis.protocol.control is not None
    said = {test.reason for test in analysis.comparisons if detailed and analysis.n_instances > 1}
    if "contradiction" in flags and CONTRADICTED not in said:
        text += f"; but {CONTRADICTED}"
    return text


def _best_aggregate(analysis: "Analysis", say: Phrases) -> str:
    """Names the algorithm with the best aggregate, if another has a better average rank."""
    metric, leader = analysis.metric, analysis.algorithms[0]
    summary = analysis.summary.loc[list(analysis.algorithms)]
    # An aggregate that leaves out failures can be compared with no other.
    whole = (summary["instances"] == analysis.n_instances) & ((summary["failed"] == 0) | metric.penalised)
    if analysis.n_instances < 2 or not whole[leader]:
        return ""
    best = str((metric.sign * summary.loc[whole, "aggregate"]).idxmin())
    ranks = analysis.average_ranks
    if ranks[best] <= ranks[leader] or not analysis.pair(best, leader).aggregate_difference:
        return ""
    text = distinguishing(summary["aggregate"], [summary["aggregate"][best]])
    unit = metric.unit if metric.unit in ("", "%") else f" {metric.unit}"

    def figures(name: str) -> str:
        solved = f" with {number(summary['solved'][name])} solved" if metric.is_time else ""
        return f"{text(summary['aggregate'][name])}{unit}{solved}"

    return (
        f"; {say.name(best)} has the best {metric.aggregate_label}{'' if whole.all() else ' of those with no failure'} "
        f"({figures(best)}, against {figures(leader)} for {say.name(leader)}, which ranks best)"
    )


def _missing(analysis: "Analysis", claims: bool = False) -> str:
    state = analysis.provisional
    if state is None:
        return ""
    effect = ", but stands in the worst case" if state.holds else ", which could overturn it"
    dropped = len(analysis.left_out.incomplete)
    left_out = f" and {count(dropped, 'instance')} left out for all" * bool(dropped)
    return f"; the result is provisional, with {count(state.cells, 'run')} missing{left_out}{effect * claims}"


def _quick_look(analysis: "Analysis", say: Phrases) -> str:
    control = analysis.protocol.control
    if not (analysis.protocol.instances or analysis.instances or analysis.left_out.incomplete):
        return "There are no test instances, so nothing is confirmed"
    if control is not None and control not in analysis.algorithms:
        return f"{say.name(control)} has no results, so its claim cannot be tested"
    if not analysis.instances or not analysis.algorithms:
        return "No instance has results for every algorithm to be tested, so nothing can be compared"
    means = analysis.summary["aggregate"].dropna()
    scores = [
        f"{say.name(name)} scores {say.amount(means[name])}" for name in analysis.algorithms if name in means
    ]
    scores += [f"{say.name(name)} has no result" for name in analysis.algorithms if name not in means]
    failed = int(analysis.summary.loc[list(analysis.algorithms), "failed"].sum())
    return (
        f"{say.opening}, {listing(scores, others='others follow')}"
        f"{' on average' if analysis.n_instances > 1 and analysis.metric.aggregate_is_mean else ''}"
        f"{', with ' + count(failed, 'failed run') if failed else ''}; this is a quick look, with no tests"
    )


def _one_instance(analysis: "Analysis", say: Phrases) -> str:
    marks = analysis.marks
    assert marks is not None
    verbs = {
        "+": "better than",
        "-": "worse than",
        "=": "not shown to differ from",
        "?": "run too seldom to be told from",
    }
    clauses = []
    for mark, verb in verbs.items():
        rivals = [
            f"{say.name(row.algorithm)} (A12 = {row.a12:.2f}, {p_is(row.adjusted)})"
            for row in marks[marks["mark"] == mark].itertuples()
        ]
        if rivals:
            clauses.append(f"{verb} {listing(rivals)}")
    return (
        f"{say.opening}, {say.name(analysis.reference)} is {listing(clauses)} by {say.method}, "
        "but one instance is too few to tell how they compare on others"
    )


def _too_few(analysis: "Analysis", say: Phrases) -> str:
    protocol, tests = analysis.protocol, analysis.comparisons
    needed = fewest_instances(protocol.alpha, len(tests), protocol.alternative)
    pair = tests[0].pair
    who = say.names((pair.a, pair.b) if len(tests) == 1 else analysis.algorithms)
    record = f" ({say.name(pair.a)} has {say.record(pair)})" if len(tests) == 1 else ""
    return (
        f"There are too few instances to tell {who} apart on {analysis.metric.label}{record}: "
        f"with {analysis.n_instances} the test cannot reach alpha = {protocol.alpha:g}, "
        f"which takes at least {needed}"
    )


def _against_rivals(analysis: "Analysis", say: Phrases) -> str:
    tests = analysis.comparisons
    groups: dict[str, list[Comparison]] = {}
    for test in sorted(tests, key=lambda test: (test.outcome != "better", not test.significant)):
        groups.setdefault(say.verb(test), []).append(test)
    clauses = [f"{verb} {_rivals(group, len(tests), say)}" for verb, group in groups.items()]
    joined = clauses[0] if len(clauses) == 1 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    return f"{say.name(tests[0].pair.a)} is {joined}, by {say.method} ({say.omnibus})"


def _rivals(group: Sequence[Comparison], total: int, say: Phrases) -> str:
    if total <= _DETAILED or len(group) == 1:
        return listing([f"{say.name(test.pair.b)} ({say.figures(test)})" for test in group])
    who = f"all {total} rivals" if len(group) == total else say.names([test.pair.b for test in group])
    if not group[0].significant:
        return who
    closest = max(group, key=lambda test: test.p_value)
    return f"{who} (the weakest evidence is against {say.name(closest.pair.b)}: {say.figures(closest)})"


def _partial_order(analysis: "Analysis", say: Phrases) -> str:
    tests, names = analysis.comparisons, analysis.algorithms
    shown = {(test.pair.a, test.pair.b) for test in tests if test.outcome == "better"}
    beaten = {a: [b for b in names if (a, b) in shown] for a in names}
    leader = names[0]
    if not shown:
        text = "no algorithm is shown to be better than another"
    elif len(names) <= _DETAILED + 1:
        claims = [f"{say.name(a)} is better than {say.names(worse)}" for a, worse in beaten.items() if worse]
        text = ", ".join(claims[:-1]) + ", and " * (len(claims) > 1) + claims[-1]
        text += "" if len(shown) == len(tests) else ", with no other pair ordered"
    else:
        level = [name for name in names[1:] if name not in beaten[leader]]
        first = "shares" if analysis.average_ranks[leader] == analysis.average_ranks[names[1]] else "has"
        if not level:
            standing = f"is better than all {len(names) - 1} others"
        elif beaten[leader]:
            standing = f"is better than {len(beaten[leader])} of the others"
            standing += f", but is not shown to beat {say.names(level)}"
        else:
            standing = "is not shown to beat any other"
        text = (
            f"{say.name(leader)} {first} the best average rank and {standing}, "
            f"with {len(shown)} of the {len(tests)} pairs ordered"
        )
    others = {
        "conflicting": "significant but contradicted by the aggregate",
        "confounded": "significant but confounded by unequal runs, instances or time",
        "unsettled": "significant but unsettled",
        "below_relevant": f"significant but below {say.margin}",
        "equivalent": f"equivalent within {say.margin}",
    }
    tally = {words: sum(test.outcome == outcome for test in tests) for outcome, words in others.items()}
    rest = listing([f"{count(n, 'pair')} {words}" for words, n in tally.items() if n])
    method = f"by {say.method} at alpha = {analysis.protocol.alpha:g} ({say.omnibus})"
    return f"{text}{' and ' + rest if rest else ''}, {method}"
