"""`source` and `build`: from a revision or a working tree to an archive that any worker can build."""

import os
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.file import spec
from solverbench.campaign.file.text import at
from solverbench.campaign.planned_code import Build
from solverbench.campaign.programs import lock_file
from solverbench.campaign.programs.repository import Repository
from solverbench.errors import InputError
from solverbench.settings.folders import cache_folder

MAX_BYTES = 2_000_000_000
MAX_COMMITS = 200
MOST_NAMED = 200  # uncommitted files
KEPT_SECONDS = 86_400  # an archive is needed only until it has been submitted
# A report lists its files in the first, and a store has the second. Neither is source.
OUTPUT_MARKS = (".solverbench-files", "store.sqlite")


def with_ranges_spread(
    file: spec.CampaignFile, folder: Path
) -> tuple[spec.CampaignFile, dict[str, tuple[str, int]]]:
    """An algorithm for each commit of each range, and for each of those its range's name and its place in it."""
    algorithms, places = {}, {}
    for name, table in file.algorithms.items():
        if table.source is None or ".." not in (table.source.rev or ""):
            algorithms[name] = table
            continue
        with at(f"algorithms.{name}: source"):
            commits = _range(Repository.at(table.source.git, folder), str(table.source.rev))
        for place, commit in enumerate(commits):
            member = f"{name}@{commit[:8]}"
            algorithms[member] = table.model_copy(
                update={"source": table.source.model_copy(update={"rev": commit})}
            )
            places[member] = (name, place)
    return file.model_copy(update={"algorithms": algorithms}), places


def _range(repository: Repository, span: str) -> list[str]:
    first, _, last = span.partition("..")
    commits = repository.commits(first or "HEAD", last or "HEAD")
    if not commits:
        raise InputError(f'rev: "{span}" holds no commit; write the older revision first')
    if len(commits) > MAX_COMMITS:
        raise InputError(f'rev: "{span}" holds {len(commits):,} commits, and the limit is {MAX_COMMITS}')
    return commits


def find_build(
    table: spec.AlgorithmSection, campaign_file: Path, in_range: tuple[str, int] | None
) -> tuple[Build | None, dict[str, Path]]:
    """What is to be built, and where its archive is on this machine, by hash."""
    if table.source is None:
        if table.build is not None:
            raise InputError('build: this needs a source, such as source = { git = "." }')
        return None, {}
    with at("source"), tempfile.TemporaryDirectory(prefix="solverbench-") as scratch:
        repository = Repository.at(table.source.git, campaign_file.parent)
        # An edit of the campaign is no edit of the solver.
        campaign = os.path.relpath(os.path.realpath(campaign_file), os.path.realpath(repository.folder))
        not_source = (campaign, os.path.join(os.path.dirname(campaign), lock_file.NAME))
        if table.source.rev is None and not repository.is_bare:
            commit = repository.commit("HEAD") if repository.has("HEAD") else None
            files = dict(_working_tree(repository, Path(scratch)))
            changed = [path for path in repository.uncommitted() if path not in not_source]
            uncommitted = [path for path in changed if not _is_output(repository.folder, path)]
        else:
            commit, uncommitted = repository.commit(table.source.rev or "HEAD"), []
            repository.check_out(commit, Path(scratch))
            files = dict(_files(Path(scratch)))
        for path in not_source:
            files.pop(path, None)
        digest, archive = _archive(files)
    build = Build(
        archive=digest,
        script=table.build or "",
        seconds=table.build_time,
        commit=commit,
        subject=repository.subject(commit) if commit else "",
        uncommitted=tuple(path.encode(errors="replace").decode() for path in uncommitted[:MOST_NAMED]),
        range=in_range[0] if in_range else None,
        place=in_range[1] if in_range else 0,
    )
    return build, {digest: archive}


def _working_tree(repository: Repository, scratch: Path) -> Iterator[tuple[str, Path]]:
    """All that git tracks or would offer to, by its path in the archive."""
    new = [(path, None) for path in repository.untracked() if not _is_output(repository.folder, path)]
    for path, pinned in [*repository.tracked(), *new]:
        path, place = path.rstrip("/"), repository.folder / path
        if not place.is_symlink() and (place / ".git").exists():
            inner = _working_tree(Repository(place), scratch / path)
        elif pinned:
            repository.submodule(path, pinned, repository.folder).check_out(pinned, scratch / path)
            inner = _files(scratch / path)
        else:
            yield from [(path, place)] if place.is_symlink() or place.is_file() else []
            continue
        yield from ((f"{path}/{name}", file) for name, file in inner)


def _is_output(top: Path, path: str) -> bool:
    folders = Path(path).parents[:-1]
    return any((top / folder / mark).exists() for folder in folders for mark in OUTPUT_MARKS)


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    for parent, folders, names in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        for name in [*names, *links]:
            yield os.path.relpath(os.path.join(parent, name), folder), Path(parent, name)


def _archive(files: dict[str, Path]) -> tuple[str, Path]:
    """Its bytes depend on the files' names, contents and execute bits alone."""
    if sum(path.lstat().st_size for path in files.values()) > MAX_BYTES:
        raise InputError(
            f"its files exceed the limit of {MAX_BYTES // 10**9} GB; have git ignore what is not source"
        )
    folder = cache_folder() / "sources"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in folder.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - KEPT_SECONDS:
                old.unlink()
    descriptor, partial = tempfile.mkstemp(dir=folder)
    with (
        open(descriptor, "wb") as file,
        tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name, path in sorted(files.items()):
            _add(archive, name, path)
    digest = digests.of_file(partial)
    return digest, Path(partial).replace(folder / f"{digest}.tar")


def _add(archive: tarfile.TarFile, name: str, path: Path) -> None:
    member = tarfile.TarInfo(name)
    if path.is_symlink():
        member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
        archive.addfile(member)
        return
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        member.size, member.mode = status.st_size, 0o755 if status.st_mode & 0o100 else 0o644
        archive.addfile(member, file)
