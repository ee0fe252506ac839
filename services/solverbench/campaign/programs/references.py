"""What a source file refers to, as a suggestion of what to ship: imports, and names that may be other files."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from solverbench.errors import InputError

MAX_SCRIPT_BYTES = 2_000_000
SCRIPT_SUFFIXES = {".sh", ".bash", ".r", ".jl", ".pl", ".rb", ".m", ".js", ".lua"}
CODE_SUFFIXES = {*SCRIPT_SUFFIXES, ".py", ".jar", ".so"}
MODULE_SUFFIXES = (".py", ".so", ".*.so")


@dataclass
class Source:
    """What a Python file refers to."""

    imports: set[tuple[int, str]] = field(default_factory=set)  # leading dots, dotted name
    strings: set[str] = field(default_factory=set)
    extends_path: bool = False


def is_executable(path: Path) -> bool:
    """Not by its mode alone: on a Windows or shared disk, every file has that."""
    if not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        return file.read(4).startswith((b"#!", b"\x7fELF"))


def is_python(path: Path) -> bool:
    return path.suffix == ".py" or b"python" in shebang(path)


def is_script(path: Path) -> bool:
    small = path.stat().st_size <= MAX_SCRIPT_BYTES
    return small and (path.suffix.lower() in SCRIPT_SUFFIXES or bool(shebang(path)))


def shebang(path: Path) -> bytes:
    with path.open("rb") as file:
        line = file.readline(200)
    return line if line.startswith(b"#!") else b""


def script_words(text: str) -> set[str]:
    """Whatever could be a path in a script, with "$HERE/" and the like cut off. Comments do not count."""
    code = re.sub(r"(?m)^\s*#.*$", "", text)
    code = re.sub(r"\$\{?HOME\}?/", "~/", code)
    code = re.sub(r"(\$\w+|[)}])\"?/", " ", code)
    quoted = {match[2].strip() for match in re.finditer(r"""(["'])([^\n]{1,250}?)\1""", code)}
    return set(re.findall(r"[\w./~+-]+", code)) | quoted


def python_references(path: Path, strict: bool) -> Source:
    """Unless `strict`, a file in another version's syntax refers to nothing."""
    source = Source()
    try:
        tree = ast.parse(path.read_bytes(), filename=str(path))
    except SyntaxError as error:
        if not strict:
            return source
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                source.imports |= {(0, alias.name) for alias in names}
            case ast.ImportFrom(module=module, names=names, level=level):
                source.imports |= {(level, f"{module or ''}.{alias.name}".strip(".")) for alias in names}
            case ast.Constant(value=str(text)) if 0 < len(text) < 250:
                source.strings.add(text)
            case ast.Attribute(value=ast.Name(id="sys"), attr="path"):
                source.extends_path = True
            case ast.Call(
                func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name))],
            ) if name.replace(".", "_").isidentifier():
                source.imports.add((0, name))
    return source


def module_files(dotted: str, root: Path) -> Iterator[Path]:
    """The files under root that importing a dotted name runs."""
    folder = root
    for part in dotted.split("."):
        if part == "*":  # __all__ may name any module of the package
            yield from folder.glob("*.py")
            return
        for suffix in MODULE_SUFFIXES:
            yield from folder.glob(part + suffix)
        folder = folder / part
        if not folder.is_dir():
            return
        yield from folder.glob("__init__.py")
