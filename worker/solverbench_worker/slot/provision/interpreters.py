"""Asking a Python what it is."""

import functools
import json
import os
import subprocess

from solverbench_worker.errors import SetupError
from solverbench_worker.machine.file_hashes import stamp_of
from solverbench_worker.records.job import Python

OLDEST_FOR_FUNCTIONS = (3, 10)  # our supervisor and the harness run under it; a command may use any Python
SECONDS = 120

# Any Python understands this, so that an old one can be named as such.
_DESCRIBE = """
import json, os, sys
lines = open("/proc/self/maps").read().splitlines() if os.path.exists("/proc/self/maps") else []
libraries = sorted(set(line[line.index("/"):] for line in lines if "/libpython" in line))
print("\\n" + json.dumps([sys.executable, sys.prefix, "%d.%d.%d" % sys.version_info[:3], libraries]))
"""
_VERSIONS = """
import json, sys
from importlib import metadata
names = metadata.packages_distributions()
print("\\n" + json.dumps({one: metadata.version(names[one][0]) for one in sys.argv[1:] if one in names}))
"""


def describe(path: str) -> Python:
    """It is asked again only when its file has changed. Raises SetupError if it is missing, or no Python."""
    try:
        stamp = stamp_of(os.stat(path))
    except OSError:
        raise SetupError(f"{path} is missing on {os.uname().nodename}") from None
    return _described(path, stamp)


def require_fit_for_functions(python: Python) -> None:
    if tuple(map(int, python.version.split("."))) < OLDEST_FOR_FUNCTIONS:
        oldest = ".".join(map(str, OLDEST_FOR_FUNCTIONS))
        raise SetupError(
            f"{python.path} is Python {python.version}, and a function needs {oldest} or newer; "
            'run a script with it instead, as in command = "python solve.py {instance}"'
        )


def versions(python: Python, modules: list[str]) -> dict[str, str]:
    """Of the packages that give these top-level modules. One that is not installed is left out."""
    return json.loads(_answer(python.path, _VERSIONS, *modules))


@functools.lru_cache(maxsize=64)
def _described(path: str, stamp: object) -> Python:
    try:
        executable, prefix, version, libraries = json.loads(_answer(path, _DESCRIBE))
    except (ValueError, TypeError):
        raise SetupError(f"{path} is not a Python interpreter") from None
    return Python(executable, prefix, version, tuple(libraries))


def _answer(path: str, script: str, *arguments: str) -> str:
    command = [path, "-E", "-B", "-c", script, *arguments]
    try:
        done = subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=SECONDS
        )
    except OSError as error:
        raise SetupError(f"{path} cannot be started: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise SetupError(f"{path} did not start within {SECONDS} s") from None
    if done.returncode:
        said = done.stderr.strip().partition("\n")[0][:200] or f"exit status {done.returncode}"
        raise SetupError(f"{path} does not work as a Python interpreter: {said}")
    return done.stdout.strip().rpartition("\n")[2]
