"""Fetches the programs that the tests need and Debian 12 lacks into a cache folder, which conftest.py puts on PATH."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from solverbench.hosting.servers.programs import find_program
from solverbench.settings.folders import cache_folder
from solverbench_worker.slot.provision.interpreters import OLDEST_FOR_FUNCTIONS

# Each is the name of a package and of its program.
CONDA_FORGE = ["apptainer", "highs", "scip"]
DEBIAN_13 = ["kissat"]  # it needs only the C library, and runs on Debian 12

FOLDER = cache_folder() / "test-programs"
BIN = FOLDER / "bin"  # links to the programs alone, so that nothing else of their packages gets on PATH


def from_conda_forge(name):
    return find_program([name], [], lambda program: True, name, FOLDER)


def oldest_python():
    """The oldest under which a function may run: one on PATH or of pyenv, or else from conda-forge."""

    def runs(program):
        return not subprocess.run([program, "-c", "import ctypes"], capture_output=True).returncode

    version = ".".join(map(str, OLDEST_FOR_FUNCTIONS))
    folders = [str(folder) for folder in Path.home().glob(f".pyenv/versions/{version}.*/bin")]
    return find_program([f"python{version}"], folders, runs, f"python {version}.*", FOLDER)


def old_sqlite():
    """The folder of a library that is older than Ubuntu 20.04's."""

    def is_old(program):
        return subprocess.run([program, "--version"], capture_output=True).stdout.startswith(b"3.30.")

    return find_program(["sqlite3"], [], is_old, "sqlite 3.30.*", FOLDER).parent.parent / "lib"


def from_debian_13(name):
    """Unpacked, not installed. It comes from this machine's mirror, whose own package lists stay as they are."""
    listed = ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    sources = [line.split() for line in subprocess.check_output(listed, text=True).splitlines()]
    mirrors = [uri for release, uri in sources if release in ("bookworm", "trixie")]
    if not mirrors:
        raise SystemExit(f"The tests need {name} on PATH.")
    with tempfile.TemporaryDirectory() as work:
        os.chmod(work, 0o755)
        Path(work, "lists/partial").mkdir(parents=True)
        keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
        Path(work, "only.list").write_text(f"deb [signed-by={keyring}] {mirrors[0]} trixie main\n")
        apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={work}/only.list", f"-oDir::Cache={work}"]
        apt += [f"-oDir::Etc::SourceParts={work}/lists/partial", f"-oDir::State::Lists={work}/lists"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", name], cwd=work, check=True)
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["dpkg-deb", "--extract", next(Path(work).glob("*.deb")), FOLDER / name], check=True)
    return FOLDER / name / "usr/bin" / name


def main():
    oldest_python()
    old_sqlite()
    search_path = os.pathsep.join([*os.get_exec_path(), str(BIN)])
    for names, fetch in ((CONDA_FORGE, from_conda_forge), (DEBIAN_13, from_debian_13)):
        for name in names:
            if shutil.which(name, path=search_path) is None:
                program = fetch(name)
                BIN.mkdir(parents=True, exist_ok=True)
                (BIN / name).unlink(missing_ok=True)
                (BIN / name).symlink_to(program)


if __name__ == "__main__":
    main()
