"""Entries for the folders from which Python imports.

Python lists a folder once, and finds a module missing from it with no further call. So a new file can shadow
one that was read, or satisfy an import that failed. Whole listings would change with every `pip install`,
so only the names that the run asked for count.
"""

import functools
import os
import re

from solverbench_worker.machine import file_hashes
from solverbench_worker.records.accesses import Use
from solverbench_worker.slot.observing import ignored, values
from solverbench_worker.slot.observing.usage import Usages

_INSTALLED = re.compile(r"/(site|dist)-packages(/|$)|/lib(64)?/(python|pypy)\d")
_IMPORT = rb"(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))"
_ANY_IMPORT = re.compile(rb"\b" + _IMPORT + rb"""|(?:import_module|__import__|find_spec)\(\s*["'](\w+)""")
_OPTIONAL_IMPORT = re.compile(rb"try:[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)*[ \t]+" + _IMPORT)
_COMPUTED_IMPORT = re.compile(rb"""(?:import_module|__import__|find_spec)\((?!\s*["'][\w.]+["']\s*[,)])""")
_FAILS_QUIETLY = re.compile(rb"\b(?:except|suppress|find_spec)\b")
_LARGEST_SOURCE = 5_000_000


def searched_folders(usages: Usages) -> set[str]:
    """Empty if no Python ran. Another program may list a folder in the same way, and means all of it."""
    if not usages.imported and not any(
        path.endswith(".pyc") or "/encodings/" in path for path in usages.paths
    ):
        return set()
    return {path for path, usage in usages.paths.items() if Use.SEARCH in usage.uses}


def listed_for_packages(folder: str, usages: Usages) -> bool:
    """Whether Python itself listed a folder on its path in full, for .pth files or pip's records."""
    if os.path.exists(f"{folder}/__init__.py"):
        return False
    return bool(_INSTALLED.search(folder)) or any(".dist-info/" in path for path in usages.paths)


def modules_asked_for(usages: Usages, folders: set[str], from_sources: bool) -> set[str]:
    """A template announces its imports. Of a command we see those that succeed, and read the rest off."""
    names = set(usages.imported)
    for word in usages.words:  # as in python -c
        names |= _own_imports(os.fsencode(word))
    tops = {folder for folder in folders if not os.path.exists(f"{folder}/__init__.py")}
    for path, usage in usages.paths.items():
        if ignored.group_of(path):
            continue
        folder, name = os.path.split(path)
        if folder in tops and (path in folders or (usage.is_read and name.endswith((".py", ".pyc", ".so")))):
            names.add(name.partition(".")[0])
        is_source = name.endswith((".py", ".sh")) or (Use.EXECUTE in usage.uses and Use.READ in usage.uses)
        if from_sources and is_source and usage.is_read and (hashed := file_hashes.stamped_sha256(path)):
            names |= _imports_in(path, hashed[0])
    return names


@functools.lru_cache(maxsize=20_000)
def _imports_in(path: str, stamp: file_hashes.Stamp) -> frozenset[str]:
    """In an installed package, only imports that may fail quietly: the others were seen, or never ran."""
    try:
        with open(path, "rb") as file:
            source = file.read(_LARGEST_SOURCE)
    except OSError:
        return frozenset()
    if _INSTALLED.search(path):
        return frozenset(_names_in(source, _OPTIONAL_IMPORT))
    return frozenset(_own_imports(source))


def _own_imports(source: bytes) -> set[str]:
    """Nothing tells which name was computed, so if its import may have failed quietly, it may have been any."""
    names = _names_in(source, _ANY_IMPORT)
    if _COMPUTED_IMPORT.search(source) and _FAILS_QUIETLY.search(source):
        names.add(values.ANY_MODULE)
    return names


def _names_in(source: bytes, imports: re.Pattern[bytes]) -> set[str]:
    names = set()
    for match in imports.finditer(source):
        for part in b"".join(filter(None, match.groups())).split(b","):
            if word := re.match(rb"\s*(\w+)", part):
                names.add(word[1].decode())
    return names
