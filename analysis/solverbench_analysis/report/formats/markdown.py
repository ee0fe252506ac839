"""Tables and text as GitHub's Markdown."""

import re
from collections.abc import Iterable

from solverbench_analysis.report.tables.table import Entry, Table

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&$#]")


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _cell(cell: Entry) -> str:
    text = escape(cell.text) if cell.value is None else cell.text
    return cell._replace(text=f"**{text}**" if cell.bold else text).plain


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown(table: Table) -> str:
    rule = ("---:" if table.is_numeric(i) else ":---" for i in range(len(table.header)))
    rows = (_line(map(_cell, row)) for row in (*table.rows, *table.footer))
    return "\n".join([escape(table.caption), "", _line(map(escape, table.header)), _line(rule), *rows, ""])
