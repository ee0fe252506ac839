"""`solverbench.compare`."""

import json
import math
import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from solverbench.api import building, databases, needs, store_folder
from solverbench.api.arguments import (
    PathLike,
    file_name,
    own_errors,
    path_of,
    report_folder,
    whole_number,
)
from solverbench.api.preflight import checked, own_jobs, with_features_of_sources
from solverbench.api.revisions.pairs import PairedRuns
from solverbench.api.revisions.sides import BASE, NEW, two_sides
from solverbench.api.revisions.tally import Standing, Tally
from solverbench.campaign.file import quantities
from solverbench.campaign.file.load import Campaign
from solverbench.errors import InputError, argument
from solverbench.results.revision_comparison import RevisionComparison
from solverbench.results.study import build_record
from solverbench.store import campaigns, plans
from solverbench_analysis.analysis.revisions import Answer
from solverbench_analysis.metrics import catalogue
from solverbench_analysis.report.folder import Folder
from solverbench_analysis.report.formats.csv_files import runs_csv
from solverbench_analysis.wording import count
from solverbench_worker.machine.cores import Reservation

DEFAULT_RUNS, DEFAULT_ROUNDS, MOST_RUNS = 4000, 3, 200_000
TICK = 0.2  # the tally shares the solvers' cores, so it is not made after every short pair


@own_errors()
def compare(
    campaign: PathLike,
    base: str,
    new: str | None = None,
    *,
    algorithm: str | None = None,
    margin: float | str = 0.02,
    budget: int | None = None,
    max_time: float | str | None = None,
    out: PathLike | bool | None = None,
    slots: int | None = None,
    oversubscribe: bool = False,
    has: needs.Amounts = None,
    pool: needs.Amounts = None,
    store: PathLike | None = None,
    on_build: Callable[[str], None] | None = None,
    on_step: Callable[[RevisionComparison], None] | None = None,
) -> RevisionComparison:
    """Build two revisions of an algorithm, and run them in pairs until it is known which is better.

    Args:
        campaign: A campaign file with an algorithm that has a `source`.
        base: The revision to compare with.
        new: Another revision. By default the working tree.
        algorithm: Which one, if several have a source.
        margin: A change too small to matter, as 0.02 or "2%".
        budget: The most runs, of both sides together. By default 4,000, or three rounds of the instances.
        max_time: The longest that the runs may take, in seconds or as "10m".
        out: A folder for compare.md, compare.json and runs.csv, or True for NAME-compare. By default none is written.
        slots: Pairs at a time. By default, one for each free core.
        oversubscribe: Allow more slots than cores.
        has: As for `run`.
        pool: As for `run`.
        store: The store that remembers a look at test instances. By default as for `run`.
        on_build: Is given a line of text before each build.
        on_step: Is given the running estimate.

    Returns:
        The answer, its estimate, and what is newly broken.

    Raises:
        BuildError: A side does not build. Its `algorithm` is "base" or "new".
        InputError: The campaign or an argument is wrong.
    """
    share, seconds = _margin(margin), _seconds(max_time)
    path = path_of("campaign", campaign)
    loaded, name, on_test_instances = two_sides(path, algorithm, base, new)
    plan = loaded.plan
    instances = len(plan.indices("test"))
    runs = _budget(budget, instances)
    folder = report_folder(f"{file_name(plan.name)}-compare" if out is True else out, plan.name)
    builds = {
        side: algorithm.code.build for side, algorithm in plan.algorithms.items() if algorithm.code.build
    }
    found = RevisionComparison(
        algorithm=name,
        metric=catalogue.resolve(plan.protocol()).label,
        base=build_record(builds[BASE]),
        new=build_record(builds[NEW]),
        answer=Answer.UNDECIDED,
        reason="it is still running",
        margin=share,
        alpha=plan.analysis.alpha,
        instances=instances,
    )
    if found.base.archive == found.new.archive:
        reason = "the two sides have identical files, so nothing was built or run"
        found = replace(found, answer=Answer.WITHIN_MARGIN, reason=reason, interval=(0.0, 0.0))
    else:
        devices = needs.for_this_machine(plan, has, pool)
        loaded = checked(loaded)
        with needs.reserve(slots, plan.limits.threads, oversubscribe, devices) as cores:
            compilers = building.build_all(loaded, cores, on_build)
            loaded = with_features_of_sources(loaded, built=True)
            records = {side: build_record(builds[side], compilers[side]) for side in builds}
            found = replace(found, base=records[BASE], new=records[NEW])
            if on_test_instances:
                found = replace(found, notes=[_remember_the_look(loaded, store)])
            found = _run(loaded, cores, found, runs, seconds, on_step)
    if folder:
        _write(found, folder)
    return found


