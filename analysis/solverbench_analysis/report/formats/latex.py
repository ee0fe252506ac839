"""Tables and text as LaTeX that needs only array, booktabs and longtable, and is plain ASCII."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from solverbench_analysis.report.tables.table import Entry, Table

MOST_LINES = 40  # of a table that floats
LINE = 104  # characters that fit across 6.5 inches at \footnotesize
NARROWEST = 16  # characters, of a column whose words wrap
EM = 0.53  # a character's usual width
# Opens a box that is scaled down to a narrower text block, where the paper has loaded graphicx.
_SHRINK = (
    r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
)

_SYMBOLS = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ they would be read as its options
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\`{}",
    "–": "--", "—": "---", "−": "$-$", "†": r"\dag{}", "…": r"\ldots{}", "×": r"$\times$", "±": r"$\pm$",
    "≤": r"$\leq$", "≥": r"$\geq$", "µ": r"$\mu$", "’": "'", "‘": "`", "“": "``", "”": "''", "ß": r"\ss{}",
    "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ı": r"\i{}",
    "²": "$^2$", "³": "$^3$", "∞": r"$\infty$", "®": r"\textregistered{}", "™": r"\texttrademark{}",
    "‡": r"\ddag{}",
}  # fmt: skip
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"  # LaTeX calls these by their Unicode names
_SYMBOLS |= {c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in _GREEK if c.islower()}
_SYMBOLS |= {c: f"$\\{unicodedata.name(c).split()[-1].title()}$" for c in _GREEK if c.isupper()}
_SYMBOLS |= {"λ": r"$\lambda$", "Λ": r"$\Lambda$"}
# Up to punctuation or a capital that starts a word; failing those, eight characters.
_PIECE = re.compile(
    r"[^A-Z_/,=[-]{1,15}[_/,=[-]|[^_/,=[-]{0,7}?(?:[_/,=[-]|[a-z](?=[A-Z]))|[a-z]{9,15}|.{1,8}", re.S
)
_NUMBER = re.compile(r"(-?)(?:(inf)|(\d+(?:\.\d+)?)(?:e([+-]?\d+))?)")


@lru_cache(maxsize=4096)
def _character(c: str) -> str:
    if c in _SYMBOLS:
        return _SYMBOLS[c]
    if not c.isprintable():
        return " "
    if c.isascii():
        return c
    base, *accents = list(unicodedata.normalize("NFD", c))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return f"{{[}}U+{ord(c):04X}{{]}}"  # pdflatex would stop at it


def escape(text: str, longest_word: int = 22) -> str:
    """Text that LaTeX prints as it is. A longer word than that may wrap, at its punctuation if it has any."""
    words = []
    for word in unicodedata.normalize("NFC", text).split(" "):
        pieces = _PIECE.findall(word) if _length(word) > longest_word else [word]
        words.append(r"\allowbreak{}".join(map(_piece, pieces)))
    return " ".join(words)


def _piece(text: str) -> str:
    ligatures = (c == following and c in "-'," for c, following in zip(text, text[1:] + " ", strict=False))
    return "".join(_character(c) + "{}" * ligature for c, ligature in zip(text, ligatures, strict=False))


def _formula(match: re.Match[str]) -> str:
    sign, infinite, mantissa, power = match.groups()
    if not (sign or infinite or power):
        return match[0]
    body = r"\infty" if infinite else rf"{mantissa}{{\times}}10^{{{int(power)}}}" if power else mantissa
    return rf"\ensuremath{{{sign}{body}}}"


@lru_cache(maxsize=65536)
def numbers(text: str) -> str:
    """Our own text of numbers, with true minus signs and powers of ten."""
    return _NUMBER.sub(_formula, escape(text))


class _Column(NamedTuple):
    place: int
    numeric: bool
    longest: int  # cell, in characters
    width: int  # that it is given

    @property
    def specification(self) -> str:
        if self.numeric or self.longest <= self.width:
            return "r" if self.numeric else "l"
        return rf">{{\raggedright\arraybackslash}}p{{{self.width * EM:.1f}em}}"

    def title(self, text: str) -> str:
        if _length(text) <= self.width:
            return escape(text)
        side = "raggedleft" if self.numeric else "raggedright"
        return rf"\parbox[b]{{{self.width * EM:.1f}em}}{{\{side} {escape(text, NARROWEST - 4)}}}"

    def cell(self, cell: Entry) -> str:
        text = (
            escape(cell.text, NARROWEST - 4 if self.longest > self.width else LINE)
            if cell.value is None
            else numbers(cell.text)
        )
        if cell.bold:
            text = rf"\textbf{{\boldmath {text}}}" if "ensuremath" in text else rf"\textbf{{{text}}}"
        return " ".join(
            filter(None, (text, cell.aside and numbers(cell.aside), cell.mark and f"${cell.mark}$"))
        )


def _length(text: str) -> int:
    """In characters of the usual width, once powers of ten are written out."""
    wide = 0.45 * sum(map(str.isupper, text)) + 0.45 * sum(map(text.count, "MWmw"))
    return len(text) + round(wide) + 2 * len(re.findall(r"\de-?\d", text))


def _breadth(columns: Sequence[_Column]) -> float:
    return sum(column.width + 1.5 for column in columns)


def _groups(table: Table) -> list[list[_Column]]:
    """The columns of each part. Words wrap before a table is split, and every part repeats the labels."""
    full = [
        _Column(i, table.is_numeric(i), longest, max(longest, min(_length(title), NARROWEST)))
        for i, (title, longest) in enumerate(zip(table.header, table.widths(_length), strict=True))
    ]

    def narrowed(most: int) -> list[_Column]:
        return [c if c.numeric else c._replace(width=min(c.width, most)) for c in full]

    for most in range(LINE, NARROWEST - 1, -1):
        if _breadth(narrowed(most)) <= LINE:
            return [narrowed(most)]
    columns = narrowed(LINE // 3 // table.labels)
    groups = [columns[: table.labels + 1]]
    for column in columns[table.labels + 1 :]:
        if _breadth([*groups[-1], column]) > LINE:
            groups.append(columns[: table.labels])
        groups[-1].append(column)
    return groups


def fragment(table: Table) -> str:
    """A float, or a longtable when there are many rows. Too many columns for a page make several."""
    groups, parts = _groups(table), []
    for part, columns in enumerate(groups, 1):
        caption = table.caption if part == 1 else f"{table.title}, continued ({part} of {len(groups)})."
        label = f"tab:{table.name}" + f"-{part}" * (part > 1)
        lines = len(table.rows) * max(math.ceil(column.longest / max(column.width, 1)) for column in columns)
        floats = lines <= MOST_LINES and len(groups) <= 4
        parts.append(_part(table, columns, rf"\caption{{{escape(caption)}}}\label{{{label}}}", floats))
    return "% Needs \\usepackage{array,booktabs,longtable}\n" + "\n".join(parts)


def _part(table: Table, columns: Sequence[_Column], caption: str, floats: bool) -> str:
    def lines(rows: Sequence[Sequence[Entry]]) -> list[str]:
        return [" & ".join(column.cell(row[column.place]) for column in columns) + r" \\" for row in rows]

    specification = "".join(column.specification for column in columns)
    titles = " & ".join(column.title(table.header[column.place]) for column in columns)
    head = [r"\toprule", titles + r" \\", r"\midrule"]
    body = [
        *lines(table.rows),
        *([r"\midrule", *lines(table.footer)] if table.footer else []),
        r"\bottomrule",
    ]
    padding = 6 if _breadth(columns) + 1.5 * len(columns) <= LINE else 3
    size = rf"\footnotesize\setlength{{\tabcolsep}}{{{padding}pt}}"
    if floats:
        kind = "table" if _breadth(columns) <= LINE / 2 else "table*"  # across both columns, if there are two
        opening = [rf"\begin{{{kind}}}[htbp]", r"\centering", caption, r"\smallskip" + size, _SHRINK]
        tabular = [rf"\begin{{tabular}}{{{specification}}}", *head, *body, r"\end{tabular}}"]
        return "\n".join([*opening, *tabular, rf"\end{{{kind}}}", ""])
    opening = [r"\begingroup" + size, rf"\begin{{longtable}}{{{specification}}}", caption + r" \\"]
    heads = [*head, r"\endfirsthead", *head, r"\endhead"]
    return "\n".join([*opening, *heads, *body, r"\end{longtable}", r"\endgroup", ""])
