"""Which files to send along with a program.

What its scripts import or mention is a suggestion, so that few programs need `files`. A suggestion decides no
identity and nothing that is published: for those, what counts is what the campaign names and what runs read.
"""

import glob
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from solverbench.campaign.file.instances import is_report, is_secret, matching_files
from solverbench.campaign.programs import references
from solverbench.campaign.programs.naming import shipped_name
from solverbench.errors import InputError

MAX_FILES = 20_000
MAX_JOINED = 20  # folders of one script, in each of which its other names are looked for
SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/")


class Shipment:
    def __init__(
        self, campaign_file: Path, env: dict[str, str], instances: set[str], our_python: bool
    ) -> None:
        """`our_python`: a command may run another version, so only then is a syntax error certainly one."""
        self.our_python = our_python
        self.folder = campaign_file.parent
        self.env = env
        self.apart = instances | {str(campaign_file)}  # a mention does not make these part of the program
        search_path = _parts(env.get("PYTHONPATH", ""))
        self.roots = [self.folder, *(self.absolute(one) for one in search_path)]
        self.installed_roots = {Path(one) for one in search_path} - {self.folder}
        self.files: dict[str, Path] = {}
        self.packages: set[str] = set()  # the installed ones that its Python files import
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
            return prefix + equals + str(path)
        # A script for `sh -c`, or a class path.
        if re.search(r"[\s:]", name) and not (_is_code(path) if given_absolute else os.path.exists(path)):
            self.mentions(references.script_words(word), self.folder)
        if given_absolute and not (is_file and path.is_relative_to(self.folder) and _is_code(path)):
            self.installed(str(path))
            return prefix + equals + str(path) if name.startswith("~") else word
        if is_file:
            self.ship(path)
        elif "/" in name and os.path.isdir(path) and not self.folder.is_relative_to(path):
            self.ship_folder(path)
        elif not equals and "/" not in name:
            self.installed(name)
        return f"{prefix}{equals}./{self.name_of(path)}" if given_absolute else word

    def pattern(self, word: str, names: Collection[str]) -> None:
        """Take in each file that a word like configs/{setting}.ini can name, once its parameters are filled in."""
        name = pattern = glob.escape(os.path.expanduser(word.rpartition("=")[2]))
        for parameter in names:
            pattern = pattern.replace(f"{{{parameter}}}", "*")
        if pattern != name and pattern.strip("*./") and "{" not in pattern:
            self.mentions(glob.glob(pattern, root_dir=self.folder), self.folder)

    def environment(self) -> None:
        for key, value in self.env.items():
            for name in _parts(value) if key.endswith("PATH") else ():
                path = self.absolute(name)
                if not os.path.isabs(name) and path.is_dir() and not self.folder.is_relative_to(path):
                    self.ship_folder(path)
            self.mentions(_parts(value) if key.endswith("PATH") else [value], self.folder)

    def name_of(self, path: Path) -> str:
        return shipped_name(os.path.relpath(path, self.folder))

    def ship(self, path: Path) -> None:
        self.files[self.name_of(path)] = path
        if len(self.files) > MAX_FILES:
            raise InputError(f"the program has more files than the limit of {MAX_FILES:,}")
        self._follow(path, shipped=True)

    def ship_folder(self, path: Path) -> None:
        for file in matching_files(str(path), self.folder, may_be_none=True):
            self.ship(file)

    def installed(self, word: str) -> None:
        """A script that stays where it is may still need files from beside the campaign."""
        found = word if os.path.isabs(word) else shutil.which(word, path=self.env.get("PATH"))
        if found and not found.startswith(SYSTEM) and _is_code(Path(found)):
            self._follow(Path(found).resolve(), shipped=False)

    def module(self, dotted: str, roots: Sequence[Path], relative: bool = False) -> bool:
        """Take in an imported module, and say whether it was found."""
        local = [(root, file) for root in roots for file in references.module_files(dotted, root)]
        for root, file in local:
            if root not in self.installed_roots:
                self.ship(file)
        top = dotted.partition(".")[0]
        if local or relative or top in sys.stdlib_module_names or top == "__main__":
            return True
        if top and importlib.util.find_spec(top):
            self.packages.add(top)
        return top in self.packages

    def mentions(self, names: Iterable[str], beside: Path) -> list[Path]:
        """Take in the files among a script's names. Returns the folders among them."""
        names = sorted(os.path.expanduser(name) for name in names if name and name.isprintable())
        for name in filter(os.path.isabs, names):
            self.installed(os.path.normpath(name))
        relative = [name for name in names if not os.path.isabs(name)]
        near = _folders(relative, beside)
        if beside != self.folder:
            near += _folders(relative, self.folder)
        for name in relative:
            for folder in dict.fromkeys([self.folder, beside, *near]):
                file = Path(os.path.normpath(folder / name))
                if os.path.isfile(file) and not (
                    str(file) in self.apart or is_report(file) or is_secret(file)
                ):
                    self.ship(file)
        return near

    def _follow(self, path: Path, shipped: bool) -> None:
        if (path, shipped) in self.followed:
            return
        self.followed.add((path, shipped))
        beside = path.parent if shipped else self.folder
        if references.is_python(path):
            source = references.python_references(path, strict=self.our_python and shipped)
            near = self.mentions(source.strings, beside)
            roots = [beside, *self.roots, *(near if source.extends_path else ())]
            for level, dotted in sorted(source.imports):
                if shipped or not level:
                    self.module(dotted, [path.parents[level - 1]] if level else roots, level > 0)
        elif references.is_script(path):
            self.mentions(references.script_words(path.read_text(encoding="utf-8", errors="replace")), beside)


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
