"""The protocol as it was frozen, in words: a list of topics with a few sentences each."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.report.extension import extension_text
from solverbench_analysis.report.hardware import fairness_text, interaction_text, placement_text
from solverbench_analysis.report.reads import reads_text
from solverbench_analysis.report.references import cite
from solverbench_analysis.report.revisions import build_text
from solverbench_analysis.report.stopping import stopping_text
from solverbench_analysis.report.tables.problem_tables import problems_text
from solverbench_analysis.report.tables.race_tables import (
    RACE_TESTS,
    parameters_text,
    race_name,
    races,
    tuned,
    untuned,
)
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.study.provenance import AlgorithmRecord, LimitsRecord, RuntimeRecord
from solverbench_analysis.study.race_record import BY_MODEL
from solverbench_analysis.wording import byte_size, count, exact, listing

MOST_LINES = 30


class Topic(NamedTuple):
    name: str
    lines: list[str]


def topics(view: View) -> Iterator[Topic]:
    protocol, provenance, analysis = view.study.protocol, view.study.record, view.analysis
    control = protocol.control and f"The control is {view.name(protocol.control)}."
    found: dict[str, list[Any]] = {
        "Claim": [protocol.claim or "None was declared.", control],
        "Algorithms": [_algorithm(view, name) for name in view.columns]
        if provenance
        else [listing(list(map(view.name, view.columns)), 40) + "."],
        "Files read": list(reads_text(view)),
        "Instances": [
            instances_text(view),
            analysis.instances and listing(analysis.instances, 6, "more") + ".",
        ],
        "Runs": [
            sentences(
                analysis.instances and f"{view.repeats_text} of each algorithm on each instance.",
                seeds_text(view),
            )
        ],
        "Limits": [limits_text(view)],
        "Machine": [*machines(view), *_workers(view)],
        "Hardware classes": [placement_text(analysis), interaction_text(analysis)],
        "Tuning": [tuning_text(view)],
        "Scoring": [scoring_text(view)],
        "Analysis": [tests_text(view) or analysis.choice.reason],
        "Stopping": [stopping_text(protocol)],
        "Why these tests": [not analysis.quick_look and analysis.choice.reason],
        "Frozen": [
            provenance and f"At {moment(provenance.submitted_at)}, as plan {provenance.plan_hash[:16]}."
        ],
        "Later changes": list(protocol.changes) or [provenance and "None."],
        "Source": list(view.study.notes),
    }
    for name, lines in found.items():
        lines = [line for line in lines if line]
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = [f"And {len(lines) - MOST_LINES + 1:,} more."]
        if lines:
            yield Topic(name, lines)


def seeds_text(view: View) -> str:
    seeds, provenance = view.analysis.study.protocol.seeds, view.study.record
    if not seeds:
        return ""
    if provenance and provenance.seeds_by_instance:
        return "Each instance had seeds of its own, the same for every algorithm."
    listed = f"Seeds: {listing([str(seed) for seed in seeds], 12, 'more')}."
    if provenance is None or view.analysis.n_instances < 2:
        return listed
    return (
        f"{listed} Every instance had the same, so the tests assume that a seed which is lucky on one instance "
        "is no luckier on another."
    )


def moment(iso: str) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC"


def _algorithm(view: View, name: str) -> str:
    assert view.study.record is not None
    own = view.study.record.algorithm_of(name) or AlgorithmRecord()
    program = " ".join(own.command) if own.command else own.python or "not recorded"
    settings = {**own.params, **tuned(view).get(view.name(name), {})}
    params = settings and f"with {parameters_text(settings)}"
    return sentences(
        f"{view.name(name)}: {program}",
        own.stdin and f"< {own.stdin}",
        params,
        own.build and f"from {build_text(own.build)}",
        own.runtime and _runtime(own.runtime),
        own.needs and "gpu" in own.needs and f"on {count(own.needs['gpu'], 'GPU')}",
        own.code_hash and f"(code {own.code_hash[:10]})",
    )


def _runtime(runtime: RuntimeRecord) -> str:
    if runtime.container:
        return f"in the container {runtime.container} (SHA-256 {str(runtime.container_sha256)[:12]})"
    versions = ", ".join(f"{name} {version}" for name, version in runtime.versions.items())
    return f"under Python {runtime.python}" + (f" with {versions}" if versions else "")


def _tuning_instances(view: View) -> int:
    provenance = view.study.record
    return sum(instance.phase == "tuning" for instance in provenance.instances) if provenance else 0


def instances_text(view: View) -> str:
    tuning, left_out = _tuning_instances(view), view.analysis.left_out.instances
    return sentences(
        f"{count(view.analysis.n_instances, 'test instance' if tuning else 'instance')}",
        tuning and f"and {count(tuning, 'separate tuning instance')}",
        view.analysis.pooled and "(functions in one dimension, each pooled over its shifted copies)",
    ) + (f"; {len(left_out):,} more could not be compared." if left_out else ".")


def limit_phrases(view: View) -> list[str]:
    protocol, provenance = view.study.protocol, view.study.record
    limits = (
        provenance.limits
        if provenance
        else LimitsRecord(
            time=protocol.cutoff, evaluations=protocol.evaluations, least=_least_limits(protocol)
        )
    )
    clock = " of wall time" if provenance else ""
    multitask = any(len(tasks) > 1 for tasks in view.study.problems.values())
    per_task = " over all its tasks" if limits.pooled else " of each task"

    def phrase(key: str, amount: Callable[[Any], str], largest: str) -> str:
        if key not in (least := limits.least or {}):
            return largest
        rule = (limits.formulas or {}).get(key, "by algorithm" if key == "threads" else "by instance")
        return f"between {amount(least[key])} and {largest} ({rule})"

    evaluations = count(limits.evaluations or 0, "evaluation") + per_task * multitask
    phrases = (
        limits.time and phrase("time", exact, f"{exact(limits.time)} s{clock}"),
        limits.cpu_time and phrase("cpu_time", exact, f"{exact(limits.cpu_time)} s of CPU time"),
        limits.evaluations and phrase("evaluations", "{:,.0f}".format, evaluations),
        limits.memory and phrase("memory", byte_size, f"{byte_size(limits.memory)} of memory"),
        limits.threads and phrase("threads", exact, count(limits.threads, "thread")),
    )
    return [phrase for phrase in phrases if phrase]


def _least_limits(protocol: Protocol) -> dict[str, float]:
    own: dict[str, Mapping[str, float]] = {
        "time": protocol.cutoffs,
        "evaluations": protocol.evaluation_limits,
    }
    return {key: min(limits.values()) for key, limits in own.items() if limits}


def limits_text(view: View) -> str:
    if not (phrases := limit_phrases(view)):
        return ""
    limits = view.study.record.limits if view.study.record else LimitsRecord()
    grace = (limits.time or limits.cpu_time) and limits.grace
    return sentences(
        f"Each run was limited to {listing(phrases, 6)}.",
        grace and f"A run that reached a time limit had up to {exact(grace)} s more to report its result.",
    )


def machines(view: View) -> list[str]:
    """One description for each kind of machine."""
    found = []
    for worker in view.study.record.workers if view.study.record else ():
        own = worker.hardware
        parts = (
            own.get("physical_cores") and count(own["physical_cores"], "core"),
            own.get("memory") and f"{own['memory'] / 2**30:.0f} GiB",
            own.get("gpus") and _gpus(own["gpus"], own.get("gpu_model")),
            own.get("virtual") and "virtual machine",
            own.get("os"),
        )
        if own.get("cpu_model"):
            name = worker.hardware_class and f"class {worker.hardware_class}"
            found.append(", ".join(filter(None, (own["cpu_model"], *parts, name))))
    return list(dict.fromkeys(found))


def _gpus(number: int, model: str | None) -> str:
    return count(number, f"{model} GPU") if model else f"{count(number, 'GPU')} of unknown model"


def _workers(view: View) -> Iterator[str]:
    for worker in view.study.record.workers if view.study.record else ():
        own = worker.hardware
        parts = (
            worker.hardware_class,
            f"{count(worker.slots, 'slot')} of {count(worker.threads, 'thread')}",
            own.get("governor") and f"{own['governor']} governor",
            {True: "turbo on", False: "turbo off", None: ""}[own.get("turbo")],
            "oversubscribed" if worker.oversubscribed else "",
            "its speed is an outlier in its class" if worker.outlier else "",
        )
        yield f"Worker {worker.name}: {', '.join(filter(None, parts))}."


def tuning_text(view: View) -> str:
    if not (held := races(view)):
        return ""
    first = next(iter(held.values()))
    own_metric = view.study.record and view.study.record.race and view.study.record.race.metric
    budgets = [
        count(first.budget, "run") if first.budget else "",
        f"{exact(first.cpu_budget)} CPU seconds" if first.cpu_budget else "",
    ]
    modelled = [race_name(view, name) for name, race in held.items() if race.rounds]
    tested = {race_name(view, name): race for name, race in held.items() if race.test != BY_MODEL}
    capped = [race_name(view, name) for name, race in held.items() if race.capping]
    how = [
        f"by racing {cite('birattari2002')}, with the {RACE_TESTS[race.test]} at alpha = {race.alpha:g}"
        f" from block {race.first_test} on"
        for race in list(tested.values())[:1]
    ]
    if len(tested) < len(held):
        how = [f"{words} (for {listing(list(tested), 8)})" for words in how] + ["by model-based search"]
    screened = [race_name(view, name) for name, race in held.items() if len(race.algorithms) > 1]
    spent = [f"{race.runs_used:,} for {race_name(view, name)}" for name, race in held.items()]
    return sentences(
        f"Parameters were chosen on {count(_tuning_instances(view), 'separate tuning instance')}",
        f"{' and '.join(how)}{f', on the metric {own_metric}' if own_metric else ''}"
        + (
            f", with a budget of {' and '.join(filter(None, budgets))} for each race."
            if any(budgets)
            else "."
        ),
        modelled and f"For {listing(modelled, 8)}, a model of earlier runs proposed and selected candidates.",
        capped and f"For {listing(capped, 8)}, tuning runs were capped at a multiple of the leader's time.",
        screened and f"One race screened {screened[0]} together, and only its finalists were tested.",
        f"The runs used were {'; '.join(spent)}.",
        *(f"For {name}, tuning chose {parameters_text(params)}." for name, params in tuned(view).items()),
        untuned(view) and f"Not tuned: {listing(untuned(view), 8)}.",
    )


def scoring_text(view: View) -> str:
    return sentences(
        f"The metric is {view.analysis.metric.with_unit(view.analysis.metric.label)}, where {view.better}.",
        view.analysis.metric.settings_sentence,
        problems_text(view),
        view.analysis.pooled
        and "An instance is a function in one dimension, and its runs are those on all its shifted copies.",
        view.collapsed,
        view.failure_cost,
    )


def tests_text(view: View) -> str:
    analysis, protocol, choice = view.analysis, view.study.protocol, view.analysis.choice
    if analysis.quick_look:
        return ""
    if choice.design == "one_instance":
        return sentences(
            f"We compared the runs of {view.name(analysis.reference)} with each rival's by the {choice.test}",
            f"{cite('mann1947')}, at alpha = {protocol.alpha:g}.",
            len(view.tested) > 2 and f"The p-values were {analysis.marks_correction}.",
        )
    test = f"the {choice.test} {cite('wilcoxon1945')} over instances, keeping ties {cite('pratt1959')}"
    who = (
        f"We compared {view.name(protocol.control)} with each rival"
        if protocol.control
        else "We compared every pair"
    )
    omnibus = cite("friedman1937", *["iman1980"] * ("Iman" in (choice.omnibus or "")))
    return sentences(
        f"{who if len(view.tested) > 2 else 'We compared the two algorithms'} by {test},"
        f" at alpha = {protocol.alpha:g}.",
        protocol.alternative != "two-sided"
        and f"The alternative was that the control is {protocol.alternative}.",
        choice.correction and f"The p-values were corrected by Holm's method {cite('holm1979')}.",
        choice.omnibus
        and f"A difference counted only if the {choice.omnibus} {omnibus} was significant too.",
        any(comparison.outcome == "conflicting" for comparison in analysis.comparisons)
        and "A significant lead was not claimed where the aggregate score or the failures contradicted it.",
        any(comparison.outcome in ("confounded", "unsettled") for comparison in analysis.comparisons)
        and "A significant lead was not claimed where something other than the algorithms could explain it.",
        f"Effects are Hodges-Lehmann estimates {cite('hodges1963')} with {view.level} intervals.",
        protocol.relevant
        and f"The smallest difference that matters is {exact(protocol.relevant)} {view.difference_unit}".rstrip()
        + ".",
    )


def methods(view: View) -> str:
    """A paragraph for the paper. It says only what the records show."""
    analysis, provenance = view.analysis, view.study.record
    names = listing([view.name(name) for name in view.tested], 12)
    kinds = machines(view)
    if not analysis.instances:
        return sentences(limits_text(view), tuning_text(view), "No instance has test results to compare.")
    if analysis.frozen:
        standing = extension_text(analysis.frozen)
    elif analysis.quick_look:
        standing = "No statistical test was made."
    elif analysis.exploratory and not view.study.protocol.changes:
        standing = "The analysis is exploratory."
    elif reasons := view.study.protocol.changes:
        standing = f"The analysis is exploratory ({'; '.join(reason.rstrip('.') for reason in reasons)})."
    else:
        standing = f"The analysis was declared {view.declared_when}." if provenance else ""
    return sentences(
        f"We {'ran' if provenance else 'analysed'} {names} on {count(analysis.n_instances, 'instance')},",
        f"with {view.repeats_text} of each on each instance.",
        provenance and seeds_text(view),
        limits_text(view),
        kinds and f"Runs were made on: {'; '.join(kinds)}.",
        placement_text(analysis),
        fairness_text(analysis),
        tuning_text(view),
        scoring_text(view),
        tests_text(view),
        interaction_text(analysis),
        stopping_text(view.study.protocol),
        standing,
        analysis.left_out.instances
        and f"We left out {count(len(analysis.left_out.instances), 'instance')} with missing runs.",
        analysis.provisional
        and f"The result is provisional: runs are missing for {count(analysis.provisional.cells, 'cell')}.",
        bool(analysis.quoted)
        and f"Figures for {listing(analysis.quoted)} are quoted from elsewhere and were not tested.",
        f"The experiment was run and analysed with solverbench {provenance.version}."
        if provenance
        else "The analysis was made with solverbench.",
    )
