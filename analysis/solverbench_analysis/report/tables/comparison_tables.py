"""Tables of tests: the declared comparisons, and the further analyses that support them."""

import math
from collections.abc import Iterator

import pandas as pd

from solverbench_analysis.analysis.pairs import turned
from solverbench_analysis.report.tables.table import Entry, Table, figure, fixed, interval, probability, whole
from solverbench_analysis.report.view import OUTCOMES, View, sentences
from solverbench_analysis.wording import count, significant


def declared_table(view: View) -> Table | None:
    analysis = view.analysis
    if analysis.choice.design == "one_instance":
        return _one_instance(view)
    if not analysis.comparisons:
        return None
    adjusted = len(analysis.comparisons) > 1
    place = {name: i for i, name in enumerate(view.columns)}
    rows = [
        [
            Entry(view.name(c.pair.a)),
            Entry(view.name(c.pair.b)),
            Entry(f"{c.pair.wins}/{c.pair.ties}/{c.pair.losses}", float("nan"), order=c.pair.wins),
            figure(view.lead(c.pair)[0]),
            interval(view.lead(c.pair)[1]),
            fixed(c.pair.rank_biserial),
            fixed(c.pair.a12),
            probability(c.p_value),
            *([probability(c.adjusted)] if adjusted else []),
            Entry(OUTCOMES[c.outcome], bold=c.outcome == "better"),
        ]
        for c in sorted(analysis.comparisons, key=lambda c: (place[c.pair.a], place[c.pair.b]))
    ]
    header = ["Algorithm", "Rival", "W/T/L", "Lead", f"{view.level} interval", "r", "A12", "p"]
    leaders = {comparison.pair.a for comparison in analysis.comparisons}
    first = view.name(min(leaders)) if len(leaders) == 1 else "the first algorithm"
    # In a row that names only the rival, a bare "better" would be read as praise of it.
    header += ["Holm p"] * adjusted + [f"Outcome for {first}" if len(leaders) == 1 else "Outcome"]
    caption = sentences(
        f"The {analysis.choice.test} on {view.measure}, over {count(analysis.n_instances, 'instance')}.",
        f"W/T/L counts the instances that {first} wins, ties and loses against the rival.",
        f"Its lead is the Hodges-Lehmann estimate of how much {'lower' if view.sign > 0 else 'higher'},",
        "and so better, its score is.",
        adjusted and "The interval is not adjusted.",
        any(math.isinf(end) for c in analysis.comparisons for end in c.pair.interval or ())
        and "An infinite value means that failures, or too few instances, leave the lead unbounded.",
        "The effect sizes are r, the rank-biserial correlation, and A12, the chance that a run beats the",
        "rival's on the same instance.",
    )
    if len(leaders) > 1:
        return Table("comparisons", "Declared tests", caption, header, rows, labels=2)
    return Table("comparisons", "Declared tests", caption, header[1:], [row[1:] for row in rows])


def _one_instance(view: View) -> Table:
    analysis = view.analysis
    assert analysis.marks is not None
    outcomes = {"+": "better", "-": "worse", "=": "inconclusive", "?": OUTCOMES["too_few"]}
    rows = [
        [
            Entry(view.name(test.algorithm)),
            *map(fixed, (test.a12, test.cliffs_delta)),
            *map(probability, (test.p_value, test.adjusted)),
            Entry(outcomes[test.mark], bold=test.mark == "+"),
        ]
        for test in analysis.marks.itertuples()
    ]
    caption = sentences(
        f"The runs of {view.name(analysis.reference)} against each rival's on {analysis.instances[0]},"
        " by the",
        f"{analysis.choice.test} on {view.measure}, {analysis.marks_correction}.",
        "A12 is the chance that a run beats the rival's.",
    )
    header = [
        "Rival",
        "A12",
        "Cliff's delta",
        "p",
        "Adjusted p",
        f"Outcome for {view.name(analysis.reference)}",
    ]
    return Table("comparisons", "Declared tests", caption, header, rows)


