"""A reproducibility checklist, filled in from the records."""

from collections.abc import Iterator
from typing import NamedTuple

from solverbench_analysis.report.methods import limit_phrases, machines
from solverbench_analysis.report.tables.problem_tables import returning
from solverbench_analysis.report.tables.race_tables import races, untuned
from solverbench_analysis.report.view import View
from solverbench_analysis.study.provenance import Provenance
from solverbench_analysis.wording import count, listing


class Item(NamedTuple):
    topic: str
    met: bool
    detail: str


def _item(topic: str, fault: object, otherwise: str) -> Item:
    return Item(topic, not fault, str(fault or otherwise))


def checklist(view: View) -> list[Item]:
    provenance = view.study.record
    limits = limit_phrases(view)
    return [
        *_design(view),
        _item("Limits", not limits and "No limit on time or evaluations is known.", f"{listing(limits, 6)}."),
        *(_recorded(view, provenance) if provenance else _unrecorded()),
    ]


def _design(view: View) -> Iterator[Item]:
    analysis, protocol, provenance = view.analysis, view.study.protocol, view.study.record
    flags = {flag.kind: flag.text for flag in analysis.flags}
    if provenance is None:
        late = "A table does not show whether the analysis was chosen before the results were seen."
    elif analysis.exploratory:
        late = f"Exploratory: {'; '.join(reason.rstrip('.') for reason in analysis.exploratory)}."
    else:
        late = "" if protocol.control else "No control was named, so there is no claim to confirm."
    yield _item("Claim and analysis declared first", late, f"Frozen {view.declared_when}, and unchanged.")
    cells = len(analysis.left_out.cells)
    yield _item(
        "Every planned run has an outcome",
        cells and f"Lost, cancelled or never run: {count(cells, 'cell')}.",
        f"{count(len(view.runs), 'run')}, of which {int(view.runs['failed'].sum()):,} failed;"
        " failures are scored, not dropped.",
    )
    single = (
        view.repeats[1] < 2 and "One run on each instance, which is enough only for deterministic algorithms."
    )
    yield _item("Repeated runs", single or flags.get("idle_seeds"), f"{view.repeats_text} on each instance.")
    hopeless = any(comparison.outcome == "too_few" for comparison in analysis.comparisons)
    yield _item(
        "Tests with effect sizes",
        analysis.choice.reason
        if analysis.quick_look
        else hopeless and "There are too few instances to reach alpha.",
        "P-values, effects and intervals are in the table of declared tests.",
    )


def _unrecorded() -> Iterator[Item]:
    for topic, what in (
        ("Code and parameters", "each algorithm's version and parameters"),
        ("Instances", "where the instances come from"),
        ("Tuning", "how parameters were chosen, on which instances and with what budget"),
        ("Hardware", "the processor, memory and system"),
        ("Solutions checked", "how the results were verified"),
    ):
        yield Item(topic, False, f"Not in a table of results. State {what}.")


def _recorded(view: View, provenance: Provenance) -> Iterator[Item]:
    flags = {flag.kind: flag.text for flag in view.analysis.flags}
    unhashed = [name for name, own in provenance.algorithms.items() if not own.code_hash]
    yield _item(
        "Code and parameters",
        unhashed and f"No hash for {listing(unhashed)}.",
        "Each algorithm's program, files and packages are recorded by hash or version.",
    )
    if provenance.git is None:
        yield Item("Version control", False, "The campaign is not in a git repository.")
    else:
        commit = provenance.git.commit[:12]
        dirty = provenance.git.dirty and f"Commit {commit} had uncommitted changes."
        yield _item("Version control", dirty, f"Commit {commit}.")
    yield _item(
        "Instances",
        not (provenance.instances and all(i.sha256 for i in provenance.instances))
        and "Some have no recorded hash.",
        f"{count(len(provenance.instances), 'instance')}, each recorded by SHA-256.",
    )
    variants = [
        name
        for name in view.tested
        if name not in provenance.algorithms and name.partition("[")[0] in provenance.algorithms
    ]
    if races(view) and untuned(view):
        yield Item(
            "Tuning", False, f"Not tuned: {listing(untuned(view))}. State how their parameters were chosen."
        )
    elif races(view):
        budgeted = provenance.race and (provenance.race.budget or provenance.race.cpu_budget)
        budget = "the same budget for each race" if budgeted else "no limit on a race's budget"
        yield Item("Tuning", True, f"Raced on separate instances, with {budget}.")
    elif variants:
        yield Item(
            "Tuning",
            False,
            "Every variant ran on the test instances, so the best one's result is optimistic.",
        )
    else:
        yield Item("Tuning", False, "Nothing was tuned here. State how the parameters were chosen.")
    kinds = machines(view)
    by_class: dict[str | None, set[int]] = {}
    for worker in provenance.workers:
        by_class.setdefault(worker.hardware_class, set()).add(worker.slots)
    slots = max(by_class.values(), key=len, default=set())
    yield _item(
        "Hardware",
        (not kinds and "No machine was recorded.")
        or flags.get("mixed_hardware")
        or flags.get("classes_disagree")
        or (
            len(slots) > 1
            and f"Workers ran different numbers of slots ({listing([str(n) for n in sorted(slots)])})."
        ),
        f"{'; '.join(kinds)}.",
    )
    shaky = [w.name for w in provenance.workers if w.oversubscribed or w.outlier]
    yield _item(
        "Undisturbed measurements",
        flags.get("disturbed") or (shaky and f"Oversubscribed or of unusual speed: {listing(shaky)}."),
        "No run was marked as disturbed.",
    )
    yield _item(
        "Solutions checked",
        flags.get("contradiction")
        or flags.get("wrong_answer")
        or flags.get("better_than_best_known")
        or (
            not provenance.validator
            and returning(view)
            and "There is no validator, so results are as the algorithms reported them."
        ),
        f"By {provenance.validator}."
        if provenance.validator
        else "The harness evaluated and recorded every point.",
    )
