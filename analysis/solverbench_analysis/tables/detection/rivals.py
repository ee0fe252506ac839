"""Second readings of a layout that fits: what it takes for an algorithm or a run may be something else."""

import re

import numpy as np

from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.arrangement import prepared
from solverbench_analysis.tables.detection.headings import repeated_headings
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.detection.summaries import first_numbers
from solverbench_analysis.tables.layout import FILE, FILE_NUMBER, FILE_STEM, HEADER, is_place
from solverbench_analysis.tables.lengthening import result_columns
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.tables.spelling import names_in
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list

FEWEST_ROWS = 4  # with fewer, a column matches the best of the others by chance


def with_rivals(
    table: RawTable, proposal: Proposal, stated: TableOptions, insisted: list[str]
) -> list[Proposal]:
    """The proposal alone, or the readings that the user must choose from."""
    options = proposal.options
    if options.algorithm == (FILE,) and not stated.algorithm and files_may_be_runs(table):
        doubt = "the files are numbered, as runs would be"
        return [proposal.setting(algorithm=(FILE_STEM,)).adding(doubt, seed_column=(FILE_NUMBER,)), proposal]
    if options.algorithm != (HEADER,):
        return [proposal]
    if options.fill_down and not (stated.fill_down or stated.repeats):
        proposal = _without_second_rows(table, proposal)
    if options.only:
        return [proposal]
    results = result_columns(table, options)
    odd = {c: why for c, why in _odd_columns(table, proposal.options, results).items() if c not in insisted}
    if not odd:
        return [proposal]
    doubt = "; ".join(f'column "{column}" {why}' for column, why in odd.items())
    return [proposal.adding(doubt, ignore=tuple(odd)), proposal.setting(only=tuple(results))]


def files_may_be_runs(table: RawTable) -> bool:
    """As de_seed1 and de_seed2 may, or de1, de2, pso1 and pso2. Two files ga1 and ga2 are two algorithms."""
    if FILE_STEM not in table.columns:
        return False
    files, stems = table.labels(FILE).names, table.labels(FILE_STEM).names
    says_so = all(re.sub(r"[\W_]*\d+$", "", file) not in stems for file in files)
    return says_so or 2 <= len(stems) <= len(files) / 2


def _without_second_rows(table: RawTable, proposal: Proposal) -> Proposal:
    """One row without a name under each instance, and nothing to tell the two apart, as deviations are set."""
    options = proposal.options
    naming = names_in([name for name in options.labels if not is_place(name)], table.shown)
    if len(naming) != 1 or options.seed_column or options.measure_column or options.ignore:
        return proposal
    unnamed = table.labels(naming[0]).where(lambda name: not name)
    if (unnamed[1:] & unnamed[:-1]).any():
        return proposal
    doubt = "every second row has no name, and may hold deviations, which are not results"
    return proposal.setting(fill_down=False).adding(doubt, where=(f"{naming[0]}!=",))


def _odd_columns(table: RawTable, options: TableOptions, results: list[str]) -> dict[str, str]:
    """Column -> why it may be no algorithm."""
    if len(results) < 3:
        return {}
    if copies := [column for column in repeated_headings(table.shown[1:]) if column in results]:
        return dict.fromkeys(copies, "has a heading that comes again")
    with_unit = list(filter(_has_unit, results))
    if with_unit and len(results) - len(with_unit) >= max(2, len(with_unit)):
        return dict.fromkeys(
            with_unit, f"has a unit, unlike {comma_list(c for c in results if c not in with_unit)}"
        )
    values = first_numbers(prepared(table, options)[0], results)
    for sign in _better_signs(options):
        for at, column in enumerate(results):
            if _follows_the_best(sign * values, at):
                return {column: "is never beaten and repeats the best of the others, as a reference would"}
    return {}


def _has_unit(heading: str) -> bool:
    found = re.search(r"[(\[](\w+|%)[)\]]$", heading)
    return found is not None and (found[1] == "%" or bool(vocabulary.split_unit(f"x {found[1].strip()}")[1]))


def _better_signs(options: TableOptions) -> list[int]:
    """The factors that may make lower values the better ones."""
    direction = options.direction or vocabulary.direction_of(options.metric or "")
    if direction is None:
        return [1] if options.cutoff else [1, -1]
    return [1] if direction == "minimize" else [-1]


def _follows_the_best(values: np.ndarray, at: int) -> bool:
    """Whether the column bounds the rest, and mostly equals their lowest, which is now one and now another.

    A column that is just lower than all others looks the same as the algorithm that wins.
    """
    own, others = values[:, at], np.delete(values, at, axis=1)
    others = np.where(np.isnan(others), np.inf, others)
    best = others.min(axis=1)
    telling = np.isfinite(best) & (best < others.max(axis=1))
    if telling.sum() < FEWEST_ROWS or not (own <= best)[np.isfinite(best)].all():
        return False
    touches = telling & (own == best)
    has_one_twin = (others[touches] == own[touches, None]).all(axis=0).any()
    return bool(2 * touches.sum() >= telling.sum() and not has_one_twin)
