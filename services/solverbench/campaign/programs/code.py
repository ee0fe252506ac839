"""Finding all that belongs to a program, so that an edited solver never meets stale results."""

import os
import re
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.file import spec
from solverbench.campaign.file.instances import matching_files
from solverbench.campaign.file.text import at
from solverbench.campaign.plan import Code, ShippedFile
from solverbench.campaign.programs import references
from solverbench.campaign.programs.collector import Collector
from solverbench.errors import InputError

MAX_BYTES = 4_000_000_000
SHELL_SYNTAX = {"|", "||", "&&", ";", ">", ">>", "<", "2>", "2>&1", "&", "2>/dev/null", ">/dev/null"}
FUNCTION = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*(\.\w+)*")


def find_code(
    program: spec.ProgramSection,
    values: Iterable[object],
    campaign_file: Path,
    data: set[str],
    names: Collection[str] = (),
    library: Code | None = None,
) -> tuple[Code, dict[str, Path]]:
    """A program's code, and where each shipped file is on this machine, by hash.

    `names` and `values` are its parameters', which may name files. `data` are the paths of the instances.
    `library` is a library's algorithm, which stands in place of a command or a function.
    """
    if library is None and (program.command is None) == (program.python is None):
        raise InputError('give either command = "..." or python = "module:function"')
    found = Collector(campaign_file, program.env, data, our_python=program.command is None)
    command = None
    try:
        if program.command is not None:
            with at("command"):
                command = _command(program.command, found)
                for word in command[1:]:
                    found.pattern(word, names)
        elif program.python is not None:
            with at("python"):
                _function(program.python, found)
        with at("files"):
            for pattern in program.files:
                for file in matching_files(pattern, found.folder):
                    if file != campaign_file:
                        found.ship(file)
        for value in values:
            if isinstance(value, str):
                found.mentions([value], found.folder)
        found.environment()
        for name in program.programs:
            found.pin(name)
            if name not in found.programs:
                raise InputError(f'programs: "{name}" is neither on PATH nor an absolute path to a file')
        if sum(path.stat().st_size for path in found.files.values()) > MAX_BYTES:
            raise InputError(f"the program's files exceed the limit of {MAX_BYTES // 10**9} GB")
        files = {
            name: ShippedFile(sha256=digests.of_file(path), executable=bool(path.stat().st_mode & 0o100))
            for name, path in found.files.items()
        }
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    code = Code(
        command=command,
        python=library.python if library else program.python,
        from_library=library is not None,
        harness=library.harness if library else {},
        env=program.env,
        inherit_env=tuple(program.inherit_env),
        files=files,
        programs=found.programs,
        packages=library.packages if library else found.packages,
        outside=found.outside,
    )
    return code, {files[name].sha256: path for name, path in found.files.items()}


def _command(command: str | list[str], found: Collector) -> tuple[str, ...]:
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise InputError(f"it cannot be split into words: {str(error).lower()}") from None
    if not words or any("\0" in word for word in words):
        raise InputError("it is empty" if not words else "it holds a NUL character")
    if isinstance(command, str) and (syntax := SHELL_SYNTAX & set(words) & set(command.split())):
        raise InputError(
            f'"{min(syntax)}" needs a shell, and a command is never given to one; put it in a script'
        )
    program = words[0]
    local = found.folder / os.path.expanduser(program)
    if "/" not in program and digests.of_installed(program, found.env):
        found.pin(program)
    elif not os.path.isfile(local):
        raise InputError(f'the program "{program}" is neither on PATH nor a file in {found.folder}')
    elif not os.access(local, os.X_OK):
        raise InputError(
            f'"{program}" is not executable; run chmod +x on it, or put its interpreter in front'
        )
    else:
        if os.path.normpath(local) in found.apart:
            raise InputError(f'the program "{program}" is also among the instances; narrow their glob')
        _check_interpreter(program, local)
        program = found.word(program if "/" in program else f"./{program}")
    if Path(program).name.startswith("python"):
        for flag, argument in zip(words[1:], words[2:], strict=False):
            if flag == "-m":
                found.module(f"{argument}.__main__", found.roots)
    return (program, *map(found.word, words[1:]))


def _check_interpreter(program: str, path: Path) -> None:
    """Otherwise each run fails with "No such file or directory", said of the script."""
    line = references.shebang(path)
    if line.endswith(b"\r\n"):
        raise InputError(f'"{program}" has Windows line ends, so it cannot start; convert it with dos2unix')
    interpreter = os.fsdecode(next(iter(line[2:].split()), b""))
    if os.path.isabs(interpreter) and line.endswith(b"\n") and not os.path.isfile(interpreter):
        raise InputError(f'the first line of "{program}" names {interpreter}, which is not there')


def _function(reference: str, found: Collector) -> None:
    if not FUNCTION.fullmatch(reference) or reference.partition(":")[0].endswith(".py"):
        meant = re.sub(r"^\./|\.py(?=:)", "", reference).replace("/", ".")
        example = meant if FUNCTION.fullmatch(meant) else "heuristics:ils"
        raise InputError(f'"{reference}" is not of the form "module:function", as in "{example}"')
    module = reference.partition(":")[0]
    if not found.module(module, found.roots):
        raise InputError(f'the module "{module}" is neither in {found.folder} nor installed')
    found.packages["python"] = str(digests.package_version("python"))
