"""The value that an entry of a read set has on this machine now. Recording and checking both ask here."""

import functools
import hashlib
import os
from collections.abc import Collection, Iterable

from solverbench_worker.machine import file_hashes, private_copy
from solverbench_worker.records.accesses import Use
from solverbench_worker.records.read_set import Kind, Root
from solverbench_worker.slot.observing import library_cache, path_files
from solverbench_worker.slot.observing.places import Places

PYTHONPATH = "$PYTHONPATH"
ANY_MODULE = "*"  # among a read set's modules: it may have tried to import any name
LISTINGS = frozenset((Use.LIST, Use.SEARCH))
_MODULE_ENDINGS = (".py", ".pyc", ".so")
_HASH_ROUNDS = 20_000  # a published hash must not make a short key easy to guess


def current(
    kind: Kind, logical: str, places: Places, modules: Collection[str] = (), written: Collection[str] = ()
) -> str:
    """Empty where nothing is there. `modules` and `written` are those of the read set."""
    if logical.startswith(Root.VARIABLE):
        return _through_variable(kind, logical, places, modules)
    path = places.real(logical)
    if path is None:
        return ""
    match kind:
        case Kind.READ:
            return file_hashes.sha256(path) or ""
        case Kind.LINK:
            return places.logical(os.path.realpath(path)) if os.path.lexists(path) else ""
        case Kind.FOUND_AT:
            return path
        case Kind.LISTED:
            names = [name for name in _names(path) if places.logical(os.path.join(path, name)) not in written]
            return _of_names(names)
        case Kind.MODULES:
            return _of_names(_importable(path, modules))
        case _:
            return "folder" if os.path.isdir(path) else "file" if os.path.exists(path) else ""


def resolve(variable: str, name: str, places: Places) -> str | None:
    """The file that a search path gives for a name."""
    if variable == library_cache.VARIABLE:
        return library_cache.find(name)
    needed = os.X_OK if variable == "PATH" else os.R_OK
    for folder in places.search_path(variable):
        path = f"{folder}/{name}"
        if os.access(path, needed) and os.path.isfile(path):
            return path
    return None


def place_of(path: str | None, places: Places) -> str:
    """The same, by whichever link its folder was reached."""
    if path is None:
        return ""
    folder, name = os.path.split(path)
    return places.logical(os.path.join(os.path.realpath(folder), name))


def _through_variable(kind: Kind, logical: str, places: Places, modules: Collection[str]) -> str:
    variable, _, name = logical[1:].partition("/")
    if kind is Kind.VARIABLE:
        value = places.variables.get(variable)
        return "" if value is None else _salted(places.program.salt, variable, value)
    if kind is Kind.MODULES:
        paths = []
        for folder in places.search_path(variable):
            paths += [places.logical(f"{folder}/{name}") for name in _importable(folder, modules)]
        return _of_names(paths)
    path = resolve(variable, name, places)
    if path is None:
        return ""
    return place_of(path, places) if kind is Kind.FOUND_AT else file_hashes.sha256(path) or ""


def _importable(folder: str, modules: Collection[str]) -> list[str]:
    """In a package, every module. Elsewhere only those that were asked for, so that pip may add others."""
    names = _names(folder)
    if "__init__.py" in names:
        return [name for name in names if name.endswith(_MODULE_ENDINGS) or "." not in name]
    if path_files.is_site_folder(folder):
        names = sorted({*names, *path_files.names_offered(folder, names)} - {"__pycache__"})
    asked_for = [name for name in names if ANY_MODULE in modules or name.partition(".")[0] in modules]
    return [name for name in asked_for if name.endswith(_MODULE_ENDINGS) or "." not in name]


def _names(folder: str) -> list[str]:
    try:
        return sorted(set(os.listdir(folder)) - {"__pycache__", private_copy.ABOVE})
    except OSError:
        return []


def _of_names(names: Iterable[str]) -> str:
    joined = os.fsencode("\0".join(names))
    return hashlib.sha256(joined).hexdigest()[:16] if joined else ""


@functools.lru_cache(maxsize=256)
def _salted(salt: str, name: str, value: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), f"{salt}\0{name}".encode(), _HASH_ROUNDS).hex()
