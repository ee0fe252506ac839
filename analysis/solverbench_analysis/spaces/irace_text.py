"""The lines of one of irace's files."""

import re
from pathlib import Path

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.syntax import without_comment

MAX_BYTES = 5_000_000
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])(?=[,;\t])")


def read_lines(path: Path) -> list[tuple[str, str]]:
    """The place and the text of each line that holds more than a comment."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the file is larger than {MAX_BYTES // 10**6} MB")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    lines = []
    for number, raw in enumerate(text.split("\n"), 1):
        place, line = f"{path}:{number}", without_comment(raw)
        if "\ufffd" in line or "\0" in line:
            raise InputError(f"{place}: this is not UTF-8 text; save the file as UTF-8")
        if marker := _SPREADSHEET_ERROR.match(raw):
            raise InputError(
                f"{place}: {marker[0]} is a spreadsheet's error, and would turn the row into a comment"
            )
        lines.append((place, line))
    return [(place, line) for place, line in lines if line]
