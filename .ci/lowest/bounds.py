"""Fails unless the environment at sys.argv[1] holds each dependency at exactly its declared lower bound.

The resolver passes over a bound that cannot be installed beside the others, which would leave it untested.
"""

import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def requirements() -> list[Requirement]:
    """What users can install: all but the `dev` extra, and `ddmtolab`, which has one version."""
    lines = list(PROJECT["dependencies"])
    for extra, more in PROJECT["optional-dependencies"].items():
        if extra not in ("dev", "ddmtolab"):
            lines += more
    parsed = [Requirement(line) for line in lines]
    applicable = [each for each in parsed if each.marker is None or each.marker.evaluate()]
    return [each for each in applicable if each.name != PROJECT["name"]]


def fault(requirement: Requirement, installed: dict[str, str]) -> str | None:
    bounds = [Version(clause.version) for clause in requirement.specifier if clause.operator == ">="]
    version = installed[canonicalize_name(requirement.name)]
    if not bounds:
        return f"pyproject.toml: {requirement} has no lower bound; write one with >="
    if Version(version) != max(bounds):
        return f"pyproject.toml: {requirement}, but the lowest that installs is {version}; raise the bound"
    return None


def main() -> None:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    packages = Path(sys.argv[1], "lib", f"python{python}", "site-packages")
    installed = {canonicalize_name(each.name): each.version for each in distributions(path=[str(packages)])}
    faults = [found for each in requirements() if (found := fault(each, installed))]
    if faults and PROJECT["requires-python"] == f">={python}":
        sys.exit("\n".join(faults))
    if faults:
        print(f"Python {python} has no wheels of some old releases, so {len(faults)} bounds go untested")


if __name__ == "__main__":
    main()
