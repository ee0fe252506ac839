"""From a program's table to its Code: what the table names, and the files to ship with it."""

import os
import re
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.file import spec
from solverbench.campaign.file.instances import matching_files
from solverbench.campaign.file.text import at
from solverbench.campaign.planned_code import Build, Code, ShippedFile
from solverbench.campaign.programs import lock_file, naming, references
from solverbench.campaign.programs.runtimes import Runtime, find_runtime
from solverbench.campaign.programs.shipping import Shipment
from solverbench.errors import InputError
from solverbench_worker.records.read_set import Root
from solverbench_worker.slot.command import placeholders
from solverbench_worker.slot.observing.ignored import is_listed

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
    build: Build | None = None,
) -> tuple[Code, dict[str, Path]]:
    """A program's code, and where each shipped file is on this machine, by hash.

    `names` and `values` are its parameters', which may name files. `data` are the paths of the instances.
    `library` is a library's algorithm, which stands in place of a command or a function.
    """
    if library is None and (program.command is None) == (program.python is None):
        raise InputError('give either command = "..." or python = "module:function"')
    command, stdin, named = None, None, set[str]()
    try:
        runtime = find_runtime(program, campaign_file.parent)
        if build and runtime.container:
            raise InputError(
                "container: a source is built outside any image; build it into the image instead"
            )
        found = Shipment(campaign_file, program.env, data, program.command is None and runtime.is_ours)
        if program.command is not None:
            with at("command"):
                command = _command(program.command, found, runtime)
                for word in command[1:]:
                    found.pattern(word, names)
        elif program.python is not None:
            with at("python"):
                _function(program.python, None if build else found, must_exist=runtime.is_ours)
        if program.stdin is not None:
            with at("stdin"):
                stdin = _stdin(program.stdin, command, found, names)
        with at("files"):
            for pattern in program.files:
                for file in matching_files(pattern, found.folder):
                    if file not in (campaign_file, campaign_file.with_name(lock_file.NAME)):
                        found.ship(file)
                        named.add(found.name_of(file))
        for value in values:
            if isinstance(value, str):
                found.mentions([value], found.folder)
        found.environment()
        programs = _installed(program, command if runtime.is_ours else None, found)
        if sum(path.stat().st_size for path in found.files.values()) > MAX_BYTES:
            raise InputError(f"the program's files exceed the limit of {MAX_BYTES // 10**9} GB")
        files = {
            name: ShippedFile(sha256=digests.of_file(path), executable=bool(path.stat().st_mode & 0o100))
            for name, path in found.files.items()
        }
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    named |= naming.named_by_words(files, command and (*command, stdin or ""), program.python)
    if runtime.container:  # it is not traced, so it gets only the files that its identity covers
        files = {name: file for name, file in files.items() if name in named}
    ignore = tuple(_anchored(pattern, found.folder) for pattern in program.ignore)
    for name in [] if runtime.container else list(named):
        if is_listed(ignore, f"{Root.SHIPPED}/{naming.relative_path(name)}", str(found.files[name])):
            named.remove(name)
    code = Code(
        command=command,
        python=library.python if library else program.python,
        from_library=library is not None,
        harness=library.harness if library else {},
        env=program.env,
        inherit_env=tuple(program.inherit_env),
        files=files,
        suggested=tuple(sorted(files.keys() - named)),
        programs=programs,
        packages=library.packages if library else _packages(program, found) if runtime.is_ours else {},
        build=build,
        relative_program=None if build else naming.relative_interpreter(program.command, command),
        interpreter=runtime.interpreter,
        environment=runtime.environment,
        container=runtime.container,
        stdin=stdin,
        observe=program.observe is not False,
        ignore=ignore,
    )
    return code, {file.sha256: found.files[name] for name, file in files.items()} | runtime.sources


def _installed(
    program: spec.ProgramSection, command: tuple[str, ...] | None, found: Shipment
) -> dict[str, str]:
    """The hashes of the program that the command starts, unless it is shipped, and of those in `programs`."""
    started = [word for word in (command or ())[:1] if os.path.isabs(word) or "/" not in word]
    programs = {}
    for word in [*started, *program.programs]:
        if not (digest := digests.of_installed(word, found.env)):
            raise InputError(f'programs: "{word}" is neither on PATH nor an absolute path to a file')
        programs[word] = digest
        found.installed(word)
    return programs


