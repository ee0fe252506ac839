"""From a campaign file to the campaign of two sides that `compare` runs."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from solverbench.campaign.file import spec
from solverbench.campaign.file.load import Campaign, load_campaign
from solverbench.campaign.file.text import at, parse, read_text
from solverbench.campaign.programs.repository import Repository
from solverbench.errors import InputError, argument
from solverbench_analysis.wording import listing, suggestion

BASE, NEW = SIDES = ("base", "new")
# These speak of the campaign's own algorithms and claim.
_NOT_CARRIED = {
    "": ("claim", "race", "report"),
    "analysis": ("control", "alternative", "sequential", "relevant"),
}


def two_sides(path: Path, algorithm: str | None, base: str, new: str | None) -> tuple[Campaign, str, bool]:
    """The campaign, the name of the algorithm, and whether it runs on the paper's test instances."""
    text = read_text(path)
    file = parse(text, path)
    with at(path):
        name = _chosen(file, algorithm)
        section = file.algorithms[name]
        if section.grid or section.space:
            raise InputError(
                f"algorithms.{name}: compare runs one configuration, and this has several; "
                f"add an algorithm with the params that you use, and name it with {argument('algorithm')}"
            )
        if len(section.threads or ()) > 1:
            raise InputError(
                f"algorithms.{name}: threads: compare runs one count, and this has several; "
                f"add an algorithm with the one that you use, and name it with {argument('algorithm')}"
            )
        assert section.source is not None
        with at(f"algorithms.{name}: source"):
            repository = Repository.at(section.source.git, path.absolute().parent)
    table = tomllib.loads(text)
    own = table["algorithms"][name]
    table["algorithms"] = {}
    for side, revision in ((BASE, base), (NEW, new)):
        with at(argument(side)):
            commit = {} if revision is None else {"rev": repository.commit(revision)}
        table["algorithms"][side] = own | {"source": {"git": section.source.git, **commit}}
    for key, names in _NOT_CARRIED.items():
        for unwanted in names:
            (table.get(key, {}) if key else table).pop(unwanted, None)
    table["seeds"] = 1  # each round takes the next
    spared = _use_tuning_instances(table, file)
    return load_campaign(path, tomli_w.dumps(table)), name, not spared


def _chosen(file: spec.CampaignFile, wanted: str | None) -> str:
    built = [name for name, table in file.algorithms.items() if table.source]
    if not built:
        raise InputError('no algorithm has a source; give one source = { git = "." } and a build script')
    if wanted is None and len(built) > 1:
        raise InputError(f"{listing(built)} each have a source; choose one with {argument('algorithm')}")
    if wanted is not None and wanted not in built:
        raise InputError(argument("algorithm"), f'"{wanted}" has no source; {suggestion(wanted, built)}')
    return wanted or built[0]


def _use_tuning_instances(table: dict[str, Any], file: spec.CampaignFile) -> bool:
    """Put them in place of the test instances, if there are any."""
    if file.instances.tuning:
        table["instances"]["test"] = table["instances"].pop("tuning")
        return True
    tuning = [name for name, problem in file.problems.items() if problem.phase == "tuning"]
    if tuning:
        table["problems"] = {name: table["problems"][name] | {"phase": "test"} for name in tuning}
    return bool(tuning)
