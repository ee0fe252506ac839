"""How each run ended and what it scored, from status columns and from the cells themselves."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.measure import Measure
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import (
    Notation,
    choose_names,
    is_blank,
    is_number,
    key_of,
    leading_number,
    text_of,
)
from solverbench_analysis.tables.table import Mask, RawTable
from solverbench_analysis.wording import comma_list, count

_WORDS = {
    "ok": "ok success successful succeeded solved optimal optimum optimumfound optimalsolutionfound opt sat "
    "optimalsolution unsat satisfiable unsatisfiable done finished complete completed converged correct "
    "valid pass passed",
    "timeout": "timeout timedout to tl tle tlim timelimit timelimitreached timelimitexceeded outoftime oot "
    "cutoff dnf",
    "memout": "memout mo oom mle memlimit memorylimit memorylimitexceeded outofmemory",
    "crash": "crash crashed error err segfault segmentationfault sigsegv sigabrt sigkill abort aborted "
    "killed exception",
    "no_result": "noresult fail failed failure unknown unsolved notsolved nosolution notapplicable other",
    "invalid": "invalid wrong incorrect wronganswer",
    "capped": "capped",
    "cancelled": "cancelled canceled",
    "lost": "lost notrun skipped",
}
_STATUS = {word: status for status, words in _WORDS.items() for word in words.split()}
FAILURE_FLAGS = (
    dict.fromkeys(vocabulary.TIMED_OUT, "timeout")
    | dict.fromkeys(vocabulary.MEMED_OUT, "memout")
    | dict.fromkeys(vocabulary.FAILED, "no_result")
)
FLAGS = (*vocabulary.HAS_RESULT, *vocabulary.SUCCEEDED, *FAILURE_FLAGS)
# SAT and ASP solvers give their answer as 10, 20 or 30; 124 is from the timeout command.
EXITS = dict.fromkeys(("0", "10", "20", "30"), "ok") | {"124": "timeout"}


def status_in(text: str) -> str | None:
    return _STATUS.get(key_of(text))


def failure_in(text: str) -> str | None:
    """The status that a cell such as "timeout", "T/O" or ">3600" gives in place of a value."""
    if re.fullmatch(r"[>≥]=? ?\d[\d.,]* ?[smh]?", text):
        return "timeout"
    status = _STATUS.get(key_of(text))
    return None if status == "ok" else status


def is_result(text: str) -> bool:
    """Whether a cell holds a value, or says how a run failed."""
    return is_number(text_of(leading_number(text))) or failure_in(text) is not None


@dataclass(frozen=True)
class Outcomes:
    values: NDArray[np.float64]
    statuses: NDArray[np.object_]
    present: Mask  # false for an empty cell that stands for no run at all


def read_outcomes(
    table: RawTable, options: TableOptions, measure: Measure, status_from: list[str], tested: Mask
) -> tuple[RawTable, Outcomes]:
    column, timed = measure.column, measure.timed or measure.counts_successes
    values, notation = table.numbers(column, options.decimal)
    marked = np.zeros(len(table), dtype=bool)
    if options.failed:
        marks = {mark for entry in options.failed for mark in (entry, *entry.split(","))}
        marked = table.labels(column).where(marks.__contains__)
        values[marked] = np.nan
    if np.isnan(values).all() and all(text.casefold() in vocabulary.TRUTH for text in table.texts(column)):
        values = table.labels(column).each(lambda text: vocabulary.TRUTH.get(text.casefold(), np.nan), float)
    if notation.decimal == ",":
        table = table.noting("Numbers are read with a decimal comma.")
    if options.solved and not status_from:
        raise InputError(f"{table.source}: --solved needs a status column; choose it with --status")
    statuses = np.full(len(table), "ok", dtype=object)
    successes = _successes(table, status_from, options.solved)
    for source in status_from:
        said = _statuses(table, source, successes.get(source, []), timed, bool(options.status))
        statuses = np.where(statuses == "ok", said, statuses)
    if status_from:
        table = table.noting("Status from " + " and ".join(f'"{source}"' for source in status_from) + ".")

    empty = np.isnan(values)
    if empty.any():
        words = np.full(len(table), "", dtype=object)
        words[empty & ~marked] = _words(table.take(empty & ~marked), column, notation)
        words[marked] = "no_result"
        worded = (words != "") & (statuses == "ok")
        if worded.any():
            table = table.noting(
                f"A word in place of a number says how the run ended: {table.first(worded, column)}."
            )
        statuses[worded] = words[worded]

    missing = empty & np.isin(statuses, ("ok", "")) & tested
    if options.missing is None:
        table.refuse(
            missing,
            column,
            "the value is missing; add --missing failed or --missing not-run",
        )
    elif missing.any():
        meaning = "a failed run" if options.missing == "failed" else "a run that was never made"
        table = table.noting(f"An empty cell is {meaning}: {table.first(missing, column)}.")
    statuses[missing] = "no_result"
    for source in status_from:
        blank = table.labels(source).where(is_blank)
        table.refuse((statuses == "") & blank & tested, source, "the status is missing beside a value")
    statuses[statuses == ""] = "no_result"
    return table, Outcomes(values, statuses, ~missing | (options.missing != "not-run"))


def _words(table: RawTable, column: str, notation: Notation) -> NDArray[np.object_]:
    """For cells that are no number: the failure that they name, or "" if they are blank."""
    labels = table.labels(column)
    strange = labels.where(lambda text: not is_blank(text) and failure_in(text) is None)
    if strange.any():
        text = labels[int(strange.argmax())]
        way_out = f'; if it stands for a failed run, add --failed "{text[:60]}"'
        way_out = "" if any(map(str.isdigit, text)) and not text.startswith("#") else way_out
        table.refuse(strange, column, notation.fault(text) + way_out)
    return labels.each(lambda text: failure_in(text) or "")


def _successes(table: RawTable, columns: list[str], solved: tuple[str, ...]) -> dict[str, list[str]]:
    """Column -> its values that --solved lists. After the first column, a flag is read by its name."""
    flags = vocabulary.named(columns[1:], FLAGS)
    values = {column: table.labels(column).names for column in columns if column not in flags}
    every = list(dict.fromkeys(name for names in values.values() for name in names))
    chosen = choose_names(solved, every, f"{table.source}: --solved", "status")
    return {column: [name for name in names if name in chosen] for column, names in values.items()}


def _statuses(
    table: RawTable, column: str, solved: list[str], timed: bool, is_stated: bool
) -> NDArray[np.object_]:
    """One of our statuses for each row, or "" where the cell is blank."""
    labels = table.labels(column)
    key = key_of(column)
    chosen = {name.casefold() for name in solved}
    inverse = "crash" if key in vocabulary.ERROR else FAILURE_FLAGS.get(key)
    has_messages = _holds_messages(key, labels.names)

    def status(text: str) -> str:
        if solved:
            return "ok" if text.casefold() in chosen else failure_in(text) or ("no_result" if text else "")
        if is_blank(text):
            return "ok" if inverse or has_messages else ""
        if vocabulary.is_exit_code(column) and re.fullmatch(r"-?\d+", text):
            # Above 128 or below 0, a signal ended the run. Its best objective may still count.
            return EXITS.get(text, "crash" if timed and not 0 < int(text) <= 128 else "?")
        truth = vocabulary.TRUTH.get(text.casefold())
        # Under any other name, 0 may be an exit code, and true may mean that the run was aborted.
        if truth is not None and (inverse or key in FLAGS):
            return (inverse if truth else "ok") if inverse else ("ok" if truth else "no_result")
        if key_of(text) == "feasible" and not timed:
            return "ok"
        return _STATUS.get(
            key_of(text), "crash" if has_messages and (is_stated or key in vocabulary.ERROR) else "?"
        )

    statuses = labels.each(status)
    table.refuse(
        statuses == "?",
        column,
        f'"{{}}" could be a success or a failure; list the successes with --solved, '
        f"from {comma_list(filter(None, labels.names))}",
    )
    return statuses


def _holds_messages(key: str, texts: list[str]) -> bool:
    """A message is written only when something went wrong, so the other cells are blank."""
    if not any(map(is_blank, texts)) or key in vocabulary.STATUS + vocabulary.MAYBE_STATUS:
        return False
    may_be_good = (is_number(t) or t.casefold() in vocabulary.TRUTH or status_in(t) == "ok" for t in texts)
    return key in vocabulary.ERROR or not any(may_be_good)


def tally(statuses: NDArray[np.object_]) -> str:
    counts = Counter(statuses.tolist())
    kinds = comma_list(f"{runs:,} {status}" for status, runs in counts.most_common())
    return count(len(statuses), "run") + ("" if set(counts) == {"ok"} else f" ({kinds})")
