"""Which stored runs a submission may reuse: those whose read sets still hold, where the runs happen."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from solverbench.campaign import unshipped
from solverbench.campaign.agreement import Agreement
from solverbench.campaign.plan import Plan
from solverbench.campaign.programs import released
from solverbench.campaign.reads import Reads, description_of
from solverbench.lifecycle import asking
from solverbench.lifecycle.looking import CONTENT, Change, Findings, Look, findings_to_text, links_to
from solverbench.store import campaigns, read_sets
from solverbench.store.classes import UNSETTLED
from solverbench.store.database import Database
from solverbench.store.read_sets import Accepted
from solverbench.store.records import CampaignRecord, CampaignState
from solverbench_worker.records.read_set import Entry, Kind, ReadSet, Root
from solverbench_worker.slot.observing.ignored import is_listed

OUTPUT_LIMIT = Change("limits.output", "changed")
NOT_OBSERVED = Change("the stored runs", "were not observed")


@dataclass(frozen=True)
class Keep:
    """The stored runs that the user wants reused, although they are not known to hold."""

    despite: tuple[str, ...] = ()  # changed files, as patterns
    unobserved: bool = False

    def covers(self, where: str, folder: str, logical: str = "") -> bool:
        """`where` is absolute, a $VARIABLE, or a path from the campaign's folder."""
        real = where if where.startswith("$") else os.path.normpath(os.path.join(folder, where))
        return is_listed(self.despite, logical or where, real)


KEEP_NOTHING = Keep()


@dataclass(frozen=True)
class Evidence:
    """What is known of the stored read sets of a plan's programs."""

    candidates: Mapping[int, Reads] = field(default_factory=dict)
    findings: Findings = field(default_factory=dict)
    references: Collection[str] = ()  # logical paths on which the submitter's word is final
    awaits_worker: bool = False  # none has looked yet
    workers_differ: bool = False

    def with_workers(self, answers: Sequence[Findings]) -> "Evidence":
        """An entry has changed if most workers say so. The others step aside once they run it."""
        findings = {key: list(found) for key, found in self.findings.items()}
        for key in set().union(*answers):
            said = [change for answer in answers for change in answer.get(key, ())]
            votes = Counter(change.entry for change in said)
            judged = {change.entry for change in findings.get(key, ())}
            for change, _ in Counter(said).most_common():
                entry = change.entry
                assert entry is not None
                if entry not in judged and 2 * votes[entry] > len(answers) and not self._is_vouched(entry):
                    findings.setdefault(key, []).append(change)
                    judged.add(entry)
        differ = any(answer != answers[0] for answer in answers)
        return replace(self, findings=findings, awaits_worker=False, workers_differ=differ)

    def _is_vouched(self, entry: Entry) -> bool:
        return entry.kind in CONTENT and entry.path in self.references


@dataclass(frozen=True)
class Review:
    """What a submission makes of each stored read set."""

    evidence: Evidence
    keep: Keep
    accepted: dict[int, Accepted]
    stale: Findings
    undecided: set[int]  # until a worker has looked


def look_here(db: Database, plan: Plan, sources: Mapping[str, Path]) -> Evidence:
    """For runs on this machine."""
    candidates = _candidates(db, plan)
    with Look(plan, links_to(sources), read_sets.salt(db), instances_apart=False) as look:
        findings = look.findings(candidates.values())
    return Evidence(candidates, _with_own_terms(db, plan, candidates, findings))


def look_on_cluster(
    db: Database, plan: Plan, sources: Mapping[str, Path], hardware_class: str | None
) -> Evidence:
    """The submitter's copy of a file is the reference. For the rest, the workers are asked."""
    candidates = _candidates(db, plan)
    with Look(plan, links_to(sources), read_sets.salt(db), instances_apart=not plan.shared) as look:
        findings = _with_own_terms(db, plan, candidates, look.as_submitter(candidates.values()))
        references = look.references(candidates.values())
    for_workers = [key for key, reads in candidates.items() if _needs_worker(reads)]
    evidence = Evidence(candidates, findings, references, awaits_worker=bool(for_workers))
    if for_workers and (answers := asking.ask_workers(db, plan, hardware_class, for_workers)):
        return evidence.with_workers(answers)
    return evidence


