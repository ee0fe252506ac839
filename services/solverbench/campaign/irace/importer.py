"""From an irace scenario to a campaign, with a note for whatever does not carry over."""

import math
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from solverbench.campaign.irace.scenario import Statement, read_scenario
from solverbench.campaign.irace.settings import DEFAULTS, NOT_CARRIED
from solverbench.campaign.programs import references
from solverbench.errors import InputError
from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.inline import unknown
from solverbench_analysis.spaces.irace_text import read_lines
from solverbench_analysis.spaces.parameters_file import read_parameters
from solverbench_analysis.spaces.space import Space

STAND_IN = "irace-instances/instance"
_KINDS = {str: "text in quotation marks", float: "a number of at least 0"}


@dataclass
class Imported:
    files: dict[Path, str] = field(default_factory=dict)  # the campaign file, and any that it needs
    notes: list[str] = field(default_factory=list)


def campaign_folder(scenario: Path) -> Path:
    """A run sees the files around its campaign. So that goes in execDir, if the runner names files from there."""
    source = _Scenario(scenario, scenario.parent)
    runner, work = source.path("targetRunner"), source.path("execDir")
    if runner and work and runner.is_file() and references.is_script(runner):
        for word in references.script_words(runner.read_text(errors="replace")):
            there, here = (os.path.abspath(folder / word) for folder in (work, scenario.parent))
            if there != here and os.path.isfile(there):
                return work
    return scenario.parent


def import_scenario(scenario: Path, campaign: Path) -> Imported:
    """Work out the files to write, `campaign` among them. Nothing is written here."""
    source = _Scenario(scenario, campaign.parent)
    instances, named = _instances(source)
    algorithm: dict[str, Any] = {
        "command": _command(source, named),
        "preset": "irace",
        "space": _space(source),
    }
    if start := source.path("configurationsFile"):
        algorithm["start"] = source.relative(start)
        algorithm["compare_default"] = "test" in instances
    if "test" not in instances:
        source.result.notes.append(
            "There are no test instances, so the campaign tunes and confirms nothing. Add instances.test."
        )
    table: dict[str, Any] = {
        "name": scenario.resolve().parent.name or "irace",
        "objective": "minimize",
        "seed": int(source.get("seed")) % 2**31,
        "instances": instances,
        "algorithms": {"target": algorithm},
        "race": _race(source),
    }
    if timeout := source.get("targetRunnerTimeout"):
        table["limits"] = {"time": timeout}
    if algorithm.get("compare_default"):
        table["analysis"] = {"control": "target"}
    work = source.path("execDir")
    if work and work.resolve() not in (campaign.parent.resolve(), scenario.parent.resolve()):
        source.note("execDir", "each run gets a scratch folder; if the runner reads from here, make it --out")
    source.note_the_rest()
    header = [f"Imported from {source.relative(scenario)}.", *source.result.notes]
    comments = "".join(f"# {''.join(c if c.isprintable() else ' ' for c in line)}\n" for line in header)
    source.result.files[campaign] = f"{comments}\n{tomli_w.dumps(table)}"
    return source.result


class _Scenario:
    """Hands out settings, and remembers which were never asked for."""

    def __init__(self, file: Path, folder: Path) -> None:
        self.file, self.folder, self.result = file, folder, Imported()
        self._statements = read_scenario(file)
        self._settings = {statement.name: statement for statement in self._statements}
        self._taken: set[str] = set()
        if not self._settings.keys() & DEFAULTS.keys():
            raise InputError(
                f"{file}: this is no irace scenario; expected settings like maxExperiments = 1000"
            )

    def get(self, name: str) -> Any:
        default, statement = DEFAULTS[name], self._settings.get(name)
        if statement is None or statement.is_code:
            return default
        self._taken.add(name)
        if statement.value in (None, ""):
            return default
        try:
            value = statement.value if isinstance(default, str) else float(statement.value)
        except ValueError:
            value = None
        if type(value) is not type(default) or (isinstance(value, float) and not 0 <= value < math.inf):
            raise self.error(name, f"{statement.value!r} is not {_KINDS[type(default)]}")
        return value

    def path(self, name: str) -> Path | None:
        return self.file.parent / os.path.expanduser(text) if (text := self.get(name)) else None

    def relative(self, path: Path) -> str:
        """A path as the campaign file gives it. One that is far from the scenario stays absolute."""
        near = not path.is_absolute() or path.is_relative_to(os.path.abspath(self.file.parent))
        return os.path.relpath(path, self.folder) if near else str(path)

    def error(self, name: str, cause: str) -> InputError:
        place = self._settings[name].place if name in self._settings else self.file
        return InputError(f"{place}: {name}: {cause}")

    def note(self, name: str, why: str) -> None:
        self._note(self._settings.get(name) or Statement(str(self.file), name), why)

    def _note(self, statement: Statement, why: str) -> None:
        text = statement.text.splitlines()[0][:80]
        self.result.notes.append(
            f"Not carried over, from {os.path.basename(statement.place)}: {text}: {why}."
        )

    def note_the_rest(self) -> None:
        for statement in self._statements:
            name = statement.name
            if statement.is_code:
                self._note(statement, "it is R code, which is never run")
            elif name in NOT_CARRIED:
                default, why = NOT_CARRIED[name]
                if statement.value not in (default, None, ""):
                    self._note(statement, why)
            elif name not in self._taken and name not in DEFAULTS:
                others = "\n".join(other.text for other in self._statements if other is not statement)
                if not re.search(rf"[^\w.\"'/]{re.escape(str(name))}\b", others):  # else a helper variable
                    self._note(
                        statement,
                        unknown("setting", str(name), [*DEFAULTS, *NOT_CARRIED]).split("; there")[0],
                    )


