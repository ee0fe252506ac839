"""What a header shows of the columns below it."""

import re
from collections import Counter
from collections.abc import Sequence

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.detection.labels import holds_results
from solverbench_analysis.tables.layout import HEADER, PREFIX, SUFFIX, in_header
from solverbench_analysis.tables.lengthening import header_levels
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import has_spread, key_of
from solverbench_analysis.tables.table import RawTable

ALGORITHM, INSTANCE, SEED, MEASURE = "algorithm", "instance", "seed_column", "measure_column"


def role_of(names: Sequence[str], place: str) -> str | None:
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
    names = [name for name in names if name]
    all_are = bool(names) and all(map(vocabulary.is_statistic, names))
    return MEASURE if all_are or (in_header(place) and any(map(is_surely_statistic, names))) else None


def is_surely_statistic(name: str) -> bool:
    """SD, GD, ERT and f1 name other things too."""
    return vocabulary.is_statistic(name) and not (len(name) < 4 and (name.isupper() or name[-1].isdigit()))


def with_spreads(table: RawTable) -> list[str]:
    """The columns of cells such as 1.1 ± 0.2."""
    columns = [column for column in table.shown if not vocabulary.named([column], vocabulary.INSTANCE)]
    samples = {column: table.texts(column, 50) for column in columns if not table.is_parsed(column)}
    return [column for column, texts in samples.items() if 2 * sum(map(has_spread, texts)) > len(texts)]


def sure_results(
    table: RawTable, columns: list[str], spreads: list[str], stated: TableOptions, insisted: Sequence[str]
) -> tuple[list[str], bool]:
    """The columns whose form shows them to be results, and whether their headings split, as ils_cost does."""
    columns = [column for column in columns if not vocabulary.is_best_known(column)]
    if table.levels:
        return _under_groups(table, columns), False
    usual = vocabulary.named(columns, vocabulary.INSTANCE + vocabulary.FEATURE + vocabulary.SEED)
    columns = [column for column in columns if column not in usual or column in spreads]
    worded = [column for column in columns if not holds_results(table, column)]
    insisted = [
        name for name in insisted if stated.only or not any(c.startswith(name) for c in columns if c != name)
    ]
    is_stated = bool({PREFIX, SUFFIX} & set(stated.labels))
    if is_stated or not (stated.algorithm or insisted or vocabulary.named(worded, vocabulary.ALGORITHM)):
        rest = [column for column in columns if column != table.shown[0] or column not in worded]
        if crossed := _crossed(table, rest, is_stated):
            return crossed, True
    # A deterministic algorithm has no spread, but stands among those that do.
    first = next((at for at, column in enumerate(columns) if column in spreads), len(columns))
    return [
        c for c in columns[first:] if c in spreads or not (c in worded or vocabulary.is_statistic(c))
    ], False


def _under_groups(table: RawTable, columns: list[str]) -> list[str]:
    """From the first column with two headings on, but for one whose headings no other column shares."""
    lowest = Counter(table.levels[column][-1] for column in columns)
    for at, column in enumerate(columns):
        own = table.levels[column]
        leads = column == table.shown[0] and (lowest[own[-1]] == 1 or not holds_results(table, column))
        if len(set(filter(None, own))) > 1 and not leads:
            below = [c for c in columns[at:] if any(table.levels[c][1:]) and len(set(table.levels[c])) > 1]
            return [c for c in below if lowest[table.levels[c][-1]] > 1 or holds_results(table, c)]
    return []


def repeated_headings(columns: Sequence[str]) -> list[str]:
    """Those that pandas and R save as SD, SD.1, SD.2, where they stand among headings that come once."""
    again = [column[:-2] for column in columns if column.endswith(".1") and column[:-2] in columns]
    copies = [column for column in columns if re.sub(r"\.\d+$", "", column) in again]
    return copies if len(columns) - len(copies) >= 2 else []


def _crossed(table: RawTable, columns: list[str], is_stated: bool) -> list[str]:
    """The headings whose two halves each come again, if one of those halves is a measure or is left out."""
    if len(columns) < 3 or (not is_stated and repeated_headings(columns)):
        return columns if is_stated else []
    halves = header_levels(table, columns, split=True)
    prefixes, suffixes = Counter(halves[PREFIX]), Counter(halves[SUFFIX])
    repeats = [half for half, count in (prefixes + suffixes).items() if count > 1 and half]
    extend_others = any(
        sum(
            prefix in columns and own == suffix
            for prefix, own in zip(halves[PREFIX], halves[SUFFIX], strict=True)
        )
        > 1
        for suffix in repeats
    )
    two_ways = max(prefixes.values()) > 1 and max(suffixes.values()) > 1
    if not (is_stated or (two_ways and (extend_others or any(map(vocabulary.is_statistic, repeats))))):
        return []
    pairs = zip(columns, halves[PREFIX], halves[SUFFIX], strict=True)
    return [column for column, prefix, suffix in pairs if prefix in repeats or suffix in repeats]
