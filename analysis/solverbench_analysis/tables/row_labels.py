"""Which algorithm, instance and seed each row of a long table is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.formats.remarks import without_summaries
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import Notation, choose_names, key_of
from solverbench_analysis.tables.table import Labels, Mask, RawTable, combined, repeated, varies_within
from solverbench_analysis.wording import comma_list, count

_INPUTS = (
    "model",
    "objectivefunction",
    "input",
    "map",
    "env",
    "environment",
)  # the instance, if nothing else is
_PHASES = {"test": "test", "testing": "test", "tuning": "tuning", "train": "tuning", "training": "tuning"}


@dataclass(frozen=True)
class RowLabels:
    algorithm: Labels
    instance: Labels
    seed: NDArray[np.int64]
    tuning: Mask
    used: Mask
    columns: tuple[str, ...]  # that these came from

    @property
    def tested(self) -> Mask:
        return self.used & ~self.tuning


def identify(table: RawTable, options: TableOptions) -> tuple[RawTable, RowLabels]:
    """The table, less the algorithms that --only leaves out, and what each of its rows is about."""
    algorithms = _role(table, options.algorithm, "algorithm", vocabulary.ALGORITHM, [])
    instances = _role(
        table,
        options.instance,
        "instance",
        (*vocabulary.INSTANCE, *_INPUTS, *vocabulary.ROW_NAME),
        algorithms,
    )
    taken = algorithms + instances + [options.metric or "", options.value or ""]
    free = [column for column in table.columns if column not in taken]
    seeds = table.choose(options.seed_column, "--seed-column") or _seed_columns(table, free)
    if not table.is_ours and table.trajectories is None:
        for column in (instances[0], *seeds):
            averages = table.labels(column).where(lambda name: key_of(name) in vocabulary.AVERAGE)
            table = without_summaries(table, column, averages & ~averages.all())
    tuning, used, phases = _phases(table)
    tested = used & ~tuning
    if not tested.any():
        raise InputError(f"{table.source}: every row is a tuning run or unused; nothing is left to test")

    def codes(*columns: str) -> NDArray[np.intp]:
        return combined(*(table.codes(column)[tested] for column in columns))

    runs = codes(*seeds) if seeds else None
    # Runs on one function in two dimensions, or of one solver with two settings, are not repetitions.
    for role, given, usual in (
        (algorithms, options.algorithm, vocabulary.SETTING),
        (instances, options.instance, vocabulary.PART_OF_INSTANCE),
    ):
        for column in (
            [] if table.is_ours or (given and not table.headings) else vocabulary.named(free, usual)
        ):
            if _divides(codes(*algorithms, *instances), codes(column), runs):
                role.append(column)

    algorithm, instance = _joined(table, algorithms), _joined(table, instances)
    if len(seeds) > 1 and not options.seed_column:
        alone = combined(algorithm.codes[tested], instance.codes[tested], codes(seeds[0]))
        seeds = seeds if repeated(alone).any() else seeds[:1]
    seed = _seeds(table, seeds, combined(algorithm.codes, instance.codes))
    table, algorithm = _one_case(table, algorithm, combined(instance.codes, seed))
    table, instance = _one_case(table, instance, combined(algorithm.codes, seed))

    keep = np.ones(len(table), dtype=bool)
    if options.only:
        chosen = choose_names(options.only, algorithm.names, f"{table.source}: --only", "algorithm")
        keep = algorithm.where(set(chosen).__contains__)
    pairs = combined(algorithm.codes, instance.codes)
    columns = (*algorithms, *instances, *seeds, *phases)
    if options.repeats:
        seed = pd.Series(pairs).groupby(pairs).cumcount().to_numpy() + 1
    else:
        rows = keep & tested
        _refuse_duplicates(
            table.take(rows), algorithm.take(rows), instance.take(rows), seed[rows], columns, seeds
        )

    def origin(names: Sequence[str]) -> str:
        return " and ".join(name if name == table.headings else f'"{name}"' for name in names)

    seeded = (
        ", repeated rows as seeds" if options.repeats else f", seeds from {origin(seeds)}" if seeds else ""
    )
    table = table.noting(f"Algorithms from {origin(algorithms)}, instances from {origin(instances)}{seeded}.")
    if untested := int((keep & ~tested).sum()):
        table = table.noting(f"Not tested: {count(untested, 'row')} of tuning or unused runs.")
    return table.take(keep), RowLabels(
        algorithm.take(keep), instance.take(keep), seed[keep], tuning[keep], used[keep], columns
    )


def _role(
    table: RawTable, given: Sequence[str], role: str, usual: Sequence[str], taken: list[str]
) -> list[str]:
    if given:
        return table.choose(given, f"--{role}")
    found = vocabulary.named([column for column in table.columns if column not in taken], usual)
    if not found:
        raise InputError(
            f"{table.source}: no column has a usual name for the {role}; "
            f"choose with --{role} from {comma_list(c for c in table.columns if c not in taken)}"
        )
    # A "benchmark" or "model" column that is the same throughout only says what the table is about.
    return [next((column for column in found if len(table.texts(column)) > 1), found[0])]


def _seed_columns(table: RawTable, free: Sequence[str]) -> list[str]:
    usual = ("seed",) if table.is_ours else vocabulary.SEED
    columns = [column for column in vocabulary.named(free, usual) if table.texts(column)]
    steps = vocabulary.named(columns, vocabulary.STEP)
    # Beside a seed, or as 10, 100, 1000, iterations are moments of one run, and must not be averaged.
    if steps and (steps != columns or not _counts_up(table.numbers(steps[0], None)[0])):
        return [column for column in columns if column not in steps]
    return columns


def _counts_up(values: NDArray[np.float64]) -> bool:
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) < 2 or bool(np.median(np.diff(distinct)) <= 1)


def _phases(table: RawTable) -> tuple[Mask, Mask, list[str]]:
    tuning, used = np.zeros(len(table), dtype=bool), np.ones(len(table), dtype=bool)
    columns = []
    for column in vocabulary.named(table.columns, ("phase",)):
        labels = table.labels(column)
        phases = labels.each(lambda name: _PHASES.get(name.casefold(), ""))
        if (phases != "").any():
            table.refuse((phases == "") & labels.where(bool), column, '"{}" is neither tuning nor test')
            tuning = phases == "tuning"
            columns.append(column)
    for column in vocabulary.named(table.columns, ("used",)):
        labels = table.labels(column)
        if all(not name or name.casefold() in vocabulary.TRUTH for name in labels.names):
            used = labels.where(lambda name: vocabulary.TRUTH.get(name.casefold(), True))
            columns.append(column)
    return tuning, used, columns


def _divides(pairs: NDArray[np.intp], column: NDArray[np.intp], seeds: NDArray[np.intp] | None) -> bool:
    """Whether the column splits an algorithm's runs on an instance by design, not as their outcome."""
    if not varies_within(pairs, column):
        return False
    if seeds is not None and not repeated(combined(pairs, seeds)).any():
        return bool(np.bincount(combined(pairs, column)).min() > 1)
    return True