def _packages(program: spec.ProgramSection, found: Shipment) -> dict[str, str]:
    """A command may run in any environment, so only a function's packages are known."""
    modules = ["python", *sorted(found.packages)] if program.python else []
    return {module: str(digests.package_version(module)) for module in modules}


def _anchored(pattern: str, folder: Path) -> str:
    """A pattern that climbs out of the campaign's folder means one place."""
    return os.path.normpath(folder / pattern) if pattern.startswith("../") else pattern


def _command(command: str | list[str], found: Shipment, runtime: Runtime) -> tuple[str, ...]:
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise InputError(f"it cannot be split into words: {str(error).lower()}") from None
    if not words or any("\0" in word for word in words):
        raise InputError("it is empty" if not words else "it holds a NUL character")
    if isinstance(command, str) and (syntax := SHELL_SYNTAX & set(words) & set(command.split())):
        way_out = 'write stdin = "{instance}"' if syntax == {"<"} else "put it in a script"
        raise InputError(f'"{min(syntax)}" needs a shell, and a command is never given to one; {way_out}')
    program = words[0]
    local = found.folder / os.path.expanduser(program)
    if program.startswith("{build}/"):
        pass  # the build must make it
    elif (not runtime.is_ours and "/" not in program) or (runtime.container and os.path.isabs(program)):
        pass  # it is looked for in its environment or its image
    elif "/" not in program and digests.of_installed(program, found.env):
        found.installed(program)
    elif not os.path.isfile(local):
        raise InputError(f'the program "{program}" is neither on PATH nor a file in {found.folder}')
    elif not os.access(local, os.X_OK):
        raise InputError(
            f'"{program}" is not executable; run chmod +x on it, or put its interpreter in front'
        )
    else:
        if os.path.normpath(local) in found.apart:
            raise InputError(f'the program "{program}" is also among the instances; narrow their glob')
        if not runtime.container:
            _check_interpreter(program, local)
        program = found.word(program if "/" in program else f"./{program}")
    if Path(program).name.startswith("python"):
        for flag, argument in zip(words[1:], words[2:], strict=False):
            if flag == "-m":
                found.module(f"{argument}.__main__", found.roots)
    return (program, *map(found.word, words[1:]))


def _stdin(word: str, command: tuple[str, ...] | None, found: Shipment, names: Collection[str]) -> str:
    if command is None:
        raise InputError("only a command has one; a function is given the path, as its argument instance")
    if not placeholders([word]) and not os.path.isfile(found.absolute(word)):
        raise InputError(
            f'there is no file "{word}" in {found.folder}; for the instance, write "{{instance}}"'
        )
    found.pattern(word, names)
    return found.word(word)


def _check_interpreter(program: str, path: Path) -> None:
    """Otherwise each run fails with "No such file or directory", said of the script."""
    line = references.shebang(path)
    if line.endswith(b"\r\n"):
        raise InputError(f'"{program}" has Windows line ends, so it cannot start; convert it with dos2unix')
    interpreter = os.fsdecode(next(iter(line[2:].split()), b""))
    if os.path.isabs(interpreter) and line.endswith(b"\n") and not os.path.isfile(interpreter):
        raise InputError(f'the first line of "{program}" names {interpreter}, which is not there')


def _function(reference: str, found: Shipment | None, must_exist: bool) -> None:
    """Without `found`, the module is in a build. If it need not exist here, it may be in the program's Python."""
    if not FUNCTION.fullmatch(reference) or reference.partition(":")[0].endswith(".py"):
        meant = re.sub(r"^\./|\.py(?=:)", "", reference).replace("/", ".")
        example = meant if FUNCTION.fullmatch(meant) else "heuristics:ils"
        raise InputError(f'"{reference}" is not of the form "module:function", as in "{example}"')
    module = reference.partition(":")[0]
    if found and not found.module(module, found.roots) and must_exist:
        raise InputError(f'the module "{module}" is neither in {found.folder} nor installed')