def further_tables(view: View) -> Iterator[Table]:
    """Analyses that a reviewer may ask for. None of them decides the verdict."""
    if view.analysis.quick_look or view.analysis.n_instances < 2:
        return
    if len(view.tested) > 2:
        yield _omnibus(view)
        yield _pairs(view)
        if (ranks := view.analysis.control_ranks) is not None:
            yield _control_ranks(view, ranks)
        if (contrast := view.analysis.contrast) is not None:
            rows = [
                [Entry(view.name(a)), *(figure(contrast.loc[a, b]) for b in view.tested)] for a in view.tested
            ]
            caption = f"Contrast estimates from medians: row minus column, in {view.measure}."
            yield Table("contrast", "Contrast", caption, ["Algorithm", *map(view.name, view.tested)], rows)
    if view.analysis.scaling:
        yield _scaling(view)


def _omnibus(view: View) -> Table:
    analysis = view.analysis
    tests = {
        "Friedman": analysis.friedman,
        "Iman-Davenport": analysis.iman_davenport,
        "Aligned ranks": analysis.aligned,
        "Quade": analysis.quade,
    }
    rows = [
        [Entry(name), figure(t.statistic), probability(t.p_value)]
        for name, t in tests.items()
        if t is not None
    ]
    caption = sentences(
        f"Tests of whether any of the {len(view.tested)} algorithms differ, corrected for ties.",
        analysis.critical_difference
        and f"Nemenyi's critical difference is {significant(analysis.critical_difference)}.",
    )
    return Table("omnibus", "Omnibus tests", caption, ["Test", "Statistic", "p"], rows)


def _pairs(view: View) -> Table:
    analysis = view.analysis
    rows = []
    by_names = {(pair.a, pair.b): pair for pair in analysis.pairs}
    for i, a in enumerate(view.tested):
        for b in view.tested[i + 1 :]:
            pair = by_names.get((a, b)) or turned(by_names[b, a])
            ranks = pair.rank_test
            values = (pair.p_value, analysis.all_pairs_adjusted.loc[a, b], pair.sign_test)
            rows.append(
                [
                    Entry(view.name(a)),
                    Entry(view.name(b)),
                    *map(whole, (pair.wins, pair.ties, pair.losses)),
                    *map(probability, (*values, ranks.nemenyi, ranks.shaffer, ranks.bergmann_hommel)),
                ]
            )
    header = ["Algorithm", "Rival", "W", "T", "L", "Wilcoxon", "Holm", "Sign", "Nemenyi", "Shaffer", "B-H"]
    caption = (
        "Two-sided p-values for every pair: the signed-rank test,"
        " raw and Holm-corrected over all pairs; the raw sign"
        " test; and the test of average ranks as adjusted by Nemenyi, Shaffer,"
        " and Bergmann and Hommel (B-H), which"
        " depends on the other algorithms too. W, T and L count the instances won, tied and lost."
    )
    return Table("pairs", "All pairs", caption, header, rows, labels=2)


def _control_ranks(view: View, ranks: pd.DataFrame) -> Table:
    methods = [column for column in ranks.columns if column not in ("z", "p_value")]
    rows = [
        [Entry(view.name(str(rival))), fixed(row["z"]), *(probability(row[c]) for c in ("p_value", *methods))]
        for rival, row in ranks.iterrows()
    ]
    caption = (
        f"Average ranks against {view.name(view.analysis.reference)}: two-sided p-values, raw and adjusted."
    )
    return Table(
        "control-ranks", "Ranks against control", caption, ["Rival", "z", "p", *map(str.title, methods)], rows
    )


def _scaling(view: View) -> Table:
    rows = [
        [
            Entry(str(feature)),
            Entry(view.name(algorithm)),
            *(c for fit in (s.polynomial, s.exponential) for c in (figure(fit.b), interval(fit.b_interval))),
            Entry(s.preferred),
        ]
        for feature, fits in view.analysis.scaling.items()
        for algorithm, s in fits.items()
    ]
    header = ["Feature", "Algorithm", "Polynomial b", "Interval", "Exponential b", "Interval", "Better fit"]
    caption = sentences(
        f"How {view.growth.label} grows with a feature x: fits of a x^b and of a exp(b x).",
        view.repeats[1] > 1 and (view.growth.over_seeds or view.collapsed),
    )
    return Table("scaling", "Scaling", caption, header, rows, labels=2)
