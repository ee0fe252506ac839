"""From the [instances] table to named, hashed files."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from solverbench.campaign.file import spec
from solverbench.campaign.file.companions import Companions, stem_of
from solverbench.campaign.file.contents import describe_files
from solverbench.campaign.file.text import at, read_text
from solverbench.campaign.instance_file import InstanceFile
from solverbench.campaign.planned_instance import Instance, Phase, by_content
from solverbench.errors import InputError
from solverbench_analysis.tables.instance_values import (
    match_instances,
    read_features,
    read_instance_values,
    solution_files,
)
from solverbench_worker.reading.parsing import printable

SERVED = ("servers.json", "servers.lock", "tls", "postgres", "redis", "postgres.log", "redis.log")
MAX_INSTANCES = 200_000
LISTING = ".solverbench-files"  # as in report.folder, whose import would bring pandas
PATH_LIKE = re.compile(r"\S*\w\.[A-Za-z]\w{0,7}")
PHASES: tuple[Phase, ...] = ("tuning", "test")
T = TypeVar("T")


def find_instances(file: spec.CampaignFile, path: Path) -> tuple[Instance, ...]:
    folder, table = path.parent, file.instances
    own = {path, *(folder / name for name in (table.best_known, table.targets, table.features) if name)}
    if table.best_known and (folder / table.best_known).is_dir():  # CVRPLIB keeps solutions beside instances
        own.update(solution_files(folder / table.best_known))
    companions, listed = Companions(table.companions, folder), []
    for phase in PHASES:
        if source := getattr(table, phase):
            with at(f"instances.{phase}"):
                entries = _entries(source, folder, {_normal(one) for one in own}, companions)
            listed += [(phase, number, *entry) for number, entry in enumerate(entries, start=1)]
    names = _names([(one, extras) for _, _, one, extras in listed], folder)
    best, targets, features = values_by_name(table, folder, names)
    if not table.targets:
        slack = file.analysis.target_gap / 100 * (-1 if file.objective == "maximize" else 1)
        targets = {name: value + slack * abs(value) for name, value in best.items()}
    further = {one: companions.of(one) for _, _, one, _ in listed}
    places = {path: f"instances.with.{key}" for found in further.values() for key, path in found.items()}
    files = describe_files(places | {one: f"instances.{phase}" for phase, _, one, _ in listed}, table)
    instances = [
        Instance(
            name=name,
            phase=phase,
            sha256=files[one].sha256,
            size=files[one].size,
            path=str(one),
            packed=files[one].packed,
            companions=_placed(files[one], {key: files[path] for key, path in further[one].items()}),
            number=number,
            extras=extras,
            best_known=best.get(name),
            target=targets.get(name),
            features=features.get(name, {}),
        )
        for name, (phase, number, one, extras) in zip(names, listed, strict=True)
    ]
    _refuse_twins(instances, folder)
    return tuple(sorted(instances, key=by_content))


def _placed(own: InstanceFile, companions: dict[str, InstanceFile]) -> dict[str, InstanceFile] | None:
    """Those in the instance's folder stay beside it, unless unpacking gives two files one name."""
    placed, taken = {}, {own.name: own.sha256}
    for key, file in companions.items():
        beside = os.path.dirname(file.path) == os.path.dirname(own.path)
        beside = beside and taken.setdefault(file.name, file.sha256) == file.sha256
        placed[key] = file.model_copy(update={"beside": beside})
    return placed or None


def values_by_name(
    table: spec.InstancesSection, folder: Path, names: list[str]
) -> tuple[dict[str, float], dict[str, float], dict[str, dict[str, float | str]]]:
    """The best-known values, targets and features that the campaign's tables give."""
    return (
        _column(table, "best_known", folder, names, read_instance_values),
        _column(table, "targets", folder, names, read_instance_values),
        _column(table, "features", folder, names, read_features),
    )


def matching_files(pattern: str, folder: Path, may_be_none: bool = False) -> list[Path]:
    """The files that a glob matches, or that lie in the folder that it names, in natural order."""
    pattern = os.path.expanduser(pattern)
    if (folder / pattern).is_file():
        return [_normal(folder / pattern)]
    search = os.path.join(glob.escape(pattern), "**") if (folder / pattern).is_dir() else pattern
    paths = (_normal(folder / name) for name in glob.iglob(search, root_dir=folder, recursive=True))
    files = []
    for one in paths:
        if not one.exists():
            raise InputError(f"{one} is a link to nothing")
        if one.is_file() and "__pycache__" not in one.parts and not (is_report(one) or is_secret(one)):
            files.append(one)
        if len(files) > MAX_INSTANCES:
            raise InputError(f'"{pattern}" matches more files than the limit of {MAX_INSTANCES:,}')
    if not files and not may_be_none:
        raise InputError(f'"{pattern}" matches no file; paths are relative to {folder}')
    return sorted(files, key=lambda one: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(one)))


