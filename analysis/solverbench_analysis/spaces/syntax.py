"""A parser for the small part of R that irace's files use. The text is never run as code."""

import re
from dataclasses import dataclass
from typing import Any

from solverbench_analysis.errors import InputError

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?
    |(?P<string>{QUOTED})
    |(?P<name>[A-Za-z._][\w.]*|`[^`]+`)
    |(?P<sign>%in%|%%|%/%|\|\||&&|[=!<>]=|[-+*/^:<>|&!()\[\],]))""",
    re.VERBOSE,
)
_SYNONYMS = {"||": "|", "or": "|", "&&": "&", "and": "&", "not": "!", "in": "%in%"}
_CONSTANTS = {"TRUE": True, "FALSE": False, "true": True, "false": False, "NA": None, "NULL": None}
_PRECEDENCE = {"|": 1, "&": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, "%%": 7, "%/%": 7, ":": 8, "^": 10}
_PRECEDENCE |= dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 4)
_PREFIX = {"!": 3, "-": 9, "+": 9}
MAX_DEPTH = 200


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Call:
    """A function or an operator. An argument is a Name, a Call or a constant."""

    function: str
    arguments: tuple[Any, ...]


def unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[:1] in ("'", '"') else text


def without_comment(line: str) -> str:
    """Cut a line at the first # outside quotes."""
    for match in re.finditer(f"{QUOTED}|#", line):
        if match[0] == "#":
            return line[: match.start()].strip()
    return line.strip()


def parse(text: str, place: str) -> Any:
    parser = _Parser(text, place)
    tree = parser.expression(0, 0)
    if parser.tokens:
        raise parser.error(f'unexpected "{parser.tokens[-1][1]}"')
    return tree


class _Parser:
    def __init__(self, text: str, place: str) -> None:
        self._text, self._place = text.strip(), place
        self.tokens: list[tuple[str | None, str]] = []  # the next one is last
        position = 0
        while position < len(self._text):
            match = _TOKEN.match(self._text, position)
            if match is None or match.lastgroup is None:
                found = self._text[position:].lstrip()[0]
                raise self.error(f'unexpected "{found}"' + ("; compare with ==" if found == "=" else ""))
            word = match[match.lastgroup]
            self.tokens.append(("sign", _SYNONYMS[word]) if word in _SYNONYMS else (match.lastgroup, word))
            position = match.end()
        self.tokens.reverse()

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._place}: cannot read `{self._text[:120]}`: {cause}")

    def _accept(self, sign: str) -> bool:
        found = self.tokens[-1:] == [("sign", sign)]
        if found:
            self.tokens.pop()
        return found

    def expression(self, floor: int, depth: int) -> Any:
        tree = self._operand(depth)
        while self.tokens and _PRECEDENCE.get(sign := self.tokens[-1][1], 0) > floor:
            self.tokens.pop()
            depth += 1
            tree = Call(sign, (tree, self.expression(_PRECEDENCE[sign] - (sign == "^"), depth)))
        return tree

    def _operand(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise self.error(f"it is nested more than {MAX_DEPTH} deep")
        if not self.tokens:
            raise self.error("it ends too soon")
        kind, word = self.tokens.pop()
        if kind == "number":
            return float(word)
        if kind == "string":
            return unquote(word)
        if kind == "name":
            if self._accept("("):
                return Call(word, self._arguments(")", depth))
            return _CONSTANTS[word] if word in _CONSTANTS else Name(word.strip("`"))
        if word in _PREFIX:
            operand = self.expression(_PREFIX[word], depth + 1)
            return Call("!", (operand,)) if word == "!" else Call(word, (0.0, operand))
        if word in "([":
            items = self._arguments(")" if word == "(" else "]", depth)
            return items[0] if word == "(" and len(items) == 1 else Call("c", items)
        raise self.error(f'unexpected "{word}"')

    def _arguments(self, closing: str, depth: int) -> tuple[Any, ...]:
        items: list[Any] = []
        while not self._accept(closing):
            if items and not self._accept(","):
                raise self.error(f'a "{closing}" or a comma is missing')
            items.append(self.expression(0, depth + 2))
        return tuple(items)