def review(
    db: Database, plan: Plan, evidence: Evidence, keep: Keep, same: Sequence[CampaignRecord]
) -> Review:
    """`same` are the stored campaigns of this name and plan, the latest last."""
    accepted: dict[int, Accepted] = {}
    stale: Findings = {}
    undecided = set()
    unsure: Findings = {}  # those of which nobody can say whether they hold
    for key, reads in evidence.candidates.items():
        found = evidence.findings.get(key, [])
        waived = [change for change in found if _is_waived(change, keep, plan)]
        leaked = [change for change in found if _is_own_state(change, reads) and change not in waived]
        if standing := [change for change in found if change not in waived and change not in leaked]:
            stale[key] = standing
        elif evidence.awaits_worker and _needs_worker(reads) and not reads.campaign and not reads.known:
            undecided.add(key)
        else:
            accepted[key] = Accepted(key, binding=False, despite=sorted({change.where for change in waived}))
            if reads.read_set.unobserved or leaked:
                unsure[key] = leaked or [NOT_OBSERVED]
    if evidence.workers_differ:
        stale |= _at_odds(db, plan, evidence, accepted, same)
    if unsure and not keep.unobserved:
        own = set(_own_runs(db, plan, evidence, stale, same))
        stale |= {key: why for key, why in unsure.items() if key not in own}
    accepted = {key: one for key, one in accepted.items() if key not in stale}
    return Review(evidence, keep, accepted, stale, undecided)


def apply(db: Database, campaign_id: int, verdict: Review) -> None:
    """Within a transaction: let the campaign use these runs, and hold its further runs to the same files."""
    read_sets.lock(db)
    read_sets.withdraw(db, campaign_id, [*verdict.stale, *verdict.undecided])
    before = {one.read_set_id: one for one in read_sets.accepted_after(db, campaign_id).values()}
    wanted = {}
    for key, one in verdict.accepted.items():
        reads = verdict.evidence.candidates[key]
        wanted[key] = one._replace(binding=not one.despite and not reads.read_set.unobserved)
    for reads in _as_they_are_now(verdict.evidence):
        read_sets.save(db, reads)
        wanted[reads.id] = Accepted(reads.id)
    read_sets.accept(db, campaign_id, [one for key, one in wanted.items() if before.get(key) != one])
    if verdict.evidence.awaits_worker:
        campaigns.save_document(db, campaign_id, UNSETTLED, _for_the_first_worker(verdict))
    else:
        campaigns.discard_document(db, campaign_id, UNSETTLED)


def _for_the_first_worker(verdict: Review) -> str:
    evidence, keep = verdict.evidence, verdict.keep
    found = {"findings": findings_to_text(evidence.findings), "references": sorted(evidence.references)}
    return json.dumps({"candidates": list(evidence.candidates), **found, **vars(keep)})


def _at_odds(
    db: Database,
    plan: Plan,
    evidence: Evidence,
    accepted: Mapping[int, Accepted],
    same: Sequence[CampaignRecord],
) -> Findings:
    """Where half of the workers have one version and half another, the campaign's own version stays."""
    before = read_sets.accepted_after(db, same[-1].id).values() if same else ()
    own = {one.read_set_id for one in before if one.binding}
    unwaived = [evidence.candidates[key] for key, one in accepted.items() if not one.despite]
    agreement, found = Agreement(plan), {}
    for reads in sorted(unwaived, key=lambda one: (one.id not in own, -len(one.read_set.files), one.id)):
        if conflicts := agreement.conflicts(reads):
            found[reads.id] = [Change(conflicts[0].subject.path, "differs between the workers")]
        else:
            agreement.add(reads)
    return found


