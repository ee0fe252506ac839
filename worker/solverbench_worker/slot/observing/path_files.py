"""What the .pth files of a site folder add to Python's path, as `pip install -e` has them do."""

import os
import re
from collections.abc import Iterable, Iterator

from solverbench_worker.slot.observing import ignored

_FINDER = re.compile(r"import (__editable___\w+_finder)\b")  # setuptools' hook, which maps names to folders
_MAPPING = re.compile(r"^MAPPING\b.*", re.MULTILINE)
_MAPPED_NAME = re.compile(r"""["'](\w+)["']:""")


def names_offered(folder: str, its_names: Iterable[str]) -> Iterator[str]:
    """The names of the files and folders that can be imported through them."""
    for name in its_names:
        path = f"{folder}/{name}"
        if not name.endswith(".pth") or ignored.group_of(path):
            continue
        for line in _text(path).splitlines():
            if finder := _FINDER.match(line):
                mapping = _MAPPING.search(_text(f"{folder}/{finder[1]}.py"))
                yield from _MAPPED_NAME.findall(mapping[0] if mapping else "")
            elif line.strip() and os.access(added := os.path.join(folder, line.rstrip()), os.R_OK):
                yield from os.listdir(added) if os.path.isdir(added) else ()


def is_site_folder(folder: str) -> bool:
    """Elsewhere, Python reads no .pth file, and one may well be a model of PyTorch's."""
    return folder.endswith(("/site-packages", "/dist-packages"))


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).replace("\0", "")
    except OSError:
        return ""
