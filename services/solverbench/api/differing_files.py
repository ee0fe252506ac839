"""For `reproduce`: which programs and files differ here from those that a bundle records."""

import platform
from collections.abc import Collection, Mapping
from pathlib import Path

from solverbench.api.reproduction import Difference
from solverbench.campaign import digests, public_paths
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code, Known
from solverbench.campaign.programs import released
from solverbench.campaign.programs.naming import relative_path
from solverbench.campaign.programs.runtimes import find_interpreter
from solverbench_analysis.study.provenance import Provenance

MISSING, NOT_READ = "missing", "not read"
DIGITS = 12


def as_installed(plan: Plan, folder: Path, differences: dict[str, Difference]) -> Plan:
    """The plan with this machine's programs and packages in place of the recorded ones."""

    def here(code: Code) -> Code:
        code = _with_our_python(public_paths.with_folders(code, folder), folder, differences)
        known = Known(programs=code.programs, packages=code.packages).joined(code.known or Known())
        for name, was, now in released.changed_here(known, code.env):
            short = slice(None if name in known.packages else DIGITS)
            if was:
                differences[name] = Difference(name, was[short], now[short] or MISSING)
        programs = {word: digests.of_installed(word, code.env) for word in code.programs}
        packages = {module: digests.package_version(module) for module in code.packages}
        return code.model_copy(update={"programs": _present(programs), "packages": _present(packages)})

    return plan.with_codes(here).model_copy(update={"shared": False, "folder": str(folder)})


def _with_our_python(code: Code, folder: Path, differences: dict[str, Difference]) -> Code:
    """An environment is made anew from the recorded versions, whichever Python is here."""
    recorded, here = None, platform.python_version()
    if code.interpreter:
        found = find_interpreter(code.interpreter.written, folder)
        recorded, here = code.interpreter.version, found.version
        code = code.model_copy(update={"interpreter": found})
    if code.environment:
        recorded = code.environment.python
        code = code.model_copy(update={"environment": code.environment.model_copy(update={"python": here})})
    if recorded and recorded != here:
        name = code.interpreter.written if code.interpreter else "python"
        differences[name] = Difference(name, recorded, here)
    return code


def without_missing(plan: Plan, found: Collection[str], differences: dict[str, Difference]) -> Plan:
    """The plan without the shipped files whose hashes are not among those found."""

    def here(code: Code) -> Code:
        for name, file in code.files.items():
            if file.sha256 not in found:
                differences[name] = Difference(relative_path(name), file.sha256[:DIGITS], MISSING)
        files = {name: file for name, file in code.files.items() if file.sha256 in found}
        return code.model_copy(update={"files": files})

    return plan.with_codes(here)


def read_hashes(record: Provenance | None) -> set[str]:
    return {digest for reads in (record.reads.values() if record else ()) for digest in reads.files.values()}


def among_reads(
    recorded: Provenance | None, again: Provenance | None, is_whole: bool, known: Mapping[str, Difference]
) -> dict[str, Difference]:
    """By content, so a file that only lies elsewhere is the same. A sample need not read all that the grid did."""
    found = {}
    for name in recorded.reads.keys() & again.reads.keys() if recorded and again else ():
        assert recorded and again
        before, now = recorded.reads[name], again.reads[name]
        if before.unobserved or now.unobserved:
            continue
        hashes_before, hashes_now = set(before.files.values()), set(now.files.values())
        gone = {path: digest for path, digest in before.files.items() if digest not in hashes_now}
        for path, digest in now.files.items():
            if digest not in hashes_before:
                namesakes = (old for old in gone if Path(old).name == Path(path).name)
                was = gone.pop(path if path in gone else next(namesakes, ""), NOT_READ)
                found[path] = Difference(path, was[:DIGITS], digest[:DIGITS])
        for path, digest in gone.items() if is_whole else ():
            found[path] = Difference(path, digest[:DIGITS], NOT_READ)
    listed = {(one.recorded, one.here) for one in known.values()}
    return {path: one for path, one in sorted(found.items()) if (one.recorded, one.here) not in listed}


def _present(found: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in found.items() if value}
