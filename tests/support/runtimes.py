"""Tiny wheels, environments and images, all made here with no network."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

# Its objective is the instance's number plus ten times the major version.
RIVAL = """import sys
VERSION = {version!r}
def cost(path):
    with open(path) as file:
        return int(file.read()) + 10 * int(VERSION.partition(".")[0])
def solve(instance):
    return cost(instance)
def main():
    print(cost(sys.argv[1]))
"""


def wheel(folder, version, name="rival", needs=(), source=RIVAL):
    info = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        f"{name}.py": source.format(version=version),
        f"{info}/METADATA": "\n".join([*metadata, *(f"Requires-Dist: {need}" for need in needs)]) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    path = Path(folder, f"{name}-{version}-py3-none-any.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for member, text in files.items():
            archive.writestr(member, text)
    return path


def offline(folder):
    """Variables under which uv knows only the wheels in folder/index, and keeps its files in the folder."""
    Path(folder, "index").mkdir(exist_ok=True)
    Path(folder, "uv.toml").write_text(f'no-index = true\noffline = true\nfind-links = ["{folder}/index"]\n')
    return {"UV_CONFIG_FILE": f"{folder}/uv.toml", "XDG_CACHE_HOME": f"{folder}/cache"}


def bare_environment(python, folder):
    """Its folder of packages, which is empty."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    return next(Path(folder).glob("lib/python*/site-packages"))


def image(folder, scripts):
    """An image of this machine's shell and a few of its programs, with `scripts` in /opt."""
    root = Path(folder, "root")
    for part in ("bin", "opt"):
        (root / part).mkdir(parents=True)
    for name in ("sh", "cat", "sleep", "setsid", "awk", "nproc"):
        program = shutil.which(name)
        shutil.copy(program, root / "bin" / name)
        for library in re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True)):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    for name, text in scripts.items():
        (root / "opt" / name).write_text(f"#!/bin/sh\n{text}\n")
        (root / "opt" / name).chmod(0o755)
    apptainer = Path(shutil.which("apptainer")).resolve()
    env = os.environ | {"PATH": f"{os.environ['PATH']}:{apptainer.parent}"}
    subprocess.run([apptainer, "--silent", "build", Path(folder, "tiny.sif"), root], env=env, check=True)
    return Path(folder, "tiny.sif")
