"""Following a program's words, imports and scripts to the files that it needs."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from solverbench.campaign import digests
from solverbench.campaign.file.instances import is_report, is_secret, matching_files
from solverbench.campaign.programs import outside, references
from solverbench.errors import InputError
from solverbench_worker.machine.scratch import ABOVE

MAX_FILES = 20_000
MAX_JOINED = 20  # folders of one script, in each of which its other names are looked for
NO_DATA = ("/proc/", "/sys/", "/dev/", "/etc/")
SYSTEM = (*NO_DATA, "/bin/", "/sbin/", "/lib/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/share/")
FILE_NAME = re.compile(r"[\w ./+-]*\w\.[^\W\d]\w{0,7}")


class Collector:
    def __init__(
        self, campaign_file: Path, env: dict[str, str], instances: set[str], our_python: bool
    ) -> None:
        """`our_python`: a command may run another version, so only then is a syntax error certainly one."""
        self.our_python = our_python
        self.folder = campaign_file.parent
        self.env = env
        self.apart = instances | {str(campaign_file)}  # a mention does not make these part of the program
        self.roots = [self.folder, *(self.absolute(one) for one in _parts(env.get("PYTHONPATH", "")))]
        self.files: dict[str, Path] = {}
        self.programs: dict[str, str] = {}
        self.outside: dict[str, str] = {}
        self.packages: dict[str, str] = {}
        self.followed: set[tuple[Path, bool]] = set()

    def absolute(self, name: str) -> Path:
        return Path(os.path.normpath(self.folder / os.path.expanduser(name)))

    def word(self, word: str) -> str:
        """Take in whatever a word of the command names, and return the word as a worker will use it."""
        prefix, equals, name = word.rpartition("=")
        if os.path.isfile(self.folder / word) or not equals:
            prefix, equals, name = "", "", word
        if not name:
            return word
        path, given_absolute = self.absolute(name), os.path.isabs(os.path.expanduser(name))
        is_file = os.path.isfile(path)
        # An environment's interpreter works only from its own place.
        if is_file and path.parent.name == "bin" and os.path.isfile(path.parent.parent / "pyvenv.cfg"):
            self.pin(str(path))
            return prefix + equals + str(path)
        # A script for `sh -c`, or a class path. Whether a log exists yet must not matter.
        if re.search(r"[\s:]", name) and not (_is_code(path) if given_absolute else os.path.exists(path)):
            self.mentions(references.script_words(word), self.folder)
            self.calls(references.script_words(word))
        if given_absolute and not (is_file and path.is_relative_to(self.folder) and _is_code(path)):
            self.in_place(path)
            return prefix + equals + str(path) if name.startswith("~") else word
        if is_file:
            self.ship(path)
        elif "/" in name and os.path.isdir(path) and not self.folder.is_relative_to(path):
            self.ship_folder(path)
        elif not equals and "/" not in name:
            self.pin(name)
        return f"{prefix}{equals}./{self.shipped_name(path)}" if given_absolute else word

    def pattern(self, word: str, names: Collection[str]) -> None:
        """Take in each file that a word like configs/{setting}.ini can name, once its parameters are filled in."""
        name = pattern = glob.escape(os.path.expanduser(word.rpartition("=")[2]))
        for parameter in names:
            pattern = pattern.replace(f"{{{parameter}}}", "*")
        if pattern != name and pattern.strip("*./") and "{" not in pattern:
            found = glob.glob(pattern, root_dir=self.folder)
            # By absolute path it is as likely to name the logs that earlier runs left.
            self.mentions(
                [one for one in found if not os.path.isabs(one) or _is_code(Path(one))], self.folder
            )

    def environment(self) -> None:
        for key, value in self.env.items():
            for name in _parts(value) if key.endswith("PATH") else ():
                path = self.absolute(name)
                if not os.path.isabs(name) and path.is_dir() and not self.folder.is_relative_to(path):
                    self.ship_folder(path)
            self.mentions(_parts(value) if key.endswith("PATH") else [value], self.folder)

    def shipped_name(self, path: Path) -> str:
        parts = Path(os.path.relpath(path, self.folder)).parts
        return "/".join(ABOVE if part == ".." else part for part in parts)

    def ship(self, path: Path) -> None:
        self.files[self.shipped_name(path)] = path
        if len(self.files) > MAX_FILES:
            raise InputError(f"the program has more files than the limit of {MAX_FILES:,}")
        self.follow(path, shipped=True)

    def ship_folder(self, path: Path) -> None:
        for file in matching_files(str(path), self.folder, may_be_none=True):
            self.ship(file)

    def pin(self, word: str) -> None:
        """A program that each worker must have, the same as here."""
        if word in self.programs or not (digest := digests.of_installed(word, self.env)):
            return
        self.programs[word] = digest
        path = Path(os.path.abspath(shutil.which(word, path=self.env.get("PATH")) or word)).resolve()
        if not str(path).startswith(SYSTEM):
            self.follow(path, shipped=False)

    def in_place(self, path: Path) -> None:
        if _is_code(path):
            self.pin(str(path))
        elif not str(path).startswith(NO_DATA) and str(path) not in self.apart and "{" not in str(path):
            self.outside[str(path)] = outside.digest(str(path))

    def follow(self, path: Path, shipped: bool) -> None:
        if (path, shipped) in self.followed:
            return
        self.followed.add((path, shipped))
        if references.is_python(path):
            source = references.python_references(path, strict=self.our_python and shipped)
            near, far = self.mentions(source.strings, path.parent, shipped)
            roots = [path.parent, *self.roots, *((*near, *far) if source.extends_path else ())]
            for level, dotted in sorted(source.imports):
                in_place = [*far, *([] if shipped else [*near, *path.parents])]
                self.module(dotted, [path.parents[level - 1]] if level else roots, level > 0, in_place)
            self.calls(source.commands)
        elif references.is_script(path):
            words = references.script_words(path.read_text(errors="replace"))
            self.mentions(words, path.parent, shipped)
            self.calls(words)

    def module(
        self, dotted: str, roots: Sequence[Path], relative: bool = False, in_place: Collection[Path] = ()
    ) -> bool:
        """Take in an imported module, and say whether it was found. Under `in_place` it is not shipped."""
        local = [(root, file) for root in roots for file in references.module_files(dotted, root)]
        fixed = {*in_place, *map(Path, _parts(self.env.get("PYTHONPATH", "")))} - {self.folder}
        for root, file in local:
            if root in fixed:
                self.pin(str(file))
            else:
                self.ship(file)
        top = dotted.partition(".")[0]
        if local or relative or top in sys.stdlib_module_names or top == "__main__":
            return True
        if top not in self.packages and (version := digests.package_version(top)):
            self.packages[top] = version
        return top in self.packages

    def calls(self, words: Iterable[str]) -> None:
        """Programs that a script may find through PATH. The system's own tools are no part of it."""
        for word in sorted(words):
            found = None if "/" in word else shutil.which(word, path=self.env.get("PATH"))
            if found and not found.startswith(SYSTEM):
                self.pin(word)

    def mentions(
        self, names: Iterable[str], beside: Path, shipped: bool = True
    ) -> tuple[list[Path], list[Path]]:
        """Take in the files among a script's names. Returns its folders: by relative and by absolute path."""
        names = sorted(os.path.expanduser(name) for name in names if name and name.isprintable())
        relative = [name for name in names if not os.path.isabs(name)]
        absolute = [Path(os.path.normpath(name)) for name in names if os.path.isabs(name)]
        for path in absolute:
            self.in_place(path)
        # Whether these exist must not matter, or a log's first line would change the program's hash.
        far = [
            path
            for path in absolute
            if not path.suffix and path.name and not f"{path}/".startswith(SYSTEM) and not _is_code(path)
        ][:MAX_JOINED]
        near = _folders(relative, beside)
        if shipped and beside != self.folder:
            near += _folders(relative, self.folder)
        for name in relative:
            for folder in far if shipped else [*far, beside]:
                path = Path(os.path.normpath(folder / name))
                if FILE_NAME.fullmatch(name) or _is_code(path):
                    self.in_place(path)
            for folder in dict.fromkeys([self.folder, beside, *near] if shipped else [self.folder]):
                file = os.path.normpath(folder / name)
                if os.path.isfile(file) and not (
                    file in self.apart
                    or outside.is_output(file)
                    or is_report(Path(file))
                    or is_secret(Path(file))
                ):
                    self.ship(Path(file))
        return near, far


def _folders(names: Sequence[str], beside: Path) -> list[Path]:
    """Those that a script can join from its names, as in Path(__file__).parent / "data" / "small"."""
    found = [beside]
    for folder in found:
        for name in names:
            path = Path(os.path.normpath(folder / name))
            climbs_again = folder != beside and name.startswith("..")
            if len(found) <= MAX_JOINED and not climbs_again and path not in found and os.path.isdir(path):
                found.append(path)
    return found[1:]


def _is_code(path: Path) -> bool:
    return os.path.isfile(path) and (
        path.suffix.lower() in references.CODE_SUFFIXES or references.is_executable(path)
    )


def _parts(search_path: str) -> list[str]:
    return [part for part in search_path.split(":") if part]
