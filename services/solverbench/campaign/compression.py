"""Compressed instance files: their plain names, bytes and hashes."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from solverbench.campaign import digests
from solverbench.settings.folders import cache_folder

CHUNK_BYTES = 2**22
REMEMBERED_FROM = 1_000_000  # plain bytes; a smaller file is unpacked again


def zstd_module() -> Any:
    """Imported only for the campaigns that need it."""
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def _open_zstd(file: Any) -> Any:
    zstd = zstd_module()
    longest = zstd.DecompressionParameter.window_log_max  # by default, what `zstd --long` wrote is refused
    return zstd.open(file, options={longest: longest.bounds()[1]})


FORMATS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": _open_zstd,
}


class DamagedArchive(Exception):
    pass


class ArchiveTooLarge(Exception):
    pass


def format_of(name: str) -> str | None:
    suffix = os.path.splitext(name)[1].lower()
    return suffix if suffix in FORMATS else None


def unpacked(chunks: Iterable[bytes], kind: str, most: int) -> Iterator[bytes]:
    """The plain bytes of an archive of one of the FORMATS, which may be `most` in all."""
    source = _Chunks(chunks)
    own_error = zstd_module().ZstdError if kind == ".zst" else lzma.LZMAError
    with FORMATS[kind](io.BufferedReader(source)) as file:
        while True:
            try:
                data = file.read(CHUNK_BYTES)
            except (EOFError, OSError, zlib.error, own_error) as error:
                if getattr(error, "errno", None):  # the disk's, and not the format's
                    raise
                raise DamagedArchive(str(error)) from None
            if (most := most - len(data)) < 0:
                raise ArchiveTooLarge
            if not data:
                break
            yield data
    if source.is_empty:  # which gzip takes for an archive of no files
        raise DamagedArchive("it is empty")


def plain_content(path: Path, sha256: str, kind: str, most: int) -> tuple[str, int]:
    """The hash and size of what the archive with this hash holds. Those of a large one are remembered."""
    note = cache_folder() / "unpacked" / f"{sha256}{kind}.txt"
    with suppress(OSError, ValueError):
        digest, written = note.read_text().split()
        if int(written) > most:
            raise ArchiveTooLarge
        return digest, int(written)
    seen, size = hashlib.sha256(), 0
    for data in unpacked(digests.chunks(path), kind, most):
        seen.update(data)
        size += len(data)
    if digests.of_file(path) != sha256:
        raise DamagedArchive("it changed while it was read")
    if size >= REMEMBERED_FROM:
        with suppress(OSError):  # without a cache folder, it is unpacked again next time
            note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=note.parent, delete=False) as draft:
                print(seen.hexdigest(), size, file=draft)
            os.replace(draft.name, note)
    return seen.hexdigest(), size


class _Chunks(io.RawIOBase):
    """Chunks of bytes as a file."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")
        self.is_empty = True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
        part, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(part)] = part
        self.is_empty &= not part
        return len(part)
