"""The options that say how to read a table of results, for `analyze` and `race`."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from solverbench.cli.text import escape_controls
from solverbench_analysis.errors import InputError
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.tables.options import TableOptions
from solverbench_analysis.wording import comma_list

if TYPE_CHECKING:
    from solverbench_analysis.study.study import Study

Command = TypeVar("Command", bound=Callable[..., Any])


class Finite(click.FloatRange):
    """Click's own range lets nan through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def _many(flag: str, metavar: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, metavar=metavar, help=text)


def _file(flag: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, type=click.Path(exists=True, dir_okay=False, path_type=Path), help=text)


_OPTIONS: list[Callable[[Any], Any]] = [
    click.argument("table", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)),
    click.option(
        "--metric", metavar="NAME", help="The column to compare, or a built-in measure such as gap."
    ),
    click.option("--minimize", "--minimise", is_flag=True, help="Lower values in the table are better."),
    click.option("--maximize", "--maximise", is_flag=True, help="Higher values in the table are better."),
    click.option(
        "--cutoff", type=Finite(0, min_open=True), metavar="SECONDS", help="The time limit of the runs."
    ),
    click.option("--par", type=Finite(1), metavar="K", help="A failed run costs K cutoffs (10)."),
    click.option(
        "--time-unit",
        type=click.Choice(["ns", "us", "ms", "s", "min", "h"]),
        help="The unit of the table's times, if their heading does not give it (s).",
    ),
    click.option(
        "--anytime/--no-anytime",
        default=None,
        help="Whether a run stopped at a limit scores the value that it had, or has failed.",
    ),
    click.option(
        "--common-scale", is_flag=True, help="A problem's tasks are on one scale, and can be averaged."
    ),
    click.option(
        "--alpha",
        type=Finite(0, 0.5, min_open=True, max_open=True),
        default=0.05,
        metavar="LEVEL",
        help="The significance level (0.05).",
    ),
    click.option(
        "--seed", type=click.IntRange(0), default=0, metavar="N", help="For shuffling and resampling."
    ),
    click.option("--sheet", metavar="NAMES", help="The sheets of a workbook."),
    _many("--range", "A2:D9", "Where a table is, with its header. Can be repeated, and begin with SHEET!."),
    click.option(
        "--header-rows", type=click.IntRange(0, 20), metavar="N", help="How many rows the header has."
    ),
    _many(
        "--algorithm",
        "COLUMNS",
        "What names the algorithm: columns, or the places @header (@header1, @header2 ... for several "
        "rows; @prefix or @suffix for part of a heading), @file (@filestem and @filenumber for "
        "the parts of de_seed1), @sheet, @title or @row.",
    ),
    _many("--instance", "COLUMNS", "The columns or places that name the instance."),
    _many("--seed-column", "COLUMNS", "The columns or places that number repeated runs."),
    click.option("--value", metavar="COLUMN", help="The column that the metric is worked out from."),
    click.option(
        "--measure-column", metavar="COLUMN", help="The column or place that says which measure a row holds."
    ),
    click.option("--status", metavar="COLUMNS", help="The columns that say whether a run succeeded."),
    _many("--solved", "STATUSES", "The statuses that mean success; all others are failures."),
    _many("--failed", "CELLS", "What stands in place of a value for a failed run, such as -1."),
    _many("--feature", "COLUMNS", "Columns that describe the instance, such as its size."),
    _many("--ignore", "COLUMNS", "Columns to leave out."),
    _many("--where", "COLUMN=A,B", "Keep only these rows; != leaves them out. Can be repeated."),
    click.option("--fill-down", is_flag=True, help="An empty name repeats the one above it."),
    click.option("--leading-number", is_flag=True, help="Read a cell such as 1.1 ± 0.2 as 1.1."),
    _many("--only", "ALGORITHMS", "Compare only these algorithms."),
    click.option("--missing", type=click.Choice(["failed", "not-run"]), help="What an empty cell means."),
    click.option(
        "--repeats", is_flag=True, help="Rows with the same algorithm and instance are repeated runs."
    ),
    click.option("--encoding", metavar="NAME", help="Of text files (UTF-8). FILE=NAME applies to one file."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 leaves doubt."
    ),
    click.option(
        "--verdict-in-name/--no-verdict-in-name",
        default=True,
        help="BenchExec: an answer that contradicts the task's name is wrong (on).",
    ),
    click.option(
        "--best-known",
        type=click.Path(exists=True, path_type=Path),
        help="Each instance's best known value: a file, or a folder of .sol files.",
    ),
    click.option(
        "--best-known-column", metavar="COLUMN", help="Their column: in that file, or else in the table."
    ),
    click.option("--target", type=float, metavar="VALUE", help="The target value on every instance."),
    _file("--targets", "Each instance's target value."),
    _file("--features", "Each instance's features."),
    _file("--directions", "Whether each measure is maximised."),
]


def table_options(command: Command) -> Command:
    """Add the TABLE argument and its options. Pass them all on to `study_from`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def study_from(
    table: Sequence[Path], *, minimize: bool, maximize: bool, rivals: bool = True, **given: Any
) -> "Study":
    """Read the table and say how on stderr. Keywords are fields of TableOptions, Protocol or Style.

    With `rivals`, a table of one algorithm is refused.
    """
    from solverbench_analysis.study.study import Style
    from solverbench_analysis.tables import read_study

    if minimize and maximize:
        raise click.UsageError("--minimize and --maximize exclude each other.")
    given["direction"] = "minimize" if minimize else "maximize" if maximize else None

    def take(kind: Any) -> Any:
        return kind(**{field.name: given.pop(field.name) for field in fields(kind) if field.name in given})

    options, style = take(TableOptions), take(Style)
    study = read_study(table, options, Protocol(**given), style)
    if rivals and len(study.protocol.algorithms) < 2:
        raise InputError(
            f"{comma_list(table, 3)}: this needs two algorithms, not only {study.protocol.algorithms[0]}"
        )
    for note in study.notes:
        click.echo(escape_controls(note), err=True)
    return study


@contextmanager
def in_option_terms(table: Sequence[Path]) -> Iterator[None]:
    """The analysis starts a message with a key of the campaign file. Here, the user gave an option."""
    try:
        yield
    except InputError as error:
        key = re.match(r"(analysis|instances|limits)\.(\w+):", str(error))
        if key is None:
            raise InputError(f"{comma_list(table, 3)}: {error}") from None
        option = {"time": "cutoff", "evaluations": "metric"}.get(key[2], key[2].replace("_", "-"))
        raise InputError(f"{comma_list(table, 3)}: --{option}:{str(error)[key.end() :]}") from None
