"""Tries every proposed layout. One that alone fits is used; otherwise the user is shown each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from solverbench_analysis.errors import InputError
from solverbench_analysis.tables.arrangement import Reading, arrange
from solverbench_analysis.tables.blocks import Block, cut, joined
from solverbench_analysis.tables.detection.extents import find_tables, header_span
from solverbench_analysis.tables.detection.proposal import Proposal
from solverbench_analysis.tables.detection.rivals import files_may_be_runs
from solverbench_analysis.tables.detection.roles import proposals
from solverbench_analysis.tables.formats import Source
from solverbench_analysis.tables.layout import (
    FILE,
    FILE_NUMBER,
    FILE_STEM,
    HEADER,
    SHEET,
    TITLE,
    CellRange,
    is_place,
)
from solverbench_analysis.tables.options import LayoutNeeded, TableOptions
from solverbench_analysis.tables.selection import MeasureNeeded
from solverbench_analysis.tables.sheets import Sheet
from solverbench_analysis.tables.spelling import choose_names
from solverbench_analysis.tables.table import RawTable
from solverbench_analysis.wording import comma_list, count

MOST_SHOWN = 8


@dataclass(frozen=True)
class Fit:
    reading: Reading
    doubts: tuple[str, ...]
    undecided: MeasureNeeded | None  # if so, the reading is of the first measure


def choose_reading(sources: Sequence[Source], stated: TableOptions, insisted: Sequence[str]) -> Reading:
    blocks = _blocks(sources, stated)
    groups = defaultdict(list)
    for block in blocks:
        groups[frozenset(map(str.casefold, block.table.columns))].append(block)
    is_chosen = bool(stated.range or stated.sheet or stated.algorithm)
    are_files = len({block.file for block in blocks}) == len(blocks)
    errors: list[InputError] = []
    fits = (
        _fits(blocks, blocks, stated, insisted, errors) if len(groups) == 1 or is_chosen or are_files else []
    )
    doubts = [doubt for fit in fits for doubt in fit.doubts]
    if len(groups) > 1 and not is_chosen and any(HEADER in fit.reading.options.algorithm for fit in fits):
        doubts.append("the files have different columns, and may not all hold results")
    if len(fits) == 1 and not doubts:
        if fits[0].undecided:
            raise fits[0].undecided
        return fits[0].reading
    if fits:
        cause = "; ".join(dict.fromkeys(doubts)) or f"it can be read in {len(fits)} ways"
        raise _question(fits[0].reading.table.source, cause, fits)
    raise _one_by_one(blocks, list(groups.values()), stated, insisted, errors)


def _one_by_one(
    blocks: list[Block],
    groups: list[list[Block]],
    stated: TableOptions,
    insisted: Sequence[str],
    errors: list[InputError],
) -> InputError:
    """No layout fits the whole. `groups` are the tables that have the same columns."""
    table = joined(blocks, stated)
    place = next((place for place in (FILE, SHEET, TITLE) if place in table.columns), None)
    if place is None or (errors and place in stated.labels):
        return errors[0]
    names = table.labels(place).names
    fits = []
    if place == FILE or len(blocks) == 1:
        for name in names[:MOST_SHOWN]:
            alone = replace(stated, where=(*stated.where, f"{place}={name}"))
            fits += _fits(blocks, blocks, alone, insisted, errors)
    else:
        for group in groups:
            together = _fits(group, blocks, stated, insisted, errors) if 1 < len(group) < len(blocks) else []
            for one in [] if together else group[:MOST_SHOWN]:
                together += _fits([one], blocks, stated, insisted, errors)
            fits += together
    if not fits:
        return errors[0]
    if place != TITLE and not stated.algorithm:
        fits = _fits(blocks, blocks, replace(stated, algorithm=(place,)), insisted, errors) + fits
    if place == FILE and not stated.algorithm and files_may_be_runs(table):
        as_runs = replace(stated, algorithm=(FILE_STEM,), seed_column=(*stated.seed_column, FILE_NUMBER))
        fits = _fits(blocks, blocks, as_runs, insisted, errors) + fits
    tables = f"{count(len(names), 'table')} ({comma_list(names)})"
    cause = f"it holds {tables}, and nothing says how they belong together ({place} stands for those names)"
    return _question(table.source, cause, fits)


def _blocks(sources: Sequence[Source], stated: TableOptions) -> list[Block]:
    """The stated ranges, or else every table that is found."""
    names = [(part.name if isinstance(part, Sheet) else None) or file for file, part in sources]
    areas = [
        CellRange.parse(text)
        for entry in stated.range
        for text in ([entry] if "!" in entry else entry.split(","))
    ]
    blocks = []
    for name, (file, part) in zip(names, sources, strict=True):
        if isinstance(part, RawTable):
            if areas or stated.header_rows is not None:
                raise InputError(f"{part.source}: --range and --header-rows are for text files and workbooks")
            if not len(part) or not part.columns:
                raise InputError(f"{part.source}: there are no runs in it")
            blocks.append(Block(part, file))
        elif areas:
            own = [
                area
                for area in areas
                if not area.sheet or name in choose_names([area.sheet], names, "--range", "sheet")
            ]
            for area in dict.fromkeys(replace(area, sheet=None) for area in own):
                blocks.append(cut(part, file, area, _header_rows(part, area, stated), stated))
        else:
            found, header_rows = find_tables(part, stated.header_rows)
            blocks += [cut(part, file, area, header_rows, stated) for area in found]
    return blocks


def _header_rows(sheet: Sheet, area: CellRange, stated: TableOptions) -> int:
    if stated.header_rows is not None:
        return stated.header_rows
    numbers = range(area.top, min(area.bottom, area.top + 20) + 1)
    return header_span([sheet.row(number)[area.left : area.right + 1] for number in numbers], 0)[1] + 1


def _located(chosen: Sequence[Block], blocks: Sequence[Block], stated: TableOptions) -> TableOptions:
    """The options with the sheets, ranges and header rows of the chosen tables, where those are not plain."""
    areas = defaultdict(list)
    for block in chosen:
        areas[block.sheet or block.file].append(block.area)
    sheets = ",".join(dict.fromkeys(block.sheet for block in chosen if block.sheet))
    is_whole = all(block.area is None or block.area.top == 1 for block in blocks) and len(blocks) == len(
        {(b.file, b.sheet) for b in blocks}
    )
    alike = all(own == next(iter(areas.values())) for own in areas.values())
    ranges = [
        str(replace(area, sheet=None if alike else name))
        for name, own in areas.items()
        for area in own
        if area
    ]
    heights = {block.header_rows for block in chosen}
    return replace(
        stated,
        sheet=(sheets or None) if len({block.file for block in chosen}) == 1 else stated.sheet,
        range=() if is_whole and not stated.range else tuple(dict.fromkeys(ranges)),
        header_rows=heights.pop() if len(heights) == 1 and heights != {1} else stated.header_rows,
    )


def _fits(
    chosen: Sequence[Block],
    blocks: Sequence[Block],
    stated: TableOptions,
    insisted: Sequence[str],
    errors: list[InputError],
) -> list[Fit]:
    """The distinct readings of these tables together. Why a proposal does not fit is added to `errors`."""
    table, located = joined(chosen, stated), _located(chosen, blocks, stated)
    fits: list[Fit] = []
    try:
        found = list(proposals(table, stated, insisted))
    except InputError as error:
        errors.append(error)
        return []
    for proposal in found:
        proposal = proposal.setting(sheet=located.sheet, range=located.range, header_rows=located.header_rows)
        try:
            fit = _tried(table, proposal)
        except InputError as error:
            errors.append(error)
            continue
        if not any(_is_same(fit.reading, other.reading) for other in fits):
            fits.append(fit)
    if not found:
        errors.append(
            InputError(
                f"{table.source}: nothing shows where the algorithms and the instances are; choose "
                f"--algorithm and --instance from {comma_list(table.shown, 30)}, or from the places "
                f"{comma_list(['@header', *(c for c in table.columns if c not in table.shown)])}"
            )
        )
    return fits


def _tried(table: RawTable, proposal: Proposal) -> Fit:
    try:
        return Fit(arrange(table, proposal.options), proposal.doubts, None)
    except MeasureNeeded as undecided:
        first = arrange(table, replace(proposal.options, metric=undecided.measures[0], value=None))
        return Fit(replace(first, options=proposal.options), proposal.doubts, undecided)


def _is_same(one: Reading, other: Reading) -> bool:
    """Whether they differ at most in names, as a solver and its version do."""
    if any(map(is_place, one.options.labels + other.options.labels)):
        return one.options == other.options
    parts = ((one.who.algorithm, other.who.algorithm), (one.who.instance, other.who.instance))
    return all(np.array_equal(a.codes, b.codes) for a, b in parts)


def _question(source: str, cause: str, fits: Sequence[Fit]) -> LayoutNeeded:
    lines = [f"{source}: {cause}. Add the options of the reading that is right:"]
    for fit in fits[:MOST_SHOWN]:
        who = fit.reading.who
        shown = (
            f"algorithms {comma_list(who.algorithm.names, 3)}; instances {comma_list(who.instance.names, 3)}"
        )
        shown += f"; measures {comma_list(fit.undecided.measures, 3)}" if fit.undecided else ""
        lines += [f"  {fit.reading.options.command_line()}", f"      {shown}"]
    return LayoutNeeded("\n".join(lines), [fit.reading.options for fit in fits[:MOST_SHOWN]])