def _run(
    campaign: Campaign,
    cores: Reservation,
    start: RevisionComparison,
    runs: int,
    seconds: float,
    on_step: Callable[[RevisionComparison], None] | None,
) -> RevisionComparison:
    paired, tally = PairedRuns(campaign.plan, runs // 2), Tally(campaign.plan, start.margin)
    deadline, standing, finished = time.monotonic() + seconds, None, False
    with own_jobs(campaign) as jobs, paired.running(cores, jobs.cache):
        while not finished and not (standing and standing.is_final) and time.monotonic() < deadline:
            paired.changed.wait(min(1.0, max(0.0, deadline - time.monotonic())))
            time.sleep(TICK)
            paired.changed.clear()
            finished = paired.finished
            if pairs := paired.take():
                tally.add(pairs)
                standing = tally.standing()
                if on_step:
                    on_step(_at(start, standing))
    spent = f"the budget of {count(runs, 'run')} is spent" if finished else "the time is up"
    return _concluded(start, tally, standing, spent) if standing else replace(start, reason=spent)


def _at(start: RevisionComparison, standing: Standing) -> RevisionComparison:
    decision = standing.decision
    low, high = (math.expm1(min(end, 700)) if end < math.inf else end for end in decision.interval)
    return replace(start, change=math.expm1(decision.change), interval=(low, high), pairs=decision.pairs)


def _concluded(start: RevisionComparison, tally: Tally, standing: Standing, spent: str) -> RevisionComparison:
    decision, faults = standing.decision, tally.faults(standing.pairs)
    reasons = {
        Answer.BETTER: "the new revision is better than the base",
        Answer.WORSE: "the new revision is worse than the base",
        Answer.WITHIN_MARGIN: "the two revisions differ by less than the margin",
        Answer.UNDECIDED: spent if decision.pairs else "neither side has a result on any instance",
    }
    kinds = ", ".join(dict.fromkeys(fault.kind for fault in faults))
    notes = list(start.notes)
    if silent := standing.pairs - decision.pairs:
        notes.append(f"Both sides failed in {count(silent, 'pair')}, which the estimate leaves out.")
    if decision.exact:
        notes.append(
            "The program is given no seed and repeated its results exactly, so two rounds were enough."
        )
    return replace(
        _at(start, standing),
        answer=Answer.WORSE if faults else decision.answer,
        reason=f"the new revision has faults that the base has not ({kinds})"
        if faults
        else reasons[decision.answer],
        faults=faults,
        most_changed=tally.most_changed(standing.pairs),
        notes=notes,
        runs=tally.runs(standing.pairs).drop(columns=["run", "cost"]),
    )


def _remember_the_look(campaign: Campaign, store: PathLike | None) -> str:
    home = path_of("store", store) if store else store_folder.for_campaign(campaign.path, campaign.plan.name)
    with databases.in_folder(home) as db:
        plans.mark_reported(
            db,
            campaigns.OF_THE_STORE,
            campaign.plan.model_copy(update={"name": f"{campaign.plan.name}: compare"}),
        )
    return (
        "The campaign has no tuning instances, so this used its test instances. "
        "A later claim on them is exploratory."
    )


def _write(found: RevisionComparison, out: Path) -> None:
    folder = Folder(out)
    folder.write("compare.md", found.to_markdown())
    folder.write("compare.json", json.dumps(found.to_json(), indent=1, allow_nan=False) + "\n")
    folder.write("runs.csv", runs_csv(found.runs))


def _margin(margin: float | str) -> float:
    written = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", str(margin))
    share = float(written[1]) / (100 if written[2] else 1) if written else 0.0
    if not 0 < share < 1:
        raise InputError(argument("margin"), f"{margin!r:.80} is not between 0 and 100%; write 2% or 0.02")
    return share


def _seconds(max_time: float | str | None) -> float:
    try:
        return math.inf if max_time is None else quantities.duration(max_time)
    except ValueError as error:
        raise InputError(argument("max_time"), str(error)) from None


def _budget(budget: int | None, instances: int) -> int:
    if budget is None:
        return max(DEFAULT_RUNS, 2 * DEFAULT_ROUNDS * instances)
    runs = whole_number("budget", budget, 2, MOST_RUNS)
    if runs < 2 * instances:
        raise InputError(
            argument("budget"), f"both sides on {count(instances, 'instance')} take {2 * instances:,} runs"
        )
    return runs
