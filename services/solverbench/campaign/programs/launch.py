"""From a plan's Code to the Program that a slot starts."""

from pathlib import Path

from solverbench.campaign.plan import Code
from solverbench_worker.problems import catalogue
from solverbench_worker.records.job import Program


def program_of(code: Code, folder: Path, salt: str) -> Program:
    """`folder` holds its shipped files, and `salt` is the store's."""
    return Program(
        folder=folder,
        command=code.command,
        python=catalogue.function_of(code.library) if code.library else code.python,
        env=code.env,
        inherit_env=code.inherit_env,
        salt=salt,
        observe=code.observe,
        ignore=code.ignore,
        build=Path(code.command[0]).parents[1] if code.interpreter and code.command else None,
    )
