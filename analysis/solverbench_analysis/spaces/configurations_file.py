"""irace's file of starting configurations: a header of names, then a row for each."""

import csv
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.irace_text import read_lines

_BOOKKEEPING = (".ID.", ".PARENT.", "")  # columns that irace and R add


def read_configurations(path: Path, known: Sequence[str]) -> list[tuple[str, Mapping[str, Any]]]:
    """Each row's place, and its values other than NA. `known` are the parameters' names."""
    lines = [(place, line) for place, line in read_lines(path) if line.strip(",; \t")]
    if len(lines) < 2:
        raise InputError(f"{path}: expected a line of parameter names, then a line for each configuration")
    separator = next((sign for sign in ",;" if sign in lines[0][1]), None)
    spelt = {name.lower(): name for name in known}
    names = [
        name if name in known else spelt.get(name.lower(), name) for name in _fields(*lines[0], separator)
    ]
    if not set(names) & set(known):
        raise InputError(
            f"{lines[0][0]}: the first line must name the parameters, like {' '.join(known[:3])}"
        )
    if twice := [name for name in known if names.count(name) > 1]:
        raise InputError(f'{lines[0][0]}: the column "{twice[0]}" appears twice')
    rows: list[tuple[str, Mapping[str, Any]]] = []
    for place, line in lines[1:]:
        own = separator or ("\t" if line.count("\t") == len(names) - 1 > 0 else None)
        values = _fields(place, line, own)
        if len(values) == len(names) + 1:  # R writes a row's label under no heading
            values = values[1:]
        if len(values) != len(names):
            raise InputError(
                f"{place}: {len(values)} values for {len(names)} names; write NA for an inactive parameter"
            )
        absent = ("NA", "<NA>", "") if separator else ("NA", "<NA>")
        pairs = zip(names, values, strict=True)
        rows.append((place, {k: v for k, v in pairs if v not in absent and k not in _BOOKKEEPING}))
    return rows


def _fields(place: str, line: str, separator: str | None) -> list[str]:
    if separator:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [field.strip() or field for field in fields]
    try:
        return shlex.split(line)
    except ValueError:
        raise InputError(f"{place}: a quotation mark is never closed") from None
