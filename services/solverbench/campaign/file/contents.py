"""What the files of instances hold, by hash. Every archive is unpacked once here, so a damaged one is found."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from solverbench.campaign import compression, digests
from solverbench.campaign.file import spec
from solverbench.campaign.instance_file import Archive, InstanceFile
from solverbench.errors import InputError
from solverbench_analysis.wording import byte_size

MOST_THREADS = 8


def describe_files(places: Mapping[Path, str], table: spec.InstancesSection) -> dict[Path, InstanceFile]:
    """`places` gives each file's key in the campaign file, for messages."""

    def describe(path: Path) -> InstanceFile:
        place = f"{places[path]}: {path}"
        try:
            return _describe(path, table)
        except OSError as error:
            raise InputError(f"{place}: {error.strerror}") from None
        except compression.DamagedArchive as error:
            raise InputError(
                f"{place} cannot be unpacked ({error}); get a new copy, or set instances.decompress = false"
            ) from None
        except compression.ArchiveTooLarge:
            raise InputError(
                f"{place} unpacks to more than {byte_size(table.max_unpacked)}; raise instances.max_unpacked"
            ) from None

    archives = [path for path in places if _format(path, table)]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        found = dict(zip(archives, pool.map(describe, archives), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    return {path: found.get(path) or describe(path) for path in places}


def _format(path: Path, table: spec.InstancesSection) -> str | None:
    return None if table.decompress is False else compression.format_of(path.name)


def _describe(path: Path, table: spec.InstancesSection) -> InstanceFile:
    sha256, size, kind = digests.of_file(path), path.stat().st_size, _format(path, table)
    if kind is None:
        return InstanceFile(path=str(path), name=path.name, sha256=sha256, size=size)
    packed = Archive(format=kind, sha256=sha256, size=size)
    sha256, size = compression.plain_content(path, sha256, kind, table.max_unpacked)
    return InstanceFile(path=str(path), name=path.stem, sha256=sha256, size=size, packed=packed)
