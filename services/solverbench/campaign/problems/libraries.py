"""`library = "..."`: other libraries' problems and algorithms, through the worker's adapters."""

import functools
import importlib.metadata
import importlib.util
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from solverbench.campaign import digests
from solverbench.campaign.file import spec
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance
from solverbench.errors import InputError
from solverbench_analysis.wording import suggestion
from solverbench_worker.errors import SetupError
from solverbench_worker.problems import catalogue, ddmtolab_catalogue


def install_hint(module: str | None) -> str:
    extra = catalogue.EXTRAS.get((module or "").partition(".")[0])
    return f'; install it with pip install ".[{extra}]"' if extra else ""


@contextmanager
def naming_the_extra() -> Iterator[None]:
    """Add the install command to a failed import of one of the extra's libraries."""
    try:
        yield
    except SetupError as error:
        missing = re.search(r"No module named '(\w+)", str(error))
        raise SetupError(f"{error}{install_hint(missing[1] if missing else None)}") from None


def require(library: str) -> None:
    module = catalogue.module_of(library)
    if importlib.util.find_spec(module) is None:
        raise InputError(f"{library} is not installed{install_hint(module)}")
    if library == "ddmtolab" and (found := importlib.metadata.version(library)) != ddmtolab_catalogue.VERSION:
        raise InputError(
            f"ddmtolab {ddmtolab_catalogue.VERSION} is needed, not {found}{install_hint(module)}"
        )


def factory(member: str) -> tuple[str, str]:
    """The library, and the name to give its factory."""
    library, _, name = (part.strip() for part in member.lower().partition(":"))
    if not name:
        raise InputError(f'"{member}" is not of the form "pymoo:zdt1" or "coco:bbob"')
    if library not in catalogue.FACTORIES:
        raise InputError(
            f'"{library}" is not a library of problems; {suggestion(library, catalogue.FACTORIES)}'
        )
    require(library)
    return library, name


def factory_code(library: str) -> Code:
    packages = _versions("python", "numpy", catalogue.module_of(library))
    return _library_code(library, packages, _adapter(f"{library} problems"))


def algorithm_code(table: spec.AlgorithmSection, problems: Sequence[Instance]) -> Code:
    assert table.library is not None
    if table.python or table.command:
        raise InputError("give only one of library, python and command")
    if not any(instance.problem for instance in problems):
        raise InputError("a library's algorithm needs [problems.NAME] to solve, not instance files")
    key = _algorithm_key(table.library)
    library = key.partition(":")[0]
    require(library)
    packages = _versions("python", "numpy", "scipy", library)
    if key == "optuna:gp":
        if importlib.util.find_spec("torch") is None:
            raise InputError("optuna:gp needs PyTorch; install it with pip install torch")
        packages |= _versions("torch")
    adapters = _adapter(f"{library} algorithms")
    if key in catalogue.EXACT_EQUALITIES and any(task.equalities for one in problems for task in one.tasks):
        adapters |= _adapter("scipy equalities")
    return _library_code(key, packages, adapters)


def _algorithm_key(written: str) -> str:
    library = written.partition(":")[0].strip().lower()
    if library == "ddmtolab":
        require(library)
    keys = catalogue.keys(library)
    if (key := catalogue.normal(written, keys)) not in keys:
        raise InputError(f'"{key}" is unknown; {suggestion(key, keys)}')
    if library == "ddmtolab" and (
        reason := ddmtolab_catalogue.ALGORITHMS_LEFT_OUT.get(key.partition(":")[2])
    ):
        raise InputError(f"{key} cannot be used: {reason}")
    return key


def harnessed(algorithm: Code) -> Code:
    """The harness decides what a function's run records, so its version is part of that function's code."""
    if algorithm.python is None:
        return algorithm
    packages = {} if algorithm.has_own_python else algorithm.packages | _versions("numpy")
    harness = algorithm.harness | {"harness": catalogue.HARNESS_VERSION}
    return Code.model_validate(algorithm.model_dump() | {"packages": packages, "harness": harness})


def _library_code(name: str, packages: dict[str, str], harness: dict[str, int]) -> Code:
    nothing_else: dict[str, Any] = {
        "command": None,
        "env": {},
        "inherit_env": (),
        "files": {},
        "programs": {},
    }
    return Code(python=name, from_library=True, packages=packages, harness=harness, **nothing_else)


def _adapter(name: str) -> dict[str, int]:
    return {name: catalogue.ADAPTER_VERSIONS[name]}


def _versions(*modules: str) -> dict[str, str]:
    return {module: _version(module) for module in modules}


@functools.cache
def _version(module: str) -> str:
    return str(digests.package_version(module))
