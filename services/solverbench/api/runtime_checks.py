"""That each program with a Python, an environment or a container of its own can start on this machine."""

import shutil

from solverbench.campaign.file.text import at
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.dispatch.jobs import Jobs
from solverbench.errors import InputError
from solverbench_worker.records.job import Program, Python
from solverbench_worker.slot.environment import launch_variables
from solverbench_worker.slot.provision import interpreters


def with_own_runtime(plan: Plan) -> dict[str, Code]:
    """By their place in the campaign file."""
    codes = {f"algorithms.{name}": algorithm.code for name, algorithm in plan.algorithms.items()}
    codes |= {"validator": plan.validator} if plan.validator else {}
    return {place: code for place, code in codes.items() if code.has_own_python or code.container}


def check_each(plan: Plan, jobs: Jobs) -> None:
    """This makes the environments. Sources are built later, on reserved cores."""
    for place, code in with_own_runtime(plan).items():
        key = "container" if code.container else "requires" if code.environment else "interpreter"
        with at(f"{place}: {key}"), jobs.program(code.model_copy(update={"build": None})) as program:
            if program.interpreter and program.command:
                _check_command(program)
            elif program.interpreter and plan.factories and code is not plan.validator:
                _check_problems(plan, program.interpreter)


def _check_command(program: Program) -> None:
    assert program.command is not None
    word = program.command[0]
    if "/" not in word and not shutil.which(word, path=launch_variables(program)["PATH"]):
        beside = f"; write ./{word} for a file beside the campaign"
        raise InputError(f'the program "{word}" is neither in its environment nor on PATH{beside}')


def _check_problems(plan: Plan, python: Python) -> None:
    """Each run makes its problem in its algorithm's Python, and all must get the same one."""
    packages = {module: text for code in plan.factories.values() for module, text in code.packages.items()}
    wanted = {module: text.partition(" ")[0] for module, text in packages.items()}
    found = interpreters.versions(python, ["numpy", *wanted])
    if "numpy" not in found:
        raise InputError(f"function problems need NumPy, which {python.path} lacks")
    for module, version in wanted.items():
        if module not in ("python", "numpy") and version not in (found.get(module), "unversioned"):
            raise InputError(
                f"the problems are made with {module} {version}, and this algorithm's Python has "
                f"{found.get(module, 'none')}; give it that version too"
            )
