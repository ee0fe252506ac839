"""Every complete layout that may describe a table, given what the user has stated."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.arrangement import prepared
from solverbench_analysis.tables.detection.columns import described, with_long_facts
from solverbench_analysis.tables.detection.headings import (
    ALGORITHM,
    INSTANCE,
    MEASURE,
    SEED,
    is_surely_statistic,
    role_of,
    sure_results,
    with_spreads,
)
from solverbench_analysis.tables.detection.labels import holds_results, label_columns, with_parts
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.detection.rivals import with_rivals
from solverbench_analysis.tables.detection.summaries import without_summary_rows
from solverbench_analysis.tables.layout import (
    FILE,
    HEADER,
    PREFIX,
    ROW,
    SHEET,
    TITLE,
    in_header,
    is_place,
)
from solverbench_analysis.tables.lengthening import header_levels, result_columns
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import has_spread, key_of, names_in
from solverbench_analysis.tables.table import RawTable, varies_within

NOTHING = ""  # the tables are parts of one
FEW_ALGORITHMS = 4  # so many are usual, however few the instances


def proposals(table: RawTable, stated: TableOptions, insisted: Sequence[str]) -> Iterator[Proposal]:
    """`insisted` are names that the user gave as algorithms. They are that, whatever they look like."""
    if table.is_ours:
        usual = {ALGORITHM: ("algorithm",), INSTANCE: ("instance",), SEED: ("seed",)}
        ours = Proposal(stated).setting(**{role: getattr(stated, role) or usual[role] for role in usual})
        yield with_long_facts(table, ours, result_columns(table, ours.options))
        return
    spreads = with_spreads(table)
    given = Proposal(replace(stated, leading_number=stated.leading_number or bool(spreads)))
    view = prepared(table, given.options)[0]
    open_columns = result_columns(view, stated)
    insisted = names_in(insisted, open_columns)
    grouped, split = sure_results(view, open_columns, spreads, stated, insisted)
    asked = names_in([stated.metric or "", stated.value or ""], open_columns)
    free = [column for column in open_columns if column not in (*grouped, *insisted, *asked)]
    if split and not stated.algorithm and not any(map(vocabulary.is_statistic, _halves(view, grouped))):
        # In A, A_exit, B, B_exit the longer headings describe a run; in A, A_fast, B, B_fast they name one.
        yield from proposals(table, replace(stated, algorithm=(HEADER,)), insisted)
        yield from proposals(table, replace(stated, algorithm=(PREFIX,)), insisted)
        return
    found = label_columns(view, given, free)
    for labelled in (way for first in found for way in _either_way(view, first, stated, insisted)):
        rows = view
        if _has_merged_names(view, labelled.options):
            labelled = labelled.setting(fill_down=True)
        if labelled.options.fill_down:
            rows = prepared(table, labelled.options)[0]
        rest = [column for column in open_columns if column not in labelled.options.labels]
        for proposal in _with_places(rows, labelled, rest, grouped, split, insisted):
            proposal = with_parts(rows, proposal, given, free)
            results = [c for c in result_columns(rows, proposal.options) if holds_results(rows, c)]
            if not any(map(in_header, proposal.options.labels)):
                proposal = with_long_facts(rows, proposal, [column for column in rest if column not in asked])
            unlike = _without_spread(table, proposal.options, spreads)
            proposal = without_summary_rows(rows, proposal, results, bool(stated.range), unlike)
            yield from with_rivals(table, proposal, stated, insisted)


def _halves(table: RawTable, columns: list[str]) -> list[str]:
    return [half for halves in header_levels(table, columns, split=True).values() for half in halves]


def _without_spread(table: RawTable, options: TableOptions, spreads: list[str]) -> set[str]:
    """In a table of cells such as 1.1 ± 0.2, the names of the rows that have none."""
    naming = names_in([name for name in options.instance[:1] if not is_place(name)], table.shown)
    if not (spreads and naming):
        return set()
    has_one = np.any([table.labels(column).where(has_spread) for column in spreads], axis=0)
    return set(table.labels(naming[0]).take(~has_one).names)


def _has_merged_names(table: RawTable, options: TableOptions) -> bool:
    """Whether a name is written only on the first of its rows, as merged cells leave it."""
    names = [name for name in (*options.algorithm[:1], *options.instance[:1]) if not is_place(name)]
    empty = [table.labels(column).where(lambda name: not name) for column in names_in(names, table.shown)]
    return any(rows.mean() >= 1 / 3 and not rows[0] for rows in empty)


def _either_way(
    table: RawTable, proposal: Proposal, stated: TableOptions, insisted: Sequence[str]
) -> list[Proposal]:
    """Also turned, where a name alone would give more algorithms than instances."""
    options, (corner, *headings) = proposal.options, table.shown
    if stated.algorithm or stated.instance:
        return [proposal]
    turned = proposal.setting(algorithm=options.instance, instance=options.algorithm)
    if vocabulary.named(options.instance, vocabulary.INSTANCE):
        return [proposal, turned] if not insisted and _may_name_columns(table, options) else [proposal]
    if options.algorithm and options.instance:
        algorithms, instances = (len(table.texts(role[0])) for role in (options.algorithm, options.instance))
        return [proposal, turned] if algorithms > instances > 1 else [proposal]
    rows = table.texts(corner)
    across, numbered_rows = role_of(headings, HEADER), role_of(rows, ROW) == INSTANCE
    if options.algorithm == (corner,):  # it may name the rows or the columns
        is_unusual = key_of(corner).endswith("s") or numbered_rows or len(rows) > len(headings)
        return [turned, proposal] if is_unusual and not across else [proposal]
    is_alone = not {FILE, SHEET, TITLE} & set(table.columns)
    if (
        options.instance != (corner,)
        or not is_alone
        or insisted
        or numbered_rows
        or holds_results(table, corner)
    ):
        return [proposal]
    if across == INSTANCE:
        return [turned] if len(rows) <= len(headings) else [proposal, turned]
    is_flat = vocabulary.is_unnamed(corner) and not across and len(headings) >= 2 * len(rows) > 2
    return [proposal, turned] if is_flat else [proposal]


def _may_name_columns(table: RawTable, options: TableOptions) -> bool:
    """Whether a corner such as "Dataset" may speak of the headings to its right, and not of the rows."""
    corner, *headings = table.shown
    if options.labels != (corner,) or table.levels or {FILE, SHEET, TITLE} & set(table.columns):
        return False
    rows = table.texts(corner)
    if len(rows) < 2 or role_of(rows, ROW) == INSTANCE or holds_results(table, corner):
        return False
    if across := role_of(headings, HEADER):
        return across == INSTANCE
    facts = vocabulary.named(headings, vocabulary.FEATURE) + list(filter(vocabulary.is_best_known, headings))
    results = [column for column in headings if column not in facts and table.holds_numbers(column)]
    return len(results) > max(len(rows), FEW_ALGORITHMS)


def _with_places(
    table: RawTable, proposal: Proposal, rest: list[str], grouped: list[str], split: bool, insisted: list[str]
) -> Iterator[Proposal]:
    """With a role for the files, the sheets, the titles and each row of the header."""
    options = proposal.options
    spread = described(table, proposal, rest, grouped, insisted)
    results = result_columns(table, spread.options)
    axes = _outer_places(table, options)
    levels = header_levels(table, results, split) if results else {}
    axes |= {place: texts for place, texts in levels.items() if len(set(texts)) > 1}
    axes = {place: texts for place, texts in axes.items() if place not in options.labels}
    headings = [column for column in rest if key_of(column) not in vocabulary.SUMMARY]
    hints = {place: role_of(headings if place == HEADER else texts, place) for place, texts in axes.items()}
    if MEASURE not in hints.values() or hints.get(HEADER):
        asked = [options.metric or "", options.value or ""]
        hints |= {place: MEASURE for place, texts in axes.items() if names_in(asked, list(set(texts)))}
    lacking = [role for role in (ALGORITHM, INSTANCE) if not getattr(options, role)]
    has_measure_row = any(in_header(place) and hint == MEASURE for place, hint in hints.items())

    def choices(place: str) -> list[str]:
        hint = hints[place]
        if (
            place == HEADER and hint == MEASURE and lacking[:1] == [ALGORITHM]
        ):  # GD and ERT are algorithms too
            all_measures = all(map(vocabulary.is_statistic, results)) or names_in(
                [options.metric or ""], results
            )
            return [MEASURE] if all_measures else [MEASURE, ALGORITHM]
        if hint in (MEASURE, SEED) or hint in lacking or (hint and place != HEADER):
            return [hint]
        if in_header(place):
            return [ALGORITHM, INSTANCE] if has_measure_row else [*lacking, MEASURE]
        # Over columns that may well be the algorithms, a title is as likely to be a measure.
        rivals = any(in_header(other) and hints[other] is None for other in axes)
        untitled = any(re.fullmatch(r"[A-Z]+\d+:[A-Z]+\d+", name) for name in axes[place])
        return [
            *(role for role in lacking if not untitled and not (rivals and lacking == [ALGORITHM])),
            NOTHING,
        ]

    ways = [dict(zip(axes, roles, strict=True)) for roles in product(*map(choices, axes))]
    ways = [way for way in ways if ALGORITHM not in lacking or ALGORITHM in way.values()]
    most = max((len(set(lacking) & set(way.values())) for way in ways), default=0)
    for way in ways:
        if len(set(lacking) & set(way.values())) < most:
            continue
        by_header = any(map(in_header, options.labels)) or any(
            in_header(p) and way[p] != MEASURE for p in way
        )
        found = spread if by_header else proposal
        if (
            way.get(HEADER) == MEASURE
            and not hints[HEADER]
            and not options.seed_column
            and _count_up(results)
        ):
            found = spread.adding("the columns are numbered, as runs would be", seed_column=(HEADER,))
        for place, role in way.items():
            if role == MEASURE and not in_header(place):
                found = found.setting(measure_column=options.measure_column or place)
            elif role not in (MEASURE, NOTHING):
                found = found.adding(**{role: (place,)})
            if role == ALGORITHM and not in_header(place) and not options.only:
                found = _without_strangers(found, place, axes[place])
        yield from _with_rows(table, found, hints.get(HEADER) == INSTANCE)


def _without_strangers(proposal: Proposal, place: str, names: list[str]) -> Proposal:
    """Beside the algorithms' files or sheets, there may be one of averages or of best known values."""
    for name in names:
        if is_surely_statistic(name) or vocabulary.is_best_known(name):
            ways_out = (
                f"if it is one, give --algorithm {place}; if these are measures, --measure-column {place}"
            )
            doubt = f'"{name}" is not named like an algorithm ({ways_out})'
            proposal = proposal.adding(doubt, where=(f"{place}!={name}",))
    return proposal


def _count_up(headings: list[str]) -> bool:
    return any(headings == [str(first + at) for at in range(len(headings))] for first in (0, 1))


def _outer_places(table: RawTable, options: TableOptions) -> dict[str, list[str]]:
    """Those that tell tables apart where the ones before them do not."""
    places = sorted(
        (p for p in (FILE, SHEET, TITLE) if p in table.columns), key=lambda p: p not in options.labels
    )
    telling = [
        place
        for at, place in enumerate(places)
        if all(varies_within(table.codes(earlier), table.codes(place)) for earlier in places[:at])
    ]
    return {place: table.labels(place).names for place in telling}


def _with_rows(table: RawTable, proposal: Proposal, functions_across: bool) -> Iterator[Proposal]:
    """Rows that nothing names are instances, or runs where the columns are the instances."""
    options = proposal.options
    if options.instance:
        is_bare = all(map(is_place, options.labels)) and not options.seed_column
        yield proposal.adding(seed_column=(ROW,)) if is_bare and functions_across else proposal
    elif any(not is_place(name) for name in options.seed_column):
        if options.feature and HEADER in options.algorithm:
            yield proposal.adding(instance=options.feature)
    elif all(map(is_place, options.algorithm)):
        yield proposal.adding(instance=(ROW,))
