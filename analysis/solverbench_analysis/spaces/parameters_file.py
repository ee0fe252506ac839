"""irace's parameters.txt: `name "switch" type (values) | condition`, then [forbidden] and [global]."""

import math
import re
from pathlib import Path
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.inline import read_bound
from solverbench_analysis.spaces.irace_text import read_lines
from solverbench_analysis.spaces.parameter import Parameter
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.spaces.syntax import QUOTED, unquote

_KINDS = {"c": "categorical", "o": "ordinal", "i": "integer", "r": "real"}


def read_parameters(path: Path, digits: int | None = None) -> Space:
    """`digits` applies unless the file sets its own."""
    sections: dict[str, list[tuple[str, str]]] = {"": [], "forbidden": [], "global": []}
    section = ""
    for place, line in read_lines(Path(path)):
        if heading := re.fullmatch(r"\[\s*(\w+)\s*\]", line):
            section = heading[1].lower()
            if section not in sections:
                raise InputError(f"{place}: unknown section {line}; there are [forbidden] and [global]")
        else:
            sections[section].append((place, line))
    for place, line in sections["global"]:
        setting = re.fullmatch(r"digits\s*(?:=|<-)\s*(\d\d?)L?", line)
        if setting is None or int(setting[1]) > 15:
            raise InputError(f'{place}: cannot read "{line}"; [global] takes digits = 0 to 15')
        digits = int(setting[1])
    return Space(
        [_parameter(line, place, digits) for place, line in sections[""]],
        [Expression(line, place) for place, line in sections["forbidden"]],
        str(path),
    )


def _parameter(line: str, place: str, digits: int | None) -> Parameter:
    rest = line

    def take(pattern: str, expected: str) -> re.Match[str]:
        nonlocal rest
        if (match := re.match(pattern, rest)) is None:
            found = f'"{rest[:40]}"' if rest else "the end of the line"
            raise InputError(f"{place}: expected {expected}, but found {found}")
        rest = rest[match.end() :].lstrip()
        return match

    name = take(r"[\w.]+(?=[\s\"']|$)", "a parameter's name, of letters, digits, . and _")[0]
    if name == "forbidden":
        raise InputError(f'{place}: no parameter can be called "forbidden"; the section is [forbidden]')
    switch = unquote(take(QUOTED, f'the switch of {name} in quotation marks, like "--{name} "')[0])
    type_ = take(r"(?i)([coir])(\s*,\s*log)?(?![\w,])", f"the type of {name}: c, o, i, r, i,log or r,log")
    kind = _KINDS[type_[1].lower()]
    take(r"\(", f"the values of {name} in brackets")
    values: list[str] = []
    while not rest.startswith(")"):
        if values:
            take(",", f'a comma or ")" in the values of {name}')
        is_bound = kind in ("integer", "real") and not rest.startswith(("'", '"'))
        pattern = re.escape(_bound(rest)) if is_bound and _bound(rest) else rf"{QUOTED}|[^,()\"'|]+"
        values.append(unquote(take(pattern, f"a value of {name}")[0].strip()))
    rest = rest[1:].lstrip()
    condition = None
    if rest:
        take(r"\|", f'"|" before the condition of {name}')
        condition = Expression(rest, place)
    domain = [read_bound(value, place) for value in values] if kind in ("integer", "real") else _typed(values)
    return Parameter(
        name,
        kind,
        tuple(domain),
        place,
        log=bool(type_[2]),
        digits=digits if kind == "real" else None,
        switch=switch,
        condition=condition,
    )


def _bound(text: str) -> str:
    """The text before the comma, bar or bracket that ends a bound such as `min(ants, 10)`."""
    depth = 0
    for sign in re.finditer(f"{QUOTED}|[(),|]", text):
        if depth == 0 and sign[0] in (",", ")", "|"):
            return text[: sign.start()]
        depth += (sign[0] == "(") - (sign[0] == ")")
    return ""


def _typed(values: list[str]) -> list[Any]:
    """Numbers, if every value is one and would be passed on in the same spelling; otherwise text."""
    try:
        numbers = [int(value) if value.lstrip("-").isdigit() else float(value) for value in values]
    except ValueError:
        return values
    same = all(str(n) == v and math.isfinite(n) for n, v in zip(numbers, values, strict=True))
    return numbers if same and len(set(numbers)) == len(numbers) else values
