"""The bundled examples, and a user's own copy of one."""

import filecmp
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from solverbench.errors import InputError, SolverbenchError, argument

NAME_FILE = ".demo"
GENERATED_FILE = ".generated"


@dataclass(frozen=True)
class Copy:
    file: Path
    differing: tuple[str, ...]  # files that are not as bundled, and were left alone


def bundled() -> dict[str, Path]:
    """A wheel holds the examples inside the package; an editable install leaves them in the checkout."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "examples" if (package / "examples").is_dir() else package.parents[1] / "examples"
    return {file.parent.name: file.parent for file in sorted(folder.glob("*/campaign.toml"))}


def prepare(name: str, out: Path) -> Copy:
    """Copy an example to `out/campaign` and generate its instances. An earlier copy is the user's."""
    examples = bundled()
    if name not in examples:
        raise InputError(f'there is no demo "{name}"; choose from {", ".join(examples)}')
    source, folder = examples[name], out / "campaign"
    if not folder.exists():
        _copy(source, folder)
    elif not (folder / NAME_FILE).is_file():
        raise InputError(f"{folder} exists and is not a demo's; choose another {argument('out')}")
    elif (held := (folder / NAME_FILE).read_text().strip()) != name:
        raise InputError(f'{folder} holds the demo "{held}"; choose another {argument("out")} for "{name}"')
    if (folder / "generate.py").is_file() and not (folder / GENERATED_FILE).exists():
        _generate(folder)
    differing = [
        str(file)
        for file in _files(source)
        if not ((folder / file).is_file() and filecmp.cmp(source / file, folder / file, shallow=False))
    ]
    return Copy(folder / "campaign.toml", tuple(differing))


def _files(source: Path) -> list[Path]:
    files = (path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file())
    return [file for file in files if not any(part.startswith((".", "__pycache__")) for part in file.parts)]


def _copy(source: Path, folder: Path) -> None:
    """All or nothing, and writable even when the installation is not."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=folder.parent, prefix=".campaign.")
    except OSError as error:
        raise InputError(argument("out"), f"cannot write to {folder.parent}: {error.strerror}") from None
    with staging:
        new = Path(staging.name, "campaign")
        for file in _files(source):
            (new / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, new / file)
            (new / file).chmod((new / file).stat().st_mode | (source / file).stat().st_mode & 0o111)
        (new / NAME_FILE).write_text(source.name + "\n")
        new.rename(folder)


def _generate(folder: Path) -> None:
    done = subprocess.run([sys.executable, "-B", "generate.py"], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SolverbenchError(f"{folder / 'generate.py'} failed:\n{(done.stderr or done.stdout).strip()}")
    (folder / GENERATED_FILE).touch()
