"""An instance's files on this machine: where they lie, or else fetched and unpacked into the cache."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from solverbench.campaign import compression, digests
from solverbench.campaign.instance_file import InstanceFile
from solverbench.campaign.planned_code import ShippedFile
from solverbench.campaign.planned_instance import Instance
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.provisioning import differs
from solverbench_worker.errors import SetupError


class InstancePaths(NamedTuple):
    instance: Path
    companions: dict[str, Path]


@contextmanager
def at_hand(instance: Instance, cache: FileCache, in_place: bool) -> Iterator[InstancePaths]:
    """`in_place` says that this machine sees the campaign's own files."""
    files, companions = instance.files, instance.companions or {}
    for file in files if in_place else ():
        if (found := digests.of_installed(file.path, {})) != file.stored.sha256:
            raise SetupError(differs(file.path, found and found[:12], file.stored.sha256[:12]))
    if in_place and not instance.is_staged:
        yield InstancePaths(Path(instance.path), {name: Path(file.path) for name, file in companions.items()})
        return
    with ExitStack() as held:
        # Each has an entry of its own, so that a companion of many instances is fetched once.
        paths = [held.enter_context(_cached(file, cache, in_place)) for file in files]
        together = {file.name: path for file, path in zip(files, paths, strict=True) if file.beside}
        if len(together) > 1:
            folder = held.enter_context(cache.linked(together))
            paths = [
                folder / file.name if file.beside else path for file, path in zip(files, paths, strict=True)
            ]
        yield InstancePaths(paths[0], dict(zip(companions, paths[1:], strict=True)))


@contextmanager
def _cached(file: InstanceFile, cache: FileCache, in_place: bool) -> Iterator[Path]:
    def fetch(_: str) -> Iterable[bytes]:
        stored = digests.chunks(file.path) if in_place else cache.fetch(file.stored.sha256)
        return compression.unpacked(stored, file.packed.format, file.size) if file.packed else stored

    with ExitStack() as held:
        try:
            folder = held.enter_context(
                cache.folder({file.name: ShippedFile(sha256=file.sha256, executable=False)}, fetch, file.size)
            )
        except (compression.DamagedArchive, compression.ArchiveTooLarge):
            name = os.path.basename(file.path)
            raise SetupError(f"the copy of {name} is missing or damaged; submit the campaign again") from None
        yield folder / file.name
