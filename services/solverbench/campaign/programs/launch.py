"""From a plan's Code to the Program that a slot starts."""

from pathlib import Path

from solverbench.campaign.planned_code import Code
from solverbench_worker.problems import catalogue
from solverbench_worker.records.job import Program, Python

# Empty counts as unset. The worker's own would hide the packages of a program that has its own Python.
APART = {"PYTHONPATH": "", "PYTHONHOME": ""}


def program_of(code: Code, folder: Path, salt: str) -> Program:
    """`folder` holds its shipped files, and `salt` is the store's. What a worker makes, it fills in later."""
    own = None if code.environment else code.interpreter
    return Program(
        folder=folder,
        command=code.command,
        python=catalogue.function_of(code.library) if code.library else code.python,
        env=APART | code.env if code.has_own_python else code.env,
        inherit_env=code.inherit_env,
        salt=salt,
        observe=code.observe and not code.container,
        ignore=code.ignore,
        build=Path(code.command[0]).parents[1] if code.relative_program and code.command else None,
        interpreter=Python(own.path, own.prefix, own.version) if own else None,
        stdin=code.stdin,
    )