def _space(source: _Scenario) -> str | dict[str, Any]:
    """The parameter file as it is, unless the scenario adds to it, as those for irace 3 can."""
    file, digits, rules = source.path("parameterFile"), source.get("digits"), source.path("forbiddenFile")
    assert file is not None
    if digits > 15:
        raise source.error("digits", "the most is 15")
    space = read_parameters(file, None if digits == DEFAULTS["digits"] else int(digits))
    if digits == DEFAULTS["digits"] and rules is None:
        return source.relative(file)
    more = [Expression(line, place) for place, line in read_lines(rules)] if rules else []
    return Space(space.parameters, [*space.forbidden, *more], str(file)).to_table()


def _instances(source: _Scenario) -> tuple[dict[str, Any], bool]:
    """The [instances] table, and whether the instances are mere names, which a runner looks up itself."""
    phases = {
        phase: (source.path(f"{prefix}InstancesDir"), source.path(f"{prefix}InstancesFile"))
        for phase, prefix in (("tuning", "train"), ("test", "test"))
    }
    folder, listed = phases["tuning"]
    if folder is None and listed is None:
        folder = source.file.parent / "Instances"
        phases["tuning"] = folder, None
    named = folder is None and listed is not None and listed.is_file()
    if named and listed:
        firsts = (line.split()[0] for _, line in read_lines(listed))
        named = not any(os.path.isfile(source.file.parent / os.path.expanduser(word)) for word in firsts)
    table: dict[str, Any] = {}
    for phase, (folder, listed) in phases.items():
        if named and listed:
            # A campaign's instance is a file, so one file stands in for all, and the name follows it.
            table[phase] = {"list": f"irace-instances/{phase}.txt"}
            lines = (f"instance {line}\n" for _, line in read_lines(listed))
            source.result.files[source.folder / table[phase]["list"]] = "".join(lines)
            source.result.files[source.folder / STAND_IN] = "The runner is given the words after this file.\n"
        elif listed:
            table[phase] = {
                "list": source.relative(listed),
                "dir": source.relative(folder or source.file.parent),
            }
        elif folder:
            table[phase] = source.relative(folder)
    return table, named


def _command(source: _Scenario, named: bool) -> str:
    path = source.path("targetRunner")
    assert path is not None
    runner = os.path.join(".", source.relative(path))
    bound = source.get("boundMax")
    fields = {
        "{configurationID}": ["{config_id}"],
        "{instanceID}": ["{instance_id}"],
        "{instance}": ["{extras}"] if named else ["{instance}", "{extras}"],
        "{bound}": [f"{bound:.15g}"] if bound else [],
        "{targetRunnerArgs}": ["{params}"],
        "{targetRunner}": [runner],
    }
    try:
        template = shlex.split(source.get("targetCmdline"))
    except ValueError:
        raise source.error("targetCmdline", "a quotation mark is never closed") from None
    if launcher := source.get("targetRunnerLauncher"):
        local = source.file.parent / launcher
        words = [os.path.join(".", source.relative(local)) if local.is_file() else launcher]
        words += [] if any("{targetRunner}" in word for word in template) else [runner]
    else:
        words = [runner]
    for word in template:
        # A field inside a longer word, as in --instance={instance}, fills it and may add words after it.
        after = [extra for key, values in fields.items() if key in word for extra in values[1:]]
        for key, values in fields.items():
            word = word.replace(key, values[0] if values else "")
        words += [word, *after] if word else []
    return " ".join(word if re.fullmatch(r"[\w{}=./+-]+", word) else shlex.quote(word) for word in words)


def _race(source: _Scenario) -> dict[str, Any]:
    runs, seconds = source.get("maxExperiments") or source.get("minExperiments"), source.get("maxTime")
    if not runs and not seconds:
        raise source.error("maxExperiments", "there is no budget; set it or maxTime to a plain number")
    race: dict[str, Any] = {"budget": int(runs)} if runs else {"cpu_budget": seconds}
    if not runs:
        source.result.notes.append(
            "maxTime now counts the measured CPU time, not the time that the runner prints."
        )
    capping = source.get("capping")
    if capping > 0 or (capping < 0 and seconds and source.get("boundMax")):
        capping = 1
        source.note(
            "capping",
            "the runner's cost is kept, and every run gets boundMax. To cap by measured time, set "
            'limits.time, analysis.metric = "cpu_time" and race.capping = true',
        )
    test = source.get("testType").lower() or ("t-test" if capping > 0 else "f-test")
    if test not in ("f-test", "friedman", "t-test", "t.none", "t-test-holm", "t-test-bonferroni"):
        raise source.error("testType", f'"{test}" is unknown; irace has F-test and t-test')
    if test.startswith("t-test-"):
        source.note("testType", 'the t-test here has no correction; race.test = "safe" controls errors')
    if not 0 < (confidence := source.get("confidence")) < 1:
        raise source.error("confidence", f"{confidence:g} is not between 0 and 1")
    race |= {
        "test": "t" if test.startswith("t") else "friedman",
        "first_test": max(int(source.get("firstTest")), 2),
        "alpha": round(1 - confidence, 12),
    }
    if (finalists := int(source.get("testNbElites"))) > 1:
        race["finalists"] = finalists
    if source.get("deterministic"):
        race["more_seeds"] = False
    return race