def _joined(table: RawTable, columns: Sequence[str]) -> Labels:
    """Several columns give names like clarabel[settings=default]."""
    parts = [table.labels(column) for column in columns]
    table.refuse(parts[0].where(lambda name: not name), columns[0], "the name is missing; fill in every row")
    if len(parts) == 1:
        return parts[0]
    key = combined(*(part.codes for part in parts))
    names = []
    for row in np.unique(key, return_index=True)[1]:
        details = ",".join(
            f"{c}={part[row]}" for c, part in zip(columns[1:], parts[1:], strict=True) if part[row]
        )
        names.append(f"{parts[0][row]}[{details}]" if details else parts[0][row])
    return Labels(key, []).renamed(names)


def _seeds(table: RawTable, columns: Sequence[str], pairs: NDArray[np.intp]) -> NDArray[np.int64]:
    """The table's own numbers where they are whole, and else 1, 2, 3 in order of appearance."""
    if not columns:
        return np.ones(len(table), dtype=np.int64)
    parts = [table.labels(column) for column in columns]
    if len(parts) > 1:
        return combined(*(part.codes for part in parts)).astype(np.int64) + 1
    blank = parts[0].where(lambda name: not name)
    table.refuse(blank & (np.bincount(pairs)[pairs] > 1), columns[0], "the seed is missing")
    numbers = [Notation().number(name.replace(",", ".")) if name else 1.0 for name in parts[0].names]
    if all(number is not None and number.is_integer() and abs(number) < 2**53 for number in numbers):
        return np.array(numbers, dtype=np.int64)[parts[0].codes]
    return parts[0].codes.astype(np.int64) + 1


def _one_case(table: RawTable, labels: Labels, others: NDArray[np.intp]) -> tuple[RawTable, Labels]:
    """Names that differ only in case are one name, unless both have a result for the same cell."""
    spellings = defaultdict(list)
    for code, name in enumerate(labels.names):
        spellings[name.casefold()].append(code)
    if len(spellings) == len(labels.names):
        return table, labels
    folded = labels.renamed([name.casefold() for name in labels.names])
    clashes = repeated(combined(folded.codes, others)) & ~repeated(combined(labels.codes, others))
    apart = {folded.names[code] for code in np.unique(folded.codes[clashes])}
    counts = np.bincount(labels.codes)
    usual = {key: labels.names[max(codes, key=counts.__getitem__)] for key, codes in spellings.items()}
    names = [name if name.casefold() in apart else usual[name.casefold()] for name in labels.names]
    changes = [f'"{old}" as "{new}"' for old, new in zip(labels.names, names, strict=True) if old != new]
    return table.noting(f"Read {comma_list(changes, 5)}.") if changes else table, labels.renamed(names)


def _refuse_duplicates(
    table: RawTable,
    algorithm: Labels,
    instance: Labels,
    seed: NDArray[np.int64],
    columns: Sequence[str],
    seeds: Sequence[str],
) -> None:
    key = combined(algorithm.codes, instance.codes, seed)
    again = repeated(key)
    if not again.any():
        return
    second = int(again.argmax())
    first = int((key == key[second]).argmax())
    cell = f'"{algorithm[second]}" on "{instance[second]}"' + (f" with seed {seed[second]}" if seeds else "")
    way_out = "remove one, or, if they are repeated runs, add --repeats"
    for column in (column for column in table.columns if column not in columns):
        values = table.labels(column)
        if len(values.names) <= len(table) / 4 and not repeated(combined(key, values.codes)).any():
            way_out = (
                f'they differ in "{column}", so keep one kind with --where "{column}={values[first]}", '
                "or add that column to --algorithm, --instance or --seed-column"
            )
            break
    named = [f'"{column}"' for column in columns if column != table.headings]
    raise InputError(
        f"{table.source}: {table.row(first)} and {table.row(second)} both hold {cell} "
        f"({count(int(again.sum()), 'duplicate')} in all, by {comma_list(named)}); {way_out}"
    )
