"""LaTeX macros for the numbers that a paper quotes, so that its text follows the data."""

import re
import unicodedata
from collections.abc import Iterator

from solverbench_analysis.report.formats.latex import escape, numbers
from solverbench_analysis.report.tables.table import Table, fixed, interval, probability
from solverbench_analysis.report.view import View
from solverbench_analysis.wording import exact, significant

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_SUMMARY = {"Mean": "Mean", "Score": "Mean", "Std": "Std", "Median": "Median", "IQR": "IQR", "SGM": "SGM",
            "Rank": "Rank", "Solved": "Solved"}  # fmt: skip


def _spelt(text: str) -> str:
    """Letters only, as a macro's name must be: 2-opt gives TwoOpt."""
    words = re.findall(r"[A-Za-z]+|[0-9]", unicodedata.normalize("NFKD", text))
    return "".join(_DIGITS[int(w)] if w.isdigit() else w[0].upper() + w[1:] for w in words)


def _keys(algorithms: list[str]) -> dict[str, str]:
    """Given in order of name, so that a macro keeps its meaning when the results change."""
    keys: dict[str, str] = {}
    for algorithm in sorted(algorithms):
        stem = key = _spelt(algorithm) or "Algorithm"
        copy = 1
        while key in keys.values():
            copy += 1
            key = stem + _spelt(f"v{copy}")
        keys[algorithm] = key
    return keys


def _definitions(view: View, summary: Table) -> Iterator[tuple[str, str]]:
    analysis = view.analysis
    yield "Verdict", escape(analysis.verdict.text)
    if analysis.frozen:
        yield "FrozenVerdict", escape(analysis.frozen.text)
    yield "Metric", escape(analysis.metric.label)
    yield "Instances", str(analysis.n_instances)
    yield "Algorithms", str(len(view.tested))
    yield "Runs", str(view.runs["algorithm"].isin(view.tested).sum())
    yield "Alpha", numbers(exact(view.study.protocol.alpha))
    for name, test in (("Friedman", analysis.friedman), ("ImanDavenport", analysis.iman_davenport)):
        if test is not None:
            yield name, numbers(significant(test.statistic))
            yield f"{name}P", numbers(probability(test.p_value).text)
    if analysis.critical_difference is not None:
        yield "CriticalDifference", numbers(significant(analysis.critical_difference))
    keys = _keys(view.columns)
    for algorithm, row in zip(view.columns, summary.rows, strict=True):
        yield f"NameOf{keys[algorithm]}", escape(view.name(algorithm))
        for title, cell in zip(summary.header, row, strict=True):
            if title in _SUMMARY:
                yield f"{_SUMMARY[title]}Of{keys[algorithm]}", numbers(cell.text)
    seen = set()
    for comparison in view.comparisons:
        pair = comparison.pair
        both = f"Of{keys[pair.a]}Vs{keys[pair.b]}"
        if both in seen:  # names that themselves hold "Vs"
            continue
        seen.add(both)
        yield f"P{both}", numbers(probability(comparison.adjusted).text)
        lead, ends = view.lead(pair)
        yield f"Lead{both}", numbers(significant(lead))
        yield f"Interval{both}", numbers(interval(ends).text)
        yield f"RankBiserial{both}", numbers(fixed(pair.rank_biserial).text)
        yield f"Record{both}", f"{pair.wins}/{pair.ties}/{pair.losses}"


def macros(view: View, summary: Table) -> str:
    """The file to input in a preamble. Its figures read exactly as in the summary table."""
    lines = [rf"\newcommand{{\sb{name}}}{{{body}}}" for name, body in _definitions(view, summary)]
    return "\n".join(["% Input this in the preamble. The p-value of a pair is the adjusted one.", *lines, ""])
