"""From a study to its analysis: lay out the grid, score it, and make the tests that its design calls for."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.analysis import (
    comparisons,
    confounding,
    flags,
    hardware,
    looks,
    missing_runs,
    overtime,
    pairing,
    withholding,
)
from solverbench_analysis.analysis.design import choose, omnibus_test
from solverbench_analysis.analysis.pairs import compare_all
from solverbench_analysis.analysis.parts import Pair
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.contradictions import review
from solverbench_analysis.scoring.grid import lay_out
from solverbench_analysis.scoring.scoring import score
from solverbench_analysis.stats.omnibus import friedman, iman_davenport
from solverbench_analysis.study.carried import exploratory_reasons, judged_runs
from solverbench_analysis.study.pooling import pool_instances
from solverbench_analysis.study.study import Study


def compare(runs: pd.DataFrame, **protocol: Any) -> Analysis:
    """`analyze` for a notebook: a row for each run, and the fields of `Protocol` as keywords."""
    # Names are compared as text, as the table's are; a Series serves as a mapping, and a name as a list.
    for key, value in protocol.items():
        if value is None:
            continue
        if key in ("best_known", "targets", "features"):
            entries = value.to_dict("index") if isinstance(value, pd.DataFrame) else value
            protocol[key] = {str(name): entry for name, entry in entries.items()}
        elif key in ("algorithms", "instances", "quoted", "look_order"):
            protocol[key] = (value,) if isinstance(value, str) else tuple(map(str, value))
        elif key == "seeds":
            protocol[key] = tuple(value)
        elif key == "control":
            protocol[key] = str(value)
    return analyze(Study(runs, Protocol(**protocol)))


def analyze(study: Study) -> Analysis:
    """For a sequential confirmation, the result's `study` is that of the look at which it ended."""
    if not study.protocol.look_order:
        return _analyze_fixed(study)
    planned = looks.looks_of(study)
    return stopped_early(study) or _analyze_fixed(looks.at_look(study, planned, planned[-1]))


def stopped_early(study: Study) -> Analysis | None:
    """The analysis at the first early look that has all its runs and settles every declared comparison."""
    planned = looks.looks_of(study)
    for look in planned[:-1]:
        analysis = _analyze_fixed(looks.at_look(study, planned, look))
        if not analysis.left_out.cells.empty or not analysis.comparisons:
            return None
        if all(test.outcome in looks.SETTLED for test in analysis.comparisons):
            pairs = looks.declared_pairs(analysis.algorithms, study.protocol.control)
            if looks.settles(analysis._standings, pairs, look, study.protocol, analysis.metric):
                return analysis
    return None


def _analyze_fixed(given: Study) -> Analysis:
    metric = catalogue.resolve(given.protocol, given.runs.columns)
    pooled = pool_instances(given) if metric.pools_instances else None
    study = pooled or given
    protocol = study.protocol
    if pooled:
        metric = catalogue.resolve(protocol, study.runs.columns)
    grid = lay_out(judged_runs(study), protocol, metric)
    answers = review(grid.runs, protocol, metric)
    grid = replace(grid, runs=answers.runs)
    scored = score(study, metric, grid)

    tested = np.flatnonzero(grid.tested)
    names = grid.algorithms[tested].tolist()
    standings = scored.standings.select(grid.complete, tested)
    ranks = standings.ranks() if standings.cost.size else standings.cost
    testable = len(names) if protocol.control in (None, *names) else 0
    design = choose(testable, len(ranks), bool((grid.counts[grid.complete][:, tested] > 1).any()), protocol)

    pairs: tuple[Pair, ...] = ()
    if design.design != "quick_look":
        failed = scored.scores.failed.to_numpy()[grid.complete][:, tested].mean(axis=0)
        pairs = compare_all(names, standings, failed, scored.a12()[np.ix_(tested, tested)], protocol, metric)
    across = bool(pairs) and len(ranks) > 1
    omnibus = omnibus_test(ranks, protocol.seed) if design.omnibus else None

    order = np.argsort(ranks.sum(axis=0), kind="stable")
    algorithms = [names[column] for column in order]
    family = comparisons.declared(pairs, protocol.control)
    family.sort(key=lambda pair: (algorithms.index(pair.a), algorithms.index(pair.b)))
    gate = omnibus is None or omnibus.p_value <= protocol.alpha
    tests = comparisons.decide(family, names, standings, gate, protocol, metric)
    tests = confounding.recheck(tests, scored, protocol, metric)

    quoted = list(dict.fromkeys(protocol.quoted))
    scores = scored.scores_of(algorithms + quoted)
    ranked = pd.DataFrame(ranks[:, order], scores.matrix.index, pd.Index(algorithms, name="algorithm"))
    ordered = scored.standings.select(grid.complete, tested[order])
    classes = hardware.by_class(scores, ranked, ordered, tests, protocol.alpha, metric)
    unlike_machines, mixing_flags = pairing.check(given)
    doubts = (*unlike_machines, *withholding.doubts(study, metric, answers), *hardware.doubts(classes))
    tests = withholding.withhold(tests, doubts)
    past_limit = overtime.by_algorithm(scores.runs, study)
    tests = overtime.recheck(tests, past_limit, study, metric)
    return Analysis(
        study=given,
        pooled=pooled,
        metric=metric,
        algorithms=tuple(algorithms),
        quoted=tuple(quoted),
        instances=tuple(scores.matrix.index),
        scores=scores,
        ranks=ranked,
        choice=design,
        friedman=friedman(ranks) if across else None,
        iman_davenport=iman_davenport(ranks) if across else None,
        omnibus=omnibus,
        pairs=pairs,
        comparisons=tests,
        exploratory=exploratory_reasons(study),
        provisional=missing_runs.worst_case(scored, tests, protocol, metric),
        left_out=grid.left_out,
        flags=(
            *mixing_flags,
            *hardware.flags(classes, study),
            *flags.of_answers(study, metric, answers),
            *flags.inspect(study, metric, scored),
            *confounding.left_out_flag(tests, scored, study),
            *overtime.flag(tests, study),
        ),
        overtime=past_limit,
        hardware=classes,
        _doubts=doubts,
        _scored=scored,
        _standings=ordered,
    )
