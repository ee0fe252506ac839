"""Working alike under every locale: files, their names and pipes are UTF-8, and the terminal gets what it can show."""

import codecs
import io
import locale
import os
import sys
from typing import Any

import click

ERRORS = "solverbench-stand-in"
STAND_INS = {
    "†": "+", "‡": "#", "±": "+-", "×": "x", "−": "-", "–": "-", "—": "-", "…": "...", "≤": "<=", "≥": ">=",
    "≈": "~", "∞": "inf", "µ": "u", "α": "alpha", "‘": "'", "’": "'", "“": '"', "”": '"',
}  # fmt: skip


def prepare() -> None:
    """For the start of the process. Only a new interpreter can change the encoding of file names."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        words = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, words, os.environ | {"PYTHONUTF8": "1"})
    codecs.register_error(ERRORS, _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_read_by_a_person = stream is sys.stderr or stream.isatty()
            is_ours_to_choose = is_read_by_a_person and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=_encoding() if is_ours_to_choose else None, errors=ERRORS)


class TypedText(click.types.StringParamType):
    """Text from the keyboard, which is in the terminal's encoding. A path is not, and stays the bytes that it is."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = super().convert(value, param, ctx)
        try:
            text.encode()
        except UnicodeEncodeError:
            return os.fsencode(text).decode(_encoding(), "replace")
        return text


def with_typed_text(command: click.Command) -> click.Command:
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = TypedText()
    return command


def _encoding() -> str:
    """Python takes the C locale to mean that none was set, and uses UTF-8 there."""
    return "utf-8" if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX") else locale.getencoding()


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return STAND_INS.get(character) or character.encode("ascii", "backslashreplace").decode(), error.start + 1
