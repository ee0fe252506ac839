"""Every complete layout that may describe a table, given what the user has stated."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.arrangement import prepared
from solverbench_analysis.tables.detection.columns import described, with_long_facts
from solverbench_analysis.tables.detection.labels import holds_results, label_columns, with_parts
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.detection.summaries import without_summary_rows
from solverbench_analysis.tables.layout import (
    FILE,
    HEADER,
    PREFIX,
    ROW,
    SHEET,
    SUFFIX,
    TITLE,
    in_header,
    is_place,
)
from solverbench_analysis.tables.lengthening import header_levels, result_columns
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import has_spread, key_of, names_in
from solverbench_analysis.tables.table import RawTable, varies_within

ALGORITHM, INSTANCE, SEED, MEASURE = "algorithm", "instance", "seed_column", "measure_column"
NOTHING = ""  # the tables are parts of one


def proposals(table: RawTable, stated: TableOptions, insisted: Sequence[str]) -> Iterator[Proposal]:
    """`insisted` are names that the user gave as algorithms. They are that, whatever they look like."""
    if table.is_ours:
        usual = {ALGORITHM: ("algorithm",), INSTANCE: ("instance",), SEED: ("seed",)}
        ours = Proposal(stated).setting(**{role: getattr(stated, role) or usual[role] for role in usual})
        yield with_long_facts(table, ours, result_columns(table, ours.options))
        return
    spreads = [column for column in table.shown[1:] if _has_spreads(table, column)]
    given = Proposal(replace(stated, leading_number=stated.leading_number or bool(spreads)))
    view = prepared(table, given.options)[0]
    open_columns = result_columns(view, stated)
    insisted = names_in(insisted, open_columns)
    grouped, split = _grouped(view, open_columns, stated, insisted)
    if spreads and not grouped:  # a deterministic algorithm has none, but stands among those that do
        from_there = table.shown[table.shown.index(spreads[0]) :]
        plain = [column for column in from_there if not vocabulary.is_best_known(column)]
        grouped = [
            c for c in plain if c in spreads or (holds_results(view, c) and not vocabulary.is_statistic(c))
        ]
    asked = names_in([stated.metric or "", stated.value or ""], open_columns)
    free = [column for column in open_columns if column not in (*grouped, *insisted, *asked)]
    for labelled in _either_way(view, list(label_columns(view, given, free)), stated):
        if _has_merged_names(view, labelled.options):
            labelled = labelled.setting(fill_down=True)
        rows = (
            prepared(table, labelled.options)[0]
            if labelled.options != given.options and labelled.options.fill_down
            else view
        )
        rest = [column for column in open_columns if column not in labelled.options.labels]
        for proposal in _with_places(rows, labelled, rest, grouped, split, insisted):
            proposal = with_parts(rows, proposal, given, free)
            results = [c for c in result_columns(rows, proposal.options) if holds_results(rows, c)]
            if not any(map(in_header, proposal.options.labels)):
                proposal = with_long_facts(rows, proposal, [column for column in rest if column not in asked])
            is_plain = table.trajectories is None
            yield without_summary_rows(rows, proposal, results, bool(stated.range)) if is_plain else proposal


def _has_spreads(table: RawTable, column: str) -> bool:
    texts = table.texts(column, 50)
    return 2 * sum(map(has_spread, texts)) > len(texts)


def _has_merged_names(table: RawTable, options: TableOptions) -> bool:
    """Whether a name is written only on the first of its rows, as merged cells leave it."""
    names = [name for name in (*options.algorithm[:1], *options.instance[:1]) if not is_place(name)]
    empty = [table.labels(column).where(lambda name: not name) for column in names_in(names, table.shown)]
    return any(rows.mean() >= 1 / 3 and not rows[0] for rows in empty)


def _grouped(
    table: RawTable, columns: list[str], stated: TableOptions, insisted: Sequence[str]
) -> tuple[list[str], bool]:
    """The columns whose headings have several parts, and whether those share a cell, as in ils_cost."""
    columns = [column for column in columns if not vocabulary.is_best_known(column)]
    if table.levels:
        lowest = Counter(table.levels[column][-1] for column in columns)
        for at, column in enumerate(columns):
            own = table.levels[column]
            leads = column == table.shown[0] and (lowest[own[-1]] == 1 or not holds_results(table, column))
            if len(set(filter(None, own))) > 1 and not leads:
                return [
                    c for c in columns[at:] if any(table.levels[c][1:]) and len(set(table.levels[c])) > 1
                ], False
        return [], False
    is_stated = bool({PREFIX, SUFFIX} & set(stated.labels))
    usual = vocabulary.named(columns, vocabulary.INSTANCE + vocabulary.FEATURE + vocabulary.SEED)
    names_algorithms = [
        c for c in vocabulary.named(columns, vocabulary.ALGORITHM) if not holds_results(table, c)
    ]
    columns = [
        column
        for column in columns
        if column not in usual and (column != table.shown[0] or holds_results(table, column))
    ]
    if len(columns) < 3 or (not is_stated and (stated.algorithm or names_algorithms or insisted)):
        return [], False
    halves = header_levels(table, columns, split=True)
    pairs = list(zip(halves[PREFIX], halves[SUFFIX], strict=True))
    prefixes, suffixes = Counter(halves[PREFIX]), Counter(halves[SUFFIX])
    crossed = [
        c
        for c, (prefix, suffix) in zip(columns, pairs, strict=True)
        if prefixes[prefix] > 1 or (suffix and suffixes[suffix] > 1)
    ]
    repeats = [half for half, count in (prefixes + suffixes).items() if count > 1 and half]
    two_ways = max(prefixes.values()) > 1 and max(suffixes.values()) > 1
    found = is_stated or (two_ways and any(map(vocabulary.is_statistic, repeats)))
    return (crossed, True) if found else ([], False)


def _either_way(table: RawTable, found: list[Proposal], stated: TableOptions) -> Iterator[Proposal]:
    """A table's corner may name its rows or its columns."""
    corner, *headings = table.shown
    for proposal in found:
        options = proposal.options
        rows = table.texts(corner)
        if (
            options.algorithm == (corner,)
            and not stated.algorithm
            and not options.instance
            and not _hint(headings, HEADER)
        ):
            unusual = (
                key_of(corner).endswith("s") or _hint(rows, ROW) == INSTANCE or len(rows) > 2 * len(headings)
            )
            if unusual:
                yield proposal.setting(algorithm=(), instance=(corner,))
        is_guess = not stated.instance and not vocabulary.named([corner], vocabulary.INSTANCE)
        lacks_algorithm = not options.algorithm and not {FILE, SHEET, TITLE} & set(table.columns)
        turned = (
            options.instance == (corner,)
            and is_guess
            and lacks_algorithm
            and not holds_results(table, corner)
        )
        if turned and _hint(headings, HEADER) == INSTANCE and _hint(rows, ROW) != INSTANCE:
            proposal = proposal.setting(algorithm=(corner,), instance=())
        yield proposal


def _hint(names: Sequence[str], place: str) -> str | None:
    """The role that the names themselves give away. F1 beside F2 is a function, and beside recall a score."""
    keys = {key_of(name) for name in names if name}
    stems = Counter(re.sub(r"^\d+|\d+$", "", key) for key in keys if re.search(r"^\d|\d$", key))
    sizes = () if place == HEADER else (*vocabulary.PART_OF_INSTANCE, "d")
    for stem, count in stems.most_common(1):
        if count > max(1, len(keys) / 2) and stem in (
            *vocabulary.SEED,
            *vocabulary.INSTANCE,
            *sizes,
            "f",
            "p",
        ):
            return SEED if stem in vocabulary.SEED else INSTANCE
    enough = any if in_header(place) else all
    return MEASURE if keys and enough(vocabulary.is_statistic(name) for name in names if name) else None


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
    hints = {place: _hint(headings if place == HEADER else texts, place) for place, texts in axes.items()}
    if MEASURE not in hints.values() or hints.get(HEADER):
        asked = [options.metric or "", options.value or ""]
        hints |= {place: MEASURE for place, texts in axes.items() if names_in(asked, texts)}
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
        yield from _with_rows(table, found, hints.get(HEADER) == INSTANCE)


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
