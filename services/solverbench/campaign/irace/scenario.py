"""irace's scenario.txt: assignments in R, of which only those of plain values are understood."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.irace_text import read_lines
from solverbench_analysis.spaces.syntax import QUOTED, Call, Name, parse

_ASSIGNMENT = re.compile(r"([A-Za-z.][\w.]*)\s*(?:=|<-)\s*(.+)", re.DOTALL)
_JOINERS = {"file.path": "/", "paste0": "", "paste": " "}


@dataclass(frozen=True)
class Statement:
    place: str
    text: str
    name: str | None = None  # of the setting
    value: Any = None
    is_code: bool = True  # only R could work it out


def read_scenario(path: Path) -> list[Statement]:
    statements: list[Statement] = []
    known: dict[str, Any] = {"T": True, "F": False}
    for place, text in _statements(path):
        if (assignment := _ASSIGNMENT.fullmatch(text)) is None:
            statements.append(Statement(place, text))
            continue
        name, source = assignment.groups()
        try:
            known[name] = _value(source, place, known, path.parent)
        except InputError:
            known.pop(name, None)
            statements.append(Statement(place, text, name))
        else:
            statements.append(Statement(place, text, name, known[name], is_code=False))
    return statements


def _statements(path: Path) -> Iterator[tuple[str, str]]:
    """A statement ends at a semicolon or with its line, unless a bracket is open."""
    start, text, depth = "", "", 0
    for place, line in read_lines(path):
        for piece in re.findall(rf"{QUOTED}|.", line) + ["\n"]:
            start = start if text else place
            depth += (piece in ("(", "{", "[")) - (piece in (")", "}", "]"))
            if piece in (";", "\n") and depth <= 0 and not text.rstrip().endswith(("=", "<-")):
                if text.strip():
                    yield start, text.strip()
                text, depth = "", 0
            else:
                text += piece
    if text:
        raise InputError(f"{start}: this statement never ends; is a bracket left open?")


def _value(source: str, place: str, known: dict[str, Any], folder: Path) -> Any:
    def constant(tree: Any) -> Any:
        if isinstance(tree, Name) and tree.text in known:
            return known[tree.text]
        if isinstance(tree, Call) and tree.function == "getwd":
            return os.path.abspath(folder)
        if isinstance(tree, Call) and tree.function in _JOINERS:
            parts = map(constant, tree.arguments)
            return _JOINERS[tree.function].join(
                f"{p:.15g}" if isinstance(p, float) else str(p) for p in parts
            )
        if isinstance(tree, Name | Call):
            raise InputError(f"{place}: this is R code")
        return tree

    try:
        return constant(parse(source, place))
    except InputError:
        arithmetic = Expression(source, place)
        if not arithmetic.names <= known.keys():
            raise
        return arithmetic.number(known)
