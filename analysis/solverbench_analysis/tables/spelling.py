"""One cell as people type it: a name, a number or a gap."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from solverbench_analysis.errors import InputError
from solverbench_analysis.wording import comma_list

BLANKS = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"})

# Zero-width marks, control characters and a terminal's colour codes.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b\x00-\x08\x0e-\x1b\x7f]")
_FULL_WIDTH = str.maketrans("．，＋－％", ".,+-%")
_GUARDED = re.compile(r"'+[=+\-@]")
_SPACED = re.compile(r"[+-]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
# 1,234 and 1.234 are each a thousand times the other, depending on who wrote them.
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = r"(?:[+\-−]?[.,]?\d[\d.,]*(?:e[+\-−]?\d+)?%?|nan|inf)"
_ANNOTATED = re.compile(
    rf"\**({_NUMBER})\**(?: ?s)? ?((?:±|\+/?-|\$?\\pm\$?) ?{_NUMBER}|[(\[] ?±? ?{_NUMBER} ?[)\]])?"
    r"(?: ?\(\d+(?:\.5)?\))?(?: ?\(?[+\-−–=≈~*†‡]+\)?)?",
    re.IGNORECASE,
)


def text_of(cell: object) -> str:
    """A cell as text, without stray spaces or the apostrophe that keeps a spreadsheet from running it."""
    if isinstance(cell, float):
        if math.isnan(cell):
            return ""
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else str(cell)
    text = "" if cell is None else str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = " ".join(text.split())
    return text[1:] if text.startswith("'") and _GUARDED.match(text) else text


def key_of(name: str) -> str:
    """What is left of a name without case, spaces and punctuation. IGD+ stays apart from IGD."""
    return re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKC", name).casefold())


def is_blank(text: str) -> bool:
    return text.casefold() in BLANKS


def leading_number(cell: object) -> object:
    """The 1.1 of "1.1 ± 0.2" or "1.1 (0.2) +". Any other cell stays as it is."""
    found = _ANNOTATED.fullmatch(text_of(cell)) if isinstance(cell, str) else None
    return found[1] if found else cell


def has_spread(text: str) -> bool:
    found = _ANNOTATED.fullmatch(text)
    return found is not None and found[2] is not None


def find_name(wanted: str, names: Sequence[str], loosely: bool = True) -> str | None:
    """The one name that was meant: as written, else in another case, else with other punctuation."""
    for form in (str, str.casefold, key_of) if loosely else (str, str.casefold):
        target = form(text_of(wanted))
        found = [name for name in names if form(name) == target]
        if target and len(found) == 1:
            return found[0]
    return None


def listed(entry: str, names: Sequence[str]) -> list[str]:
    """What one entry of an option lists. A comma separates two, unless it is part of a name."""
    return [entry] if find_name(entry, names) else re.split(r",(?![^\[(]*[\])])", entry)


def names_in(wanted: Sequence[str], names: Sequence[str], exact: bool = False) -> list[str]:
    """Those of the names that an option lists. It may list others too."""
    parts = [part for entry in wanted if entry for part in listed(entry, names)]
    return list(dict.fromkeys(filter(None, (find_name(part, names, not exact) for part in parts))))


def choose_names(wanted: Sequence[str], names: Sequence[str], place: str, noun: str) -> list[str]:
    """The names that an option lists, which must all exist."""
    chosen = []
    for entry in wanted:
        for part in listed(entry, names):
            name = find_name(part, names)
            if name is None:
                raise InputError(f'{place}: there is no {noun} "{part}"; choose from {comma_list(names, 30)}')
            chosen.append(name)
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    grouped: bool = False  # the other mark is known to separate thousands

    def number(self, text: str) -> float | None:
        """The value, or None for anything but a number in this notation. 85% is 0.85."""
        other = "," if self.decimal == "." else "."
        if not text.isascii():
            text = text.translate(_FULL_WIDTH).replace("−", "-").replace("–", "-").replace("∞", "inf")
        if text.endswith("%"):
            share = self.number(text.rstrip("% "))
            return None if share is None else share / 100
        if other in text:
            if not (self.grouped and _GROUPED[self.decimal].fullmatch(text)):
                return None
            text = text.replace(other, "")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            return self.number(re.sub("[ '’]", "", text)) if _SPACED.fullmatch(text) else None
        return None if math.isnan(value) or "_" in text else value

    def fault(self, text: str) -> str:
        """Why the text is no number, and the way out."""
        if is_doubtful(text):
            return f'"{text}" is ambiguous; give the decimal mark with --decimal . or --decimal ,'
        if is_number(text):
            mark = "comma" if self.decimal == "," else "point"
            return f'"{text}" does not fit the decimal {mark} of the other numbers'
        if leading_number(text) != text:
            return f'"{text}" is not a number; to read it as {leading_number(text)}, add --leading-number'
        return f'"{text[:60]}" is not a number'


_NOTATIONS = (Notation(".", grouped=True), Notation(",", grouped=True))


def is_number(text: str) -> bool:
    """Whether it is a number in any notation."""
    return any(notation.number(text) is not None for notation in _NOTATIONS)


def is_doubtful(text: str) -> bool:
    return _DOUBTFUL.fullmatch(text) is not None


def _proved(texts: Sequence[str]) -> Notation | None:
    """The notation that most cells prove, if any does."""
    votes = {".": 0, ",": 0}
    grouped = False
    marked = (text for text in texts if ("," in text or "." in text) and not is_doubtful(text))
    for text in islice(marked, 2000):
        for notation in _NOTATIONS:
            if notation.number(text) is not None:
                votes[notation.decimal] += 1
                grouped |= _GROUPED[notation.decimal].fullmatch(text) is not None
    return Notation(max(votes, key=votes.__getitem__), grouped) if any(votes.values()) else None


def notation_of(texts: Sequence[str], separator: str | None, neighbours: Sequence[str] = ()) -> Notation:
    """What a column's cells prove, else what other columns' do, else what goes with the separator."""
    own, other = _proved(texts), _proved(neighbours)
    if own and other and own.decimal == other.decimal:
        return Notation(own.decimal, own.grouped or other.grouped)
    if own:
        return own
    if other and (other.grouped or any(other.decimal in text for text in texts)):
        return other
    if separator != ";":
        return Notation(".")
    if any("," in text for text in texts):
        return Notation(",")
    # Beside 426, in a file from a country of decimal commas, 7.542 may well be 7542.
    whole = [len(text) for text in texts if text.isdigit() and text != "0"]
    return Notation("," if whole and max(whole) <= 3 and any(map(is_doubtful, texts)) else ".")
