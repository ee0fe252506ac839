"""The container: a ZIP file whose manifest lists every member with its hash. Nothing is ever extracted by name."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from solverbench import __version__
from solverbench.errors import InputError

FORMAT = 2
KIND = "solverbench bundle"
MANIFEST = "manifest.json"
MAX_DOCUMENT = 500_000_000  # of a member that is read whole
MAX_TOTAL = 500 * 10**9
# What zipfile and json raise on bytes that are not what they should be.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, LookupError, TypeError)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write that takes the path's place only once it is whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{error.filename2 or error.filename or path}: {error.strerror}") from None


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.members: dict[str, str] = {}

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        digest = hashlib.sha256()
        with self.archive.open(name, "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        self.members[name] = digest.hexdigest()

    def add_json(self, name: str, value: object) -> None:
        self.add(name, [json.dumps(value).encode()])


@contextmanager
def writing(path: Path) -> Iterator[Writer]:
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        yield (writer := Writer(archive))
        manifest = {"kind": KIND, "format": FORMAT, "solverbench": __version__, "members": writer.members}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))


class Reader:
    """Opening checks every member, so that damage is found before any number is shown."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise InputError(f"{path}: there is no such file")
        with self.undamaged("the archive"):
            self.archive = zipfile.ZipFile(path)
            if sum(member.file_size for member in self.archive.infolist()) > MAX_TOTAL:
                raise InputError(f"{path}: it unpacks to more than the limit of {MAX_TOTAL // 10**9} GB")
            manifest = self._whole(MANIFEST) if MANIFEST in self.archive.namelist() else None
            if not isinstance(manifest, dict) or manifest.get("kind") != KIND:
                raise InputError(f"{path}: this is not a bundle; `solverbench export` writes one")
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{path}: the bundle has format {manifest['format']}, from solverbench "
                    f"{manifest['solverbench']}; upgrade to read it"
                )
            self.members: dict[str, str] = dict(manifest["members"])
        for name, digest in self.members.items():
            with self.undamaged(name), self.archive.open(name) as member:
                if hashlib.file_digest(member, "sha256").hexdigest() != digest:  # type: ignore[call-overload]
                    raise ValueError("it does not match its hash")

    def json(self, name: str) -> Any:
        with self.undamaged(name):
            if name not in self.members:
                raise ValueError("it is missing")
            return self._whole(name)

    def chunks(self, name: str) -> Iterator[bytes]:
        with self.undamaged(name), self.archive.open(name) as member:
            yield from iter(lambda: member.read(2**22), b"")

    def _whole(self, name: str) -> Any:
        if self.archive.getinfo(name).file_size > MAX_DOCUMENT:
            raise ValueError(f"it is larger than the limit of {MAX_DOCUMENT // 10**6} MB")
        return json.loads(self.archive.read(name))

    @contextmanager
    def undamaged(self, part: str) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            cause = " ".join(str(error).strip("\"'").split())[:200]
            raise InputError(
                f"{self.path}: the bundle is damaged ({part}: {cause}); get a new copy"
            ) from None