def is_report(path: Path) -> bool:
    """Whether we wrote it. A wide glob or a mention must not take in the results of the run before."""
    if path.parent.name in ("tables", "figures"):
        return (path.parent.parent / LISTING).exists()
    return path.name in ("runs.csv", "report.json", "report.html") and (path.parent / LISTING).exists()


def is_secret(path: Path) -> bool:
    """Whether it opens a cluster. Taken in by a wide glob or a mention, it would be published in a bundle."""
    for depth, name in enumerate(reversed(path.parts[1:])):
        if name in SERVED and (path.parents[depth] / "servers.lock").exists():
            return True
    return path.suffix == ".toml" and os.access(path, os.R_OK) and b"broker_url" in path.read_bytes()


def _normal(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _entries(
    source: spec.InstanceSource, folder: Path, own: set[Path], companions: Companions
) -> list[tuple[Path, str]]:
    entries = _read_list(folder / source.list, folder, source.dir) if source.list else []
    for pattern in source.globs:
        files = [one for one in matching_files(pattern, folder) if one not in own]
        if (folder / pattern).is_file() and _is_list(folder / pattern, folder):
            entries += _read_list(folder / pattern, folder, None)
        else:
            entries += [(one, "") for one in files]
    taken = companions.among([one for one, _ in entries])
    entries = [entry for entry in entries if entry[0] not in taken]
    if not entries:
        raise InputError("this names no instance" + ", but only files of instances.with" * bool(taken))
    return list(dict.fromkeys(entries))


def _is_list(path: Path, folder: Path) -> bool:
    """A single text file that names another file, or holds only such names, is a list and no instance."""
    if path.suffix.lower() not in (".txt", ".list", ".lst", ".csv", ""):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = _lines(file.read(65536).replace("\0", ""))
    if path.suffix.lower() in (".list", ".lst") or (
        lines and all(PATH_LIKE.fullmatch(line) for _, line in lines)
    ):
        return True
    return any(_entry(line, path.parent, folder, path.parent.parent) for _, line in lines[:100])


def _lines(text: str) -> list[tuple[int, str]]:
    stripped = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
    return [(number, line) for number, line in enumerate(stripped, start=1) if line]


def _entry(line: str, *bases: Path) -> tuple[Path, str] | None:
    first, *rest = line.split()
    for base in bases:
        for name, extras in ((line.strip('"'), ""), (first, " ".join(rest))):
            name = name if os.path.isfile(base / name) else name.replace("\\", "/")
            if os.path.isfile(path := base / os.path.expanduser(name)):
                return _normal(path), extras
    return None


def _read_list(path: Path, folder: Path, named: str | None) -> list[tuple[Path, str]]:
    """Names are relative to the `named` folder, or else to the list's or the campaign's."""
    bases = [folder / named] if named else [path.parent, folder]
    entries = []
    for number, line in _lines(read_text(path)):
        if (entry := _entry(line, *bases)) is None:
            raise InputError(f'{path}, line {number}: "{printable(line)}" is not a file in {bases[0]}')
        entries.append(entry)
    return entries


def _names(entries: list[tuple[Path, str]], folder: Path) -> list[str]:
    """The shortest of the bare name, the file name and the path that tells each instance from the rest."""
    forms = [
        [stem_of(path), path.name, relative, f"{relative} {extras}".strip()]
        for path, extras in entries
        for relative in [os.path.relpath(path, folder)]
    ]
    counts = Counter(form for own in forms for form in set(own))
    return [next((form for form in own if counts[form] == 1), own[-1]) for own in forms]


def _column(
    table: spec.InstancesSection,
    key: str,
    folder: Path,
    names: list[str],
    read: Callable[[Path], dict[str, T]],
) -> dict[str, T]:
    if (name := getattr(table, key)) is None:
        return {}
    with at(f"instances.{key}"):
        return match_instances(names, read(folder / name))


def _refuse_twins(instances: list[Instance], folder: Path) -> None:
    seen: dict[tuple[str, str], Instance] = {}
    for instance in instances:
        twin = seen.setdefault((instance.lineage, instance.extras), instance)
        if twin is instance:
            continue
        first, second = (os.path.relpath(one.path, folder) for one in (twin, instance))
        if twin.phase != instance.phase:
            cause = f"has the same content as the tuning instance {first}; test instances must be untouched"
        else:
            cause = f"has the same content as {first}, and would count twice in every test"
        raise InputError(f"instances.{instance.phase}: {second} {cause}. Remove one of them")
