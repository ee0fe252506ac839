"""Which of a program's shipped files the campaign itself names. Only names are compared, and no file is opened."""

import posixpath
import shlex
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from solverbench_worker.machine.scratch import ABOVE


def shipped_name(relative: str) -> str:
    """A path from the campaign's folder, as the file is called among the shipped ones."""
    return "/".join(ABOVE if part == ".." else part for part in posixpath.normpath(relative).split("/"))


def relative_path(name: str) -> str:
    return "/".join(".." if part == ABOVE else part for part in name.split("/"))


def named_by_words(files: Collection[str], command: Sequence[str] | None, python: str | None) -> set[str]:
    """The files that a command's words name, alone or by their folder, or the module of a function."""
    if python:
        module = python.partition(":")[0].replace(".", "/")
        return {f"{module}.py", f"{module}/__init__.py"}.intersection(files)
    named = set()
    for word in command or ():
        for text in filter(None, {word, word.rpartition("=")[2]}):
            name = shipped_name(text)
            if name in files:
                named.add(name)
            elif "/" in text and set(name.split("/")) != {ABOVE}:
                named.update(file for file in files if file.startswith(f"{name}/"))
    return named


def relative_interpreter(written: str | Sequence[str] | None, command: Sequence[str] | None) -> str | None:
    """Of all the programs that a relative path can name, loading spells out only an environment's interpreter."""
    if not written or not command or not posixpath.isabs(command[0]):
        return None
    first = shlex.split(written)[0] if isinstance(written, str) else written[0]
    return None if first.startswith(("/", "~")) else posixpath.normpath(first)


def named_by_globs(files: Collection[str], patterns: Iterable[str]) -> set[str]:
    """What `files` matched, for a stored plan whose folder is not at hand."""
    named = set()
    for pattern in map(shipped_name, patterns):
        inside = [] if any(sign in pattern for sign in "*?[") else [*pattern.split("/"), "**"]
        for file in files:
            if file == pattern or _matches(file.split("/"), inside or pattern.split("/")):
                named.add(file)
    return named


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """As `glob` does it: only a pattern that begins with a dot matches a hidden name."""
    if not parts or not pattern:
        return not parts and pattern in ([], ["**"])
    visible = pattern[0].startswith(".") or not (parts[0].startswith(".") or parts[0] == ABOVE != pattern[0])
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or (visible and _matches(parts[1:], pattern))
    return visible and fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
