"""The campaign's other instances, which a run must not alter either.

They may be many, so the slot lists them in a file, which is read only once a run sets out to alter something.
"""

import functools
import os


def has_content_of(listing: bytes, path: bytes, status: os.stat_result) -> bool:
    """Whether writing to the path, which has that status, would alter one."""
    return any(_is_same(other, status) for other in _namesakes(listing, path))


def has_name_of(listing: bytes, path: bytes) -> bool:
    """Whether removing or replacing the path would take one away."""
    folders = (os.path.realpath(os.path.dirname(other)) for other in _namesakes(listing, path))
    return any(folder == os.path.realpath(os.path.dirname(path)) for folder in folders)


def _namesakes(listing: bytes, path: bytes) -> list[bytes]:
    return _by_name(listing).get(os.path.basename(path), []) if listing else []


@functools.lru_cache(maxsize=4)
def _by_name(listing: bytes) -> dict[bytes, list[bytes]]:
    with open(listing, "rb") as file:
        paths = file.read().split(b"\0")
    found: dict[bytes, list[bytes]] = {}
    for path in paths:
        found.setdefault(os.path.basename(path), []).append(path)
    return found


def _is_same(path: bytes, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), status)
    except OSError:
        return False
