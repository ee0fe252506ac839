"""From an irace scenario to a campaign, with a note for whatever does not carry over."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import tomli_w

from solverbench.campaign.irace.settings import DEFAULTS
from solverbench.campaign.irace.source import Imported, Scenario
from solverbench.campaign.programs import references
from solverbench_analysis.racing.settings import FEWEST_CONFIGURATIONS
from solverbench_analysis.spaces.expression import Expression
from solverbench_analysis.spaces.irace_text import read_lines
from solverbench_analysis.spaces.parameters_file import read_parameters
from solverbench_analysis.spaces.space import Space

STAND_IN = "irace-instances/instance"
_CORRECTED_TESTS = ("t-test-holm", "t.holm", "t-test-bonferroni", "t.bonferroni")


def campaign_folder(scenario: Path) -> Path:
    """A run sees the files around its campaign. So that goes in execDir, if the runner names files from there."""
    source = Scenario(scenario, scenario.parent)
    runner, work = source.path("targetRunner"), source.path("execDir")
    if runner and work and runner.is_file() and references.is_script(runner):
        for word in references.script_words(runner.read_text(encoding="utf-8", errors="replace")):
            there, here = (os.path.abspath(folder / word) for folder in (work, scenario.parent))
            if there != here and os.path.isfile(there):
                return work
    return scenario.parent


def import_scenario(scenario: Path, campaign: Path) -> Imported:
    """Work out the files to write, `campaign` among them. Nothing is written here."""
    source = Scenario(scenario, campaign.parent)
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


def _space(source: Scenario) -> str | dict[str, Any]:
    """The parameter file as it is, unless the scenario adds to it, as those for irace 3 can."""
    file, digits, rules = source.path("parameterFile"), source.get("digits"), source.path("forbiddenFile")
    assert file is not None
    if digits > 15:
        raise source.error("digits", "the most is 15")
    space = read_parameters(file, None if digits == DEFAULTS["digits"] else int(digits))
    if rules:
        more = [Expression(line, place) for place, line in read_lines(rules)]
        space = Space(space.parameters, [*space.forbidden, *more], str(file))
    listed = {parameter.name for parameter in space.parameters if not parameter.numeric}
    for expression in space.expressions:
        for name in sorted(expression.ordered_names & listed):
            source.result.notes.append(
                f"{os.path.basename(expression.place)}: `{expression.text}` compares {name} as a number, or by "
                "its place in the list. irace compares it as text, in alphabetical order."
            )
    return source.relative(file) if digits == DEFAULTS["digits"] and rules is None else space.to_table()


def _instances(source: Scenario) -> tuple[dict[str, Any], bool]:
    """The [instances] table, and whether the instances are mere names, which a runner looks up itself."""
    lists = {"tuning": source.path("trainInstancesFile"), "test": source.path("testInstancesFile")}
    folders = {"tuning": source.path("trainInstancesDir"), "test": source.path("testInstancesDir")}
    folders["tuning"] = folders["tuning"] or _default_folder(source, lists["tuning"])
    named = folders["tuning"] is None
    table: dict[str, Any] = {}
    for phase, listed in lists.items():
        folder = folders[phase]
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


def _default_folder(source: Scenario, listed: Path | None) -> Path | None:
    """Where the listed files are, or None if they are no files. irace 3 looks in Instances, and irace 4 does not."""
    here, default = source.file.parent, source.file.parent / "Instances"
    if listed is None:
        return default
    if not listed.is_file():
        return here
    names = [os.path.expanduser(line.split()[0]) for _, line in read_lines(listed)]
    in_here, in_default = ({name for name in names if os.path.isfile(one / name)} for one in (here, default))
    for name in sorted(in_here & in_default):
        if not os.path.samefile(here / name, default / name):
            raise source.error(
                "trainInstancesFile",
                f"{name} is both beside the scenario and in Instances; say which with trainInstancesDir",
            )
    if not in_here and not in_default:
        return None
    return default if len(in_default) > len(in_here) else here


def _program(source: Scenario, setting: str, by_name: bool) -> str:
    """As irace finds it: a bare name on PATH comes before a file beside the scenario."""
    name, path = source.get(setting), source.path(setting)
    assert path is not None
    if "/" not in name and not name.startswith(".") and (found := shutil.which(name)):
        return name if by_name else found
    return os.path.join(".", source.relative(path))


def _command(source: Scenario, named: bool) -> str:
    launcher = source.get("targetRunnerLauncher")
    runner = _program(source, "targetRunner", by_name=not launcher)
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
    if launcher:
        is_file = (source.file.parent / launcher).is_file()
        words = [_program(source, "targetRunnerLauncher", by_name=True) if is_file else launcher]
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


def _race(source: Scenario) -> dict[str, Any]:
    first_test = max(int(source.get("firstTest")), 2)
    runs, seconds = source.get("maxExperiments"), source.get("maxTime")
    if least := source.get("minExperiments"):  # a floor, which the needs of the race may raise
        runs = max(runs, least, FEWEST_CONFIGURATIONS * first_test)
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
            'limits.time and analysis.metric = "cpu_time"',
        )
    test = source.get("testType").lower() or ("t-test" if capping > 0 else "f-test")
    if test not in ("f-test", "friedman", "t-test", "t.none", *_CORRECTED_TESTS):
        raise source.error("testType", f'"{test}" is unknown; irace has F-test and t-test')
    if test in _CORRECTED_TESTS:
        source.note("testType", 'the t-test here has no correction; race.test = "safe" controls errors')
    if not 0 < (confidence := source.get("confidence")) < 1:
        raise source.error("confidence", f"{confidence:g} is not between 0 and 1")
    race |= {
        "test": "t" if test.startswith("t") else "friedman",
        "first_test": first_test,
        "alpha": round(1 - confidence, 12),
    }
    if (finalists := int(source.get("testNbElites"))) > 1:
        race["finalists"] = finalists
    if source.get("deterministic"):
        race["more_seeds"] = False
    return race
