"""The form that a parameter space takes in a campaign file."""

from collections.abc import Mapping, Sequence
from typing import Any

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.parameter import KINDS, Parameter
from solverbench_analysis.wording import suggestion

_SCALAR = (str, int, float, bool)
_OPTIONS: dict[str, tuple[tuple[type, ...], str]] = {
    "log": ((bool,), "true or false"),
    "digits": ((int,), "a whole number"),
    "switch": ((str,), "text"),
    "when": ((str,), "a condition in quotation marks"),
    "default": (_SCALAR, "one value"),
}


def unknown(what: str, name: str, known: Sequence[str]) -> str:
    return f'unknown {what} "{name}"; {suggestion(name, known)}'


def read_table(table: Mapping[str, Any], place: str) -> tuple[list[Parameter], list[Expression]]:
    rules = table.get("forbidden", [])
    rules = [rules] if isinstance(rules, str) else rules
    if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
        raise InputError(f'{place}.forbidden: write a list of conditions, like ["a == 0 & b == 0"]')
    return (
        [_parameter(name, entry, place) for name, entry in table.items() if name != "forbidden"],
        [Expression(rule, f"{place}.forbidden[{i}]") for i, rule in enumerate(rules, 1)],
    )


def _parameter(name: str, entry: Any, place: str) -> Parameter:
    where = f"{place}.{name}"
    if isinstance(entry, list):
        if len(entry) == 2 and all(type(value) in (int, float) for value in entry):
            raise InputError(
                f"{where}: {entry} could be a range or two values; write {{ real = {entry} }}, "
                "or integer or categorical in place of real"
            )
        entry = {"categorical": entry}
    if not isinstance(entry, Mapping):
        raise InputError(f"{where}: write a list of values, or a table like {{ real = [0, 1] }}")
    for key, value in entry.items():
        if key not in KINDS and key not in _OPTIONS:
            raise InputError(f"{where}: {unknown('key', key, [*KINDS, *_OPTIONS])}")
        if key in _OPTIONS and type(value) not in _OPTIONS[key][0]:
            raise InputError(f"{where}.{key}: {value!r} is not {_OPTIONS[key][1]}")
    kinds = [kind for kind in KINDS if kind in entry]
    if len(kinds) != 1:
        raise InputError(f"{where}: give exactly one of {', '.join(KINDS)}")
    kind, domain = kinds[0], entry[kinds[0]]
    numeric = kind in ("integer", "real")
    if not isinstance(domain, list) or any(type(v) not in _SCALAR[: 3 if numeric else 4] for v in domain):
        raise InputError(f"{where}.{kind}: write a list of {'two bounds' if numeric else 'plain values'}")
    if "digits" in entry and (kind != "real" or not 0 <= entry["digits"] <= 15):
        raise InputError(f"{where}.digits: only a real has digits, from 0 to 15")
    return Parameter(
        name,
        kind,
        tuple(read_bound(value, where) if numeric else value for value in domain),
        place,
        log=entry.get("log", False),
        digits=entry.get("digits"),
        switch=entry.get("switch"),
        condition=Expression(entry["when"], f"{where}.when") if "when" in entry else None,
        default=entry.get("default"),
    )


def read_bound(bound: str | float, place: str) -> float | Expression:
    """A number, or an expression if it names other parameters."""
    if not isinstance(bound, str):
        return bound
    expression = Expression(bound, place)
    if expression.names:
        return expression
    if (number := expression.number({})) is None:
        raise InputError(f'{place}: the bound "{bound}" is not a number')
    return int(number) if number.is_integer() else number


def write_table(parameters: Sequence[Parameter], forbidden: Sequence[Expression]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for p in parameters:
        entry = {
            p.kind: [value.text if isinstance(value, Expression) else value for value in p.domain],
            "log": p.log or None,
            "digits": p.digits,
            "switch": p.switch,
            "when": p.condition and p.condition.text,
            "default": p.default,
        }
        table[p.name] = {key: value for key, value in entry.items() if value is not None}
    return table | ({"forbidden": [rule.text for rule in forbidden]} if forbidden else {})