def _candidates(db: Database, plan: Plan) -> dict[int, Reads]:
    instances = {None, *(instance.sha256 for instance in plan.instances)}
    stored = read_sets.of_programs(db, plan.programs)
    return {key: reads for key, reads in stored.items() if reads.instance in instances}


def _needs_worker(reads: Reads) -> bool:
    checked = (entry for entry in reads.read_set.entries if entry.kind not in (Kind.WRITTEN, Kind.IGNORED))
    return any(entry.root is not Root.SHIPPED for entry in checked)


def _is_waived(change: Change, keep: Keep, plan: Plan) -> bool:
    return change != OUTPUT_LIMIT and keep.covers(
        change.where, plan.folder, change.entry.path if change.entry else ""
    )


def _is_own_state(change: Change, reads: Reads) -> bool:
    """The run read the file and then wrote it, so it never holds."""
    return change.entry is not None and change.entry.path in reads.read_set.written


def _with_own_terms(
    db: Database, plan: Plan, candidates: Mapping[int, Reads], findings: Findings
) -> Findings:
    """With what has changed besides the entries of the read sets."""
    logs = read_sets.logs_of_0_1(db)
    instances = {instance.sha256: instance for instance in plan.instances}
    for key, reads in candidates.items():
        code, found = plan.programs[reads.program], []
        if not reads.fits(plan.limits.output):
            found.append(OUTPUT_LIMIT)
        if (
            reads.instance
            and reads.description
            and reads.description != description_of(instances[reads.instance])
        ):
            found.append(Change(f"the problem {instances[reads.instance].name}", "changed"))
        if set(reads.ignore) - set(code.ignore):
            found += [Change(path, "is no longer ignored") for path in _no_longer_ignored(reads, code.ignore)]
        found += [Change(path, unshipped.NOT_SHIPPED) for path in unshipped.missed_by(reads, plan)]
        if reads.known:
            names = (name for name, _, _ in released.changed_here(reads.known, code.env, logs))
            found += [Change(name, "changed") for name in names if not is_listed(code.ignore, name, name)]
        if found:
            findings.setdefault(key, []).extend(found)
    return findings


def _no_longer_ignored(reads: Reads, ignore: tuple[str, ...]) -> list[str]:
    """An ignored file has no hash. A name in brackets stands for a group of those that are always ignored."""
    skipped = (entry.path for entry in reads.read_set.entries if entry.kind is Kind.IGNORED)
    return [path for path in skipped if not path.startswith("/[") and not is_listed(ignore, path, None)]


def _own_runs(
    db: Database, plan: Plan, evidence: Evidence, stale: Findings, same: Sequence[CampaignRecord]
) -> Iterator[int]:
    """Runs that cannot be checked serve their own campaign until it is done, and for good if 0.1.0 began it.

    They do not once its observed runs show that their program has changed.
    """
    for row in same:
        its_own = [one.read_set_id for one in read_sets.accepted_after(db, row.id).values()]
        its_own = [key for key in its_own if key in evidence.candidates]
        changed = {
            evidence.candidates[key].program
            for key in its_own
            if any(one.entry for one in stale.get(key, ()))
        }
        resumed = row is same[-1] and row.state != CampaignState.DONE
        for key in its_own:
            reads = evidence.candidates[key]
            if (resumed or reads.known or plan.is_from_0_1) and reads.program not in changed:
                yield key


def _as_they_are_now(evidence: Evidence) -> Iterator[Reads]:
    """Read sets of no run, which give the changed files' present content. A worker with the old one must not run."""
    entries: dict[tuple[str, str | None], set[Entry]] = {}
    for key, changes in evidence.findings.items():
        reads = evidence.candidates[key]
        for change in changes:
            entry = change.entry
            if (
                entry
                and entry.root is not Root.SHIPPED
                and entry.kind in (Kind.READ, Kind.FOUND)
                and change.now
            ):
                instance = reads.instance if entry.root is Root.BESIDE else None
                entries.setdefault((reads.program, instance), set()).add(entry._replace(value=change.now))
    for (program, instance), its_entries in entries.items():
        yield Reads(program, ReadSet.of(its_entries), instance)
