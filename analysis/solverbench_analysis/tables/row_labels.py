"""Which algorithm, instance and seed each row of a long table is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.layout import FILE, SHEET, TITLE, is_place
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import Notation, choose_names
from solverbench_analysis.tables.table import Labels, Mask, RawTable, combined, repeated, varies_within
from solverbench_analysis.wording import comma_list, count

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
    algorithms = table.choose(options.algorithm, "--algorithm")
    instances = table.choose(options.instance, "--instance")
    seeds = table.choose(options.seed_column, "--seed-column")
    if both := [column for column in algorithms if column in instances + seeds]:
        raise InputError(
            f'{table.source}: "{both[0]}" cannot name both the algorithm and its instance or run'
        )
    tuning, used, phases = _phases(table)
    tested = used & ~tuning
    if not tested.any():
        raise InputError(f"{table.source}: every row is a tuning run or unused; nothing is left to test")

    algorithm, instance = _joined(table, algorithms), _joined(table, instances)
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
        # Rows of two tables are not runs of one thing, unless the layout says so with --seed-column @title.
        for place in (p for p in (SHEET, TITLE) if p in table.columns and p not in columns):
            if varies_within(pairs, table.codes(place)) and not (place == TITLE and FILE in table.columns):
                raise InputError(
                    f"{table.source}: --repeats would mix the tables {comma_list(table.labels(place).names)}; "
                    f'keep one with --where "{place}={table.labels(place)[0]}"'
                )
    else:
        rows = keep & tested
        _refuse_duplicates(
            table.take(rows), algorithm.take(rows), instance.take(rows), seed[rows], columns, seeds
        )

    def origin(names: Sequence[str]) -> str:
        return " and ".join(name if is_place(name) else f'"{name}"' for name in names)

    seeded = (
        ", repeated rows as seeds" if options.repeats else f", seeds from {origin(seeds)}" if seeds else ""
    )
    table = table.noting(f"Algorithms from {origin(algorithms)}, instances from {origin(instances)}{seeded}.")
    if untested := int((keep & ~tested).sum()):
        table = table.noting(f"Not tested: {count(untested, 'row')} of tuning or unused runs.")
    return table.take(keep), RowLabels(
        algorithm.take(keep), instance.take(keep), seed[keep], tuning[keep], used[keep], columns
    )


def _phases(table: RawTable) -> tuple[Mask, Mask, list[str]]:
    tuning, used = np.zeros(len(table), dtype=bool), np.ones(len(table), dtype=bool)
    columns = []
    for column in vocabulary.named(table.shown, ("phase",)):
        labels = table.labels(column)
        phases = labels.each(lambda name: _PHASES.get(name.casefold(), ""))
        if (phases != "").any():
            table.refuse((phases == "") & labels.where(bool), column, '"{}" is neither tuning nor test')
            tuning = phases == "tuning"
            columns.append(column)
    for column in vocabulary.named(table.shown, ("used",)):
        labels = table.labels(column)
        if all(not name or name.casefold() in vocabulary.TRUTH for name in labels.names):
            used = labels.where(lambda name: vocabulary.TRUTH.get(name.casefold(), True))
            columns.append(column)
    return tuning, used, columns


def _joined(table: RawTable, columns: Sequence[str]) -> Labels:
    """Several columns give names like clarabel[settings=default]."""
    parts = [table.labels(column) for column in columns]
    way_out = f'to leave such rows out, add --where "{columns[0]}!="'
    way_out += ", or if the name above applies, --fill-down" if parts[0][0] else ""
    table.refuse(parts[0].where(lambda name: not name), columns[0], f"the name is missing; {way_out}")
    if len(parts) == 1:
        return parts[0]
    key = combined(*(part.codes for part in parts))
    names = []
    for row in np.unique(key, return_index=True)[1]:
        details = ",".join(
            part[row] if is_place(c) else f"{c}={part[row]}"
            for c, part in zip(columns[1:], parts[1:], strict=True)
            if part[row]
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
    way_out = "if they are repeated runs, add --repeats, and otherwise choose rows with --range or --where"
    places = [place for place in (FILE, SHEET, TITLE) if place in table.columns]
    for column in (column for column in places + table.shown if column not in columns):
        values = table.labels(column)
        if column in places and values[first] != values[second]:
            way_out = f'they are in different tables, so keep one with --where "{column}={values[first]}"'
            break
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
