"""Which columns may name the algorithm, the instance, the run and the measure."""

from collections.abc import Iterator, Sequence

import numpy as np

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.layout import FILE, SHEET, TITLE, in_header, is_place
from solverbench_analysis.tables.outcomes import is_result, status_in
from solverbench_analysis.tables.spelling import is_number, key_of, names_in
from solverbench_analysis.tables.table import RawTable, combined, repeated, varies_within


def holds_results(table: RawTable, column: str) -> bool:
    texts = table.texts(column)
    return 2 * sum(map(is_result, texts)) >= len(texts) > 0 or any(map(is_number, texts[:1]))


def counts_rows(table: RawTable, column: str) -> bool:
    values = table.numbers(column, None)[0]
    return len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def label_columns(table: RawTable, stated: Proposal, free: list[str]) -> Iterator[Proposal]:
    """Each way to fill the roles from the `free` columns. A role that stays empty is left to the header."""
    options = stated.options
    words = [column for column in free if table.texts(column) and not holds_results(table, column)]
    others = [c for c in words if not vocabulary.named([c], vocabulary.ALGORITHM + vocabulary.INSTANCE)]
    listing = [column for column in others if all(map(vocabulary.is_statistic, table.texts(column)))]
    asked = [column for column in others if names_in([options.metric or ""], table.texts(column))]
    measures = vocabulary.named(words, vocabulary.MEASURE) + listing + asked
    if measures and not options.measure_column:
        stated = stated.setting(measure_column=measures[0])
    if not options.seed_column:
        stated = stated.adding(seed_column=_seeds(table, free))
    free = [column for column in free if column not in stated.options.labels]
    statuses = vocabulary.named(words, vocabulary.STATUS + vocabulary.ERROR)
    statuses += [column for column in words if any(map(status_in, table.texts(column)))]
    words = [column for column in words if column in free and column not in statuses]

    usual = [] if options.instance else _likeliest(table, vocabulary.named(free, vocabulary.INSTANCE))
    known = [*names_in(options.instance, table.columns), *usual]
    for algorithm in [[]] if options.algorithm else _algorithms(table, free, words, known):
        rest = [column for column in free if column not in algorithm]
        choices = [usual] if usual or options.instance else _instances(table, rest, words, algorithm)
        for instance in choices:
            yield stated.adding(algorithm=tuple(algorithm), instance=tuple(instance))


def _likeliest(table: RawTable, columns: list[str]) -> list[str]:
    """A "benchmark" or "model" column that is the same throughout only says what the table is about."""
    return [column for column in columns if len(table.texts(column)) > 1][:1] or columns[:1]


def _seeds(table: RawTable, free: Sequence[str]) -> tuple[str, ...]:
    columns = [column for column in vocabulary.named(free, vocabulary.SEED) if table.texts(column)]
    steps = vocabulary.named(columns, vocabulary.STEP)
    # Beside a seed, or as 10, 100, 1000, iterations are moments of one run, and must not be averaged.
    if steps == columns and steps and (np.diff(np.unique(table.numbers(steps[0], None)[0])) <= 1).all():
        return tuple(columns)
    return tuple(column for column in columns if column not in steps)


def _algorithms(table: RawTable, free: list[str], words: list[str], instance: list[str]) -> list[list[str]]:
    """A column of words with a usual name; failing that, whichever columns cross the instances, or none."""
    named = [column for column in vocabulary.named(free, vocabulary.ALGORITHM) if not column.endswith(":")]
    worded = [column for column in named if column in words or not table.holds_numbers(column)]
    main = [column for column in worded if not vocabulary.named([column], vocabulary.SETTING)]
    if main and len(table.texts(_likeliest(table, main)[0])) > 1:
        return [_likeliest(table, main)]

    def crosses(column: str) -> bool:
        codes = table.codes(column)
        if not instance:
            return 1 <= codes.max() < len(table) - 1 and "" not in table.labels(column).names
        instances = combined(*map(table.codes, instance))
        return varies_within(instances, codes) and (codes.max() + 1) * (instances.max() + 1) < 2 * len(table)

    others = [column for column in words if column not in instance + named and crosses(column)]
    unlikely = vocabulary.FEATURE + (() if instance else vocabulary.ROW_NAME)
    others = [column for column in others if not vocabulary.named([column], unlikely)]
    # "models" counts something, but "config" may well be numbered.
    numbered = [
        column
        for column in named
        if column not in worded and not key_of(column).endswith("s")
        if crosses(column)
        or (not instance and column == table.shown[0] and key_of(column) in vocabulary.SETTING)
    ]
    if worded and not (others and instance):
        return [_likeliest(table, worded)]
    return [*([column] for column in others + _likeliest(table, worded) + numbered), []]


def _instances(table: RawTable, free: list[str], words: list[str], algorithm: list[str]) -> list[list[str]]:
    """Where no heading says so. An empty choice leaves it to the header, the files or the rows' order."""
    if usual := vocabulary.named(free, vocabulary.ROW_NAME):
        return [usual[:1]]
    words = [column for column in words if column in free]
    if algorithm:
        return [[column] for column in words if repeated(table.codes(column)).any() or len(table) < 3] or [[]]
    distinct = [column for column in words if not repeated(table.codes(column)).any()]
    plain = [column for column in words if not vocabulary.named([column], vocabulary.FEATURE)]
    leading = [c for c in free[:1] if vocabulary.is_unnamed(c) or counts_rows(table, c)]
    names = [column for column in distinct + plain if free.index(column) < 2]
    return [(names or leading or plain)[:1]]


def with_parts(table: RawTable, proposal: Proposal, stated: Proposal, free: list[str]) -> Proposal:
    """Runs on one function in two dimensions, or of one solver with two settings, are not repetitions."""

    def codes(names: Sequence[str]) -> np.ndarray:
        columns = names_in(names, table.columns, exact=any(map(is_place, names)))
        return combined(np.zeros(len(table), dtype=int), *map(table.codes, columns))

    places = [place for place in (FILE, SHEET, TITLE) if place in table.columns]
    settings = vocabulary.named(free, vocabulary.SETTING)
    parts = vocabulary.named(free, (*vocabulary.PART_OF_INSTANCE, "m", "d"))
    is_wide = any(map(in_header, proposal.options.labels))
    if is_wide:  # the other columns are results
        aside = [column for column in free if column in (*proposal.options.feature, *proposal.options.ignore)]
        words = [column for column in aside if column not in settings and not table.holds_numbers(column)]
        words = (
            words if any(map(in_header, proposal.options.algorithm)) and not stated.options.instance else []
        )
        settings, parts = [c for c in settings if c in aside], [c for c in parts + words if c in aside]
    for role, columns in (("algorithm", settings), ("instance", parts)):
        for column in [] if getattr(stated.options, role) and not is_wide else columns:
            options = proposal.options
            pairs = codes([*options.algorithm, *options.instance, options.measure_column or "", *places])
            if column in options.labels or not varies_within(pairs, table.codes(column)):
                continue
            clashes = not options.seed_column or repeated(combined(pairs, codes(options.seed_column))).any()
            by_design = np.bincount(combined(pairs, table.codes(column))).min() > 1
            if clashes or by_design:
                ignored = tuple(name for name in options.ignore if name != column)
                proposal = proposal.adding(**{role: (column,)}).setting(ignore=ignored)
    options = proposal.options
    if len(options.seed_column) > 1 and not stated.options.seed_column:
        first = options.seed_column[:1]
        if not repeated(
            codes([*options.algorithm, *options.instance, *first, options.measure_column or ""])
        ).any():
            proposal = proposal.setting(seed_column=first)
    return proposal
