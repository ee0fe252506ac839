import shlex
from dataclasses import fields

import click
import pytest

from solverbench.cli.table_options import table_options
from solverbench_analysis.errors import InputError
from solverbench_analysis.tables import TableOptions, read_study

_COMMAND = click.command()(table_options(lambda **given: None))


def parse_options(line):
    given = _COMMAND.make_context("analyze", [".", *shlex.split(line)]).params
    given["direction"] = "minimize" if given["minimize"] else "maximize" if given["maximize"] else None
    return TableOptions(**{field.name: given[field.name] for field in fields(TableOptions)})


@pytest.fixture(scope="session")
def options_of():
    """A line of options, as the command line reads it."""
    return parse_options


@pytest.fixture
def write(tmp_path):
    def write(text, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Text or a path -> Study. Lower is better unless a direction, or None, is given.

    The layout that the study prints must give the same study when it is pasted back.
    """

    def read(table, direction="minimize", **options):
        path = write(table) if isinstance(table, str | bytes) else table
        study = read_study(path, TableOptions(direction=direction, **options))
        again = read_study(path, parse_options(study.notes[1].removeprefix("Layout: ")))
        assert again.runs.equals(study.runs) and again.protocol == study.protocol
        return study

    return read


@pytest.fixture
def refusal(read):
    def refusal(table, **options):
        with pytest.raises(InputError) as caught:
            read(table, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def cells():
    """Study -> {(algorithm, instance): value}, for tables with one run in each cell."""

    def cells(study, column="objective"):
        runs = study.runs
        assert not runs.duplicated(["algorithm", "instance"]).any()
        return dict(zip(zip(runs.algorithm, runs.instance, strict=True), runs[column], strict=True))

    return cells
