"""An output folder that knows which of its files an earlier report wrote."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from solverbench_analysis.errors import InputError

LISTING = ".solverbench-files"  # in the format of sha256sum
SUBFOLDERS = ("tables", "figures")


class Folder:
    """A file is ours while its name and hash are in the listing. No other file is ever lost."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        listing = self.path / LISTING
        with _refusing():
            self.listed = set(listing.read_bytes().splitlines(keepends=True) if listing.is_file() else ())

    def _is_ours(self, file: Path) -> bool:
        return _line(file.relative_to(self.path).as_posix(), _digest(file)) in self.listed

    def clear(self) -> None:
        """Remove the last report's page, tables and figures, except those that were edited since."""
        if not self.listed:
            return
        self.remove(["report.html", *(f"{sub}/*" for sub in SUBFOLDERS)])
        with _refusing():
            (self.path / LISTING).unlink(missing_ok=True)

    def remove(self, patterns: Iterable[str]) -> None:
        """Only files that match can go, whatever the listing says, and only those that are ours."""
        with _refusing():
            for file in [file for pattern in patterns for file in self.path.glob(pattern)]:
                if file.is_file() and self._is_ours(file):
                    file.unlink()

    def write(self, name: str, content: str | bytes | Iterable[str]) -> None:
        """Someone else's file of that name is kept as NAME.1.bak. A large text may come in parts."""
        target = self.path / name
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        with _refusing():
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                digest = _save(partial, [content] if isinstance(content, str | bytes) else content)
                if target.is_file() and not self._is_ours(target) and _digest(target) != digest:
                    backups = (target.with_name(f"{target.name}.{n}.bak") for n in itertools.count(1))
                    target.rename(next(backup for backup in backups if not backup.exists()))
                # Listed first, so that a report that is interrupted leaves nothing unlisted.
                with (self.path / LISTING).open("ab") as listing:
                    listing.write(_line(name, digest))
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)


def _save(path: Path, parts: Iterable[str | bytes]) -> str:
    """Returns the file's hash."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for part in parts:
            data = part.encode() if isinstance(part, str) else part
            digest.update(data)
            file.write(data)
    return digest.hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _line(name: str, digest: str) -> bytes:
    return f"{digest}  {name}\n".encode(errors="replace")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename2 or error.filename or "the folder"
        raise InputError(
            f"{place}: cannot write the report ({error.strerror}); choose another folder"
        ) from error
