"""The HTML that a notebook shows. Every text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape


def card(
    title: str, *lines: str | None, header: Sequence[str] = (), rows: Iterable[Iterable[object]] = ()
) -> str:
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    parts += [f"<p>{escape(line)}</p>" for line in lines if line]
    if body := "".join(_row("td", row) for row in rows):
        parts.append(f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>")
    # The classes keep MathJax from reading the $ in a name or a command as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, values: Iterable[object]) -> str:
    cells = "".join(f"<{tag}>{escape(_text(value))}</{tag}>" for value in values)
    return f"<tr>{cells}</tr>"


def _text(value: object) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)
