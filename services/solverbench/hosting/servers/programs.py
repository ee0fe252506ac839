"""Finds Postgres and Redis on the machine, or installs them from conda-forge into a cache folder."""

import asyncio
import fcntl
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

from solverbench.errors import SolverbenchError
from solverbench.hosting.servers.account import Account
from solverbench.settings.folders import cache_folder

log = logging.getLogger(__name__)

OLDEST_POSTGRES = 13
OLDEST_REDIS = 6
POSTGRES_FOLDERS = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin")
SHARED_CACHE = Path("/var/cache/solverbench")


def find_postgres(account: Account, major: int | None = None, cache: Path | None = None) -> Path:
    """The folder of the programs. Existing data can be opened only by the `major` version that wrote it."""

    def suits(program: Path) -> bool:
        found = _major(account, program) if program.with_name("initdb").exists() else 0
        return found == major if major else found >= OLDEST_POSTGRES

    spec = f"postgresql {major}.*" if major else f"postgresql >={OLDEST_POSTGRES}"
    folders = sorted((f for pattern in POSTGRES_FOLDERS for f in glob(pattern)), reverse=True)
    return find_program(["postgres"], folders, suits, spec, _cache(account, cache)).parent


def find_redis(account: Account, tls: bool = False, cache: Path | None = None) -> Path:
    def suits(program: Path) -> bool:
        # TLS is a build option, and only builds that have it know its settings.
        return _major(account, program) >= OLDEST_REDIS and (
            not tls or b"tls-cert-file" in program.read_bytes()
        )

    spec = f"redis-server >={OLDEST_REDIS}"
    return find_program(["redis-server", "valkey-server"], [], suits, spec, _cache(account, cache))


def _major(account: Account, program: Path) -> int:
    match = re.search(r"(?:\(PostgreSQL\) |v=)(\d+)", account.output(program, "--version") or "")
    return int(match[1]) if match else 0


def _cache(account: Account, chosen: Path | None) -> Path:
    """Postgres finds its libraries by their real path, so the servers' account must be able to walk to it."""
    cache = (chosen or cache_folder()).resolve()
    nearest = next(folder for folder in [cache, *cache.parents] if folder.exists())
    if account.uid is not None and account.output("/bin/sh", "-c", 'cd "$0"', nearest) is None:
        cache = SHARED_CACHE
    return cache / "programs"


def find_program(
    names: list[str], folders: list[str], suits: Callable[[Path], bool], spec: str, cache: Path
) -> Path:
    def candidates() -> Iterator[Path]:
        cached = [str(done.parent / "bin") for done in sorted(cache.glob("*/installed"), reverse=True)]
        for folder in [*os.get_exec_path(), *folders, *cached]:
            for program in (Path(folder, name).absolute() for name in names):
                if os.access(program, os.X_OK):
                    # Debian's redis-server is a link to a program that goes by the name it was called by.
                    yield program.resolve() if program.name == "postgres" else program

    if found := next(filter(suits, candidates()), None):
        return found
    _make_open(cache)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if found := next(filter(suits, candidates()), None):  # another process got there first
            return found
        prefix = cache / "-".join(re.findall(r"\w+", spec.replace(">=", "from ")))
        _install(spec, prefix)
    program = prefix / "bin" / names[0]
    if not suits(program):
        raise SolverbenchError(
            f"{program} was installed but does not run; is its file system mounted noexec?"
        )
    return program


def _make_open(folder: Path) -> None:
    if not folder.is_dir():
        _make_open(folder.parent)
        folder.mkdir(exist_ok=True)
        if os.geteuid() == 0:
            folder.chmod(0o755)


def _install(spec: str, prefix: Path) -> None:
    name = spec.split()[0]
    try:
        import rattler
    except ImportError:
        raise SolverbenchError(
            f"{spec} is not on this machine; install it, or install solverbench with its `servers` extra "
            "and it will be fetched from conda-forge"
        ) from None

    async def install() -> None:
        gateway = rattler.Gateway(cache_dir=downloads / "repodata")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)

    log.warning("Installing %s from conda-forge into %s (once)", name, prefix)
    downloads = prefix.parent / "downloads"
    shutil.rmtree(prefix, ignore_errors=True)  # an interrupted install
    try:
        with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop, as in a notebook
            thread.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors have no common base
        raise SolverbenchError(
            f"{spec} is not on this machine, and could not be fetched from conda-forge: {error}\n"
            f"Install {name} with the system's package manager, or put it on PATH."
        ) from error
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    if os.geteuid() == 0:  # whatever root's umask, the servers' account must read these
        for path in [prefix, *prefix.rglob("*")]:
            if not path.is_symlink():
                mode = path.stat().st_mode
                path.chmod(mode & 0o755 | (0o055 if mode & 0o100 else 0o044))
    (prefix / "installed").touch()
