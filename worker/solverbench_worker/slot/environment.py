"""The environment of a solver: a short allow-list, so that no token or cluster secret reaches it."""

import os
from collections.abc import Mapping

from solverbench_worker.machine.gpus import VISIBLE
from solverbench_worker.records.job import Program

INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "TZ", "LD_LIBRARY_PATH"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "VIRTUAL_ENV", "CONDA_PREFIX"),
    *("JAVA_HOME", "CLASSPATH", "JULIA_DEPOT_PATH", "JULIA_PROJECT", "R_HOME", "R_LIBS", "R_LIBS_USER"),
    # Where commercial solvers and their licence files are. These are places, never keys.
    *("GUROBI_HOME", "GRB_LICENSE_FILE", "XPRESSDIR", "XPAUTH_PATH", "MOSEKLM_LICENSE_FILE"),
)

FIXED = {
    "LC_CTYPE": "C.UTF-8",  # and the C locale otherwise, so a decimal point on every node
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "PYTHONHASHSEED": "0",  # otherwise the order of a set of strings is a seed that nobody recorded
    "PYTHONDONTWRITEBYTECODE": "1",
}

THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "JULIA_NUM_THREADS", "GOMAXPROCS"),
    "PYTHON_CPU_COUNT",
)


def inherited() -> dict[str, str]:
    return {"PATH": os.defpath} | {name: os.environ[name] for name in INHERITED if name in os.environ}


def own_variables(program: Program) -> dict[str, str]:
    """What the campaign sets for a program, and what it asks to inherit."""
    own = {**program.env, **{name: os.environ[name] for name in program.inherit_env if name in os.environ}}
    if program.interpreter and not program.environment:
        return _with_first_on_path(own, os.path.dirname(program.interpreter.path))
    return own


def launch_variables(program: Program) -> dict[str, str]:
    """The same with its GPUs and the environment that we made for it, of which its read sets know nothing."""
    own = own_variables(program)
    if program.gpus is not None:
        own |= {VISIBLE: ",".join(program.gpus), "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}  # nvidia-smi's numbers
    if program.environment:
        return _with_first_on_path(own, f"{program.environment}/bin") | {
            "VIRTUAL_ENV": str(program.environment)
        }
    return own


def _with_first_on_path(own: dict[str, str], folder: str) -> dict[str, str]:
    return own | {"PATH": f"{folder}:{own.get('PATH', os.environ.get('PATH', os.defpath))}"}


def solver_environment(base: Mapping[str, str], own: Mapping[str, str], threads: int) -> dict[str, str]:
    return {**base, **FIXED, **own, **dict.fromkeys(THREAD_COUNTS, str(threads))}
