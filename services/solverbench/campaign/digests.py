"""Content hashes of values, files, programs and installed packages."""

import functools
import hashlib
import importlib.metadata
import importlib.util
import json
import os
import platform
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from solverbench_worker.machine import file_hashes


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def of_value(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def of_file(path: str | Path) -> str:
    """The file is read again only when it may have changed, so this can be asked before every run."""
    if digest := file_hashes.sha256(path):
        return digest
    with open(path, "rb") as file:  # which says why it cannot be read
        return hashlib.file_digest(file, "sha256").hexdigest()


def chunks(path: str | Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from iter(lambda: file.read(2**22), b"")


def where_installed(word: str, env: Mapping[str, str]) -> str | None:
    return word if os.path.isabs(word) else shutil.which(word, path=env.get("PATH"))


def of_installed(word: str, env: Mapping[str, str]) -> str | None:
    """Of an absolute path, or of a program on PATH. None when it is not there."""
    path = where_installed(word, env)
    return of_file(path) if path and os.path.isfile(path) else None


def package_version(module: str) -> str | None:
    """The version of the package that gives a top-level module, with a hash of its content.

    A version alone misses an edit to a package under development. None when it is not installed.
    """
    if module == "python":
        return platform.python_version()
    spec = importlib.util.find_spec(module)
    if spec is None:
        return None
    roots = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    names = _distributions().get(module, [])
    recorded = sorted(
        (str(file), file.hash.value)
        for name in names
        for file in importlib.metadata.files(name) or []
        if file.hash and file.parts[0].split(".")[0] == module and file.suffix != ".pyc"
    )
    content = recorded or sorted(
        (str(file.relative_to(root)), of_file(file))
        for root in roots
        for file in (root.rglob("*") if root.is_dir() else [root])
        if file.suffix in (".py", ".so")
    )
    version = importlib.metadata.version(names[0]) if names else "unversioned"
    return f"{version} ({of_value(content)[:12]})"


_distributions = functools.cache(importlib.metadata.packages_distributions)
