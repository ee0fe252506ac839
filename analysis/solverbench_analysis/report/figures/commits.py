"""The metric along each range of commits."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from solverbench_analysis.figures.commits import along_commits
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.figures.registry import in_report
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.study.provenance import BuildRecord
from solverbench_analysis.wording import count

DRAWS = 999


@in_report(place=5)
def commits(context: FigureContext) -> Iterator[ReportFigure]:
    view = context.view
    for number, (name, builds) in enumerate(_ranges(view).items(), 1):
        scores = view.scores[list(builds)].dropna()
        if len(builds) < 2 or len(scores) < 2:
            continue
        table = _estimates(view, scores.to_numpy())
        table.insert(0, "commit", [f"{str(build.commit)[:8]} {build.subject}" for build in builds.values()])
        caption = sentences(
            f"The {view.analysis.metric.aggregate_label} at each commit of {name}, oldest first;",
            f"{view.better}. It covers the {count(len(scores), 'instance')} on which every commit has a score.",
            f"A bar is a {view.level} bootstrap interval for the change since the first commit (dotted),",
            "from resampling instances, and is not corrected for the number of commits.",
        )
        plot = along_commits(table, view.analysis.metric.axis_label)
        yield ReportFigure(f"commits-{number}", f"{name} along its commits", caption, plot)


def _ranges(view: View) -> dict[str, dict[str, BuildRecord]]:
    """For each range, its tested algorithms from the oldest commit on."""
    provenance = view.study.record
    declared = {name: provenance.algorithm_of(name) for name in view.tested} if provenance else {}
    builds = [(name, own.build) for name, own in declared.items() if own and own.build and own.build.range]
    ranges: dict[str, dict[str, BuildRecord]] = defaultdict(dict)
    for name, build in sorted(builds, key=lambda entry: entry[1].place):
        ranges[str(build.range)][name] = build
    return ranges


def _estimates(view: View, scores: np.ndarray) -> pd.DataFrame:
    """Paired, since instances differ far more than commits do."""
    protocol, aggregate = view.study.protocol, view.analysis.metric.aggregate
    values = np.array([aggregate(column) for column in scores.T])
    rng = np.random.default_rng(protocol.seed)
    samples = (scores[rng.integers(len(scores), size=len(scores))] for _ in range(DRAWS))
    draws = np.array([[aggregate(column) for column in sample.T] for sample in samples])
    low, high = values[0] + np.quantile(
        draws - draws[:, :1], [protocol.alpha / 2, 1 - protocol.alpha / 2], axis=0
    )
    return pd.DataFrame({"value": values, "low": low, "high": high})
