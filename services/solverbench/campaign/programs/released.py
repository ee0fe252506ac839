"""What 0.1.0 knew of a program. It did not observe runs, so this is all that their reuse can rest on."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from solverbench.campaign import digests
from solverbench.campaign.planned_code import Code, Known
from solverbench.campaign.programs import naming

BLANK = ""  # in place of the hash of a file that was missing or empty, or was taken for a log
LOG_SUFFIXES = (".log", ".out", ".err", ".pid", ".lock", ".tmp")


def split(stored: Mapping[str, Any], packages: dict[str, str], table: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a Code that tell what its table in the campaign file named from what was guessed."""
    files, command = stored["files"], stored["command"]
    named = naming.named_by_words(files, command, stored["python"])
    named |= naming.named_by_globs(files, _listed(table.get("files", [])))
    declared = {*(command or [])[:1], *_listed(table.get("programs", []))}
    return {
        "suggested": sorted(files.keys() - named),
        "programs": {word: digest for word, digest in stored["programs"].items() if word in declared},
        "relative_program": naming.relative_interpreter(table.get("command"), command),
        "known": Known(programs=stored["programs"], packages=packages, outside=stored.get("outside", {})),
    }


def changed_here(
    known: Known, env: Mapping[str, str], logs: Collection[str] = ()
) -> Iterator[tuple[str, str, str]]:
    """Each installed program, package and data file that differs now: its name, what it was and what it is."""
    for word, was in known.programs.items():
        if (now := digests.of_installed(word, env) or "") != was:
            yield word, was, now
    for module, was in known.packages.items():
        if (now := digests.package_version(module) or "") != was:
            yield module, was, now
    for path, was in known.outside.items():
        if path not in logs and (now := _data_digest(path)) != was:
            yield path, was, now


def changed_files(stored: Code, code: Code) -> set[str]:
    """The shipped files that differ between the two, or that only one has."""
    return {
        name
        for name in stored.files.keys() | code.files.keys()
        if stored.files.get(name) != code.files.get(name)
    }


def _data_digest(path: str) -> str:
    has_content = os.path.isfile(path) and os.access(path, os.R_OK) and os.path.getsize(path)
    return digests.of_file(path) if has_content and not path.lower().endswith(LOG_SUFFIXES) else BLANK


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
