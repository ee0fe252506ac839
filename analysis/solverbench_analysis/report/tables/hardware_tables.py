"""The scores and the declared comparisons on each hardware class, and the tests of their disagreement."""

from collections.abc import Iterator

from solverbench_analysis.analysis.hardware import Agreement, HardwareClasses, PairOnClass
from solverbench_analysis.report.hardware import fairness_text, interaction_text
from solverbench_analysis.report.tables.table import Entry, Table, figure, fixed, interval, probability, whole
from solverbench_analysis.report.view import View, sentences


def hardware_tables(view: View) -> Iterator[Table]:
    if (classes := view.analysis.hardware) is None:
        return
    yield scores_by_hardware(view, classes)
    if classes.agreements:
        yield comparisons_by_hardware(view, classes)
        yield _agreement(view, classes)


def scores_by_hardware(view: View, classes: HardwareClasses) -> Table:
    metric, rows = view.analysis.metric, []
    for name, instances in classes.instances.items():
        own = classes.summary.loc[name].reindex(view.tested)
        for algorithm, row in own.iterrows():
            labels = [Entry(name), Entry(view.name(str(algorithm))), whole(instances)]
            rank = fixed(row["rank"], bold=bool(row["rank"] == own["rank"].min()))
            rows.append(
                [*labels, figure(row["aggregate"]), figure(row["median"]), rank, whole(row["failed"])]
            )
    unscored = view.analysis.scores.runs["score"].isna().any()
    caption = sentences(
        f"The {view.aggregate}, its median, the average rank and the failed runs on each hardware class.",
        "The best rank is in bold. The classes ran different instances, so compare algorithms within a class.",
        unscored and f"Means leave out {metric.unscored}, which rank last.",
        fairness_text(view.analysis),
    )
    header = ["Class", "Algorithm", "Instances", metric.aggregate_heading, "Median", "Rank", "Failed"]
    return Table("hardware", "By hardware class", caption, header, rows, labels=2)


def comparisons_by_hardware(view: View, classes: HardwareClasses) -> Table:
    rows = [
        [*_names(view, one), Entry(name), *_figures(view, part)]
        for one in classes.agreements
        for name, part in one.by_class.items()
    ]
    caption = sentences(
        "Each declared comparison on the instances of each hardware class: those that the first algorithm wins,",
        "ties and loses, its Hodges-Lehmann lead"
        + (f" ({view.difference_unit})," if view.difference_unit else ","),
        "and the median ratio of its score to the rival's where no run failed.",
        "The intervals are not adjusted. That one excludes zero and another does not is no disagreement.",
    )
    header = ["Algorithm", "Rival", "Class", "W/T/L", "Lead", f"{view.level} interval", "Ratio"]
    return Table("hardware-comparisons", "Comparisons by class", caption, header, rows, labels=3)


def _names(view: View, one: Agreement) -> list[Entry]:
    return [Entry(view.name(one.a)), Entry(view.name(one.b))]


def _figures(view: View, part: PairOnClass) -> list[Entry]:
    ends = part.interval and sorted(-view.sign * end for end in part.interval)
    return [
        Entry(f"{part.wins}/{part.ties}/{part.losses}", float("nan"), order=part.wins),
        figure(-view.sign * part.difference),
        interval(ends),
        figure(part.ratio),
    ]


def _agreement(view: View, classes: HardwareClasses) -> Table:
    rows = [
        [
            *_names(view, one),
            *map(probability, (one.p_wins, one.p_margins, one.adjusted)),
            Entry(_finding(one), bold=one.disagree),
        ]
        for one in classes.agreements
    ]
    caption = sentences(
        interaction_text(view.analysis),
        "With few instances on a class, even a large disagreement may not show.",
    )
    header = ["Algorithm", "Rival", "Wins p", "Margins p", "Adjusted p", "Finding"]
    return Table("hardware-agreement", "Agreement of the classes", caption, header, rows, labels=2)


def _finding(one: Agreement) -> str:
    if one.reversed_on:
        return "order reversed"
    return "classes disagree" if one.disagree else "no disagreement shown"
