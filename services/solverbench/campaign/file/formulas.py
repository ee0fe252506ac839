"""Arithmetic over an instance's features, such as "0.24 * n". Python's parser reads it, and nothing runs it."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

MAX_LENGTH = 500
Value = float | str

FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min, "max": max, "abs": abs, "round": round, "floor": math.floor, "ceil": math.ceil,
    "sqrt": math.sqrt, "exp": math.exp, "log": math.log, "log2": math.log2, "log10": math.log10,
}  # fmt: skip
ARITHMETIC: dict[type, Callable[..., float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: math.pow,
    ast.USub: operator.neg, ast.UAdd: operator.pos,
}  # fmt: skip
ORDERINGS: dict[type, Callable[[float, float], bool]] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip
# Quoted text is matched so that it is left alone.
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\^|(?<![\w.])(?P<number>\d+\.?\d*|\.\d+)\s*(?P<unit>[A-Za-z]+)\b""")


class Formula:
    """Raises ValueError for text that is not one. A number may have one of the `units`, as in "30s + 2m * n"."""

    def __init__(self, text: str, units: Mapping[str, float]) -> None:
        def spelt_out(token: re.Match[str]) -> str:
            if token["unit"] and token["unit"].lower() in units:
                return f"({token['number']} * {units[token['unit'].lower()]})"
            return "**" if token[0] == "^" else token[0]

        if len(text) > MAX_LENGTH:
            raise ValueError(f"an expression has at most {MAX_LENGTH} characters")
        try:
            self._tree = ast.parse(_TOKEN.sub(spelt_out, " ".join(text.split())), mode="eval").body
        except (SyntaxError, MemoryError, RecursionError):
            raise ValueError("it cannot be read as an expression") from None
        self.names = frozenset(_names(self._tree))

    def value(self, features: Mapping[str, Value]) -> float:
        """Raises KeyError for a feature that is needed and missing, and ValueError where there is no number."""
        try:
            return _number(self._tree, features)
        except ZeroDivisionError:
            raise ValueError("it divides by zero") from None
        except OverflowError:
            raise ValueError("the number is too large") from None
        except TypeError:
            raise ValueError("a function has the wrong number of arguments") from None


def _names(node: ast.expr) -> set[str]:
    """The features that it uses. Whatever is not listed here is refused."""
    match node:
        case ast.Name(name):
            return {name}
        case ast.Constant(value) if type(value) in (int, float, str):
            return set()
        case ast.UnaryOp(op, operand) if type(op) in ARITHMETIC:
            parts = [operand]
        case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
            parts = [left, right]
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            parts = arguments
        case ast.IfExp(ast.Compare(left, [op], [right]), yes, no) if type(op) in (
            *ORDERINGS,
            ast.Eq,
            ast.NotEq,
        ):
            parts = [left, right, yes, no]
        case _:
            raise ValueError(
                f"an expression has only numbers, features, + - * / // % ^, A if X < Y else B, "
                f"and the functions {', '.join(FUNCTIONS)}"
            )
    return {name for part in parts for name in _names(part)}


def _value(node: Any, features: Mapping[str, Value]) -> Value:
    match node:
        case ast.Name(name):
            return features[name]
        case ast.Constant():
            return node.value if isinstance(node.value, str) else float(node.value)  # type: ignore[arg-type]
        case ast.UnaryOp(op, operand):
            return ARITHMETIC[type(op)](_number(operand, features))
        case ast.BinOp(left, op, right):
            return ARITHMETIC[type(op)](_number(left, features), _number(right, features))
        case ast.Call(ast.Name(name), arguments):
            return float(FUNCTIONS[name](*(_number(one, features) for one in arguments)))
    return _value(node.body if _holds(node.test, features) else node.orelse, features)


def _holds(test: ast.Compare, features: Mapping[str, Value]) -> bool:
    kind, sides = type(test.ops[0]), (test.left, test.comparators[0])
    if kind in ORDERINGS:
        return ORDERINGS[kind](*(_number(side, features) for side in sides))
    left, right = (_value(side, features) for side in sides)
    if isinstance(left, str) != isinstance(right, str):
        raise ValueError("it compares text with a number")
    return (left == right) == (kind is ast.Eq)


def _number(node: ast.expr, features: Mapping[str, Value]) -> float:
    value = _value(node, features)
    if isinstance(value, str):
        raise ValueError(f'"{value}" is not a number')
    return value
