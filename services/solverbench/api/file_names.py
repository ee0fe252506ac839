"""Refusing what a Python whose file names are not UTF-8 would get wrong. The command line is never such a Python."""

import sys
import tempfile
from typing import TYPE_CHECKING

from solverbench.errors import InputError

if TYPE_CHECKING:
    from solverbench.campaign.plan import Plan


def require_plain(plan: "Plan") -> None:
    """Solvers get paths in UTF-8. They would miss a file that this Python spells otherwise, and seem to crash."""
    if sys.getfilesystemencoding() == "utf-8":
        return
    names = [plan.folder, tempfile.gettempdir()]
    names += [file.path for instance in plan.instances for file in instance.files]
    names += [name for code in plan.codes for name in (*code.files, *code.programs)]
    if foreign := [name for name in names if not name.isascii()]:
        raise InputError(not_utf8(foreign[0]))


def not_utf8(name: str) -> str:
    return (
        f"{name!r} is not ASCII, and this Python reads file names as {sys.getfilesystemencoding()}; "
        "start it with PYTHONUTF8=1, or use the command line"
    )
