"""A slot's part in reuse: it records what each run read, and holds the run to what the campaign's others read."""

import functools
import logging
import socket
from collections.abc import Callable, Collection

from solverbench.campaign import unshipped
from solverbench.campaign.agreement import Agreement, Conflict, Subject
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.reads import Reads, as_if_all_were_read, description_of, output_needed, shipped_path
from solverbench.dispatch.jobs import Jobs
from solverbench.lifecycle import asking, deferred
from solverbench.lifecycle.looking import Change
from solverbench.store import campaigns, plans, read_sets
from solverbench.store.database import Database
from solverbench.store.read_sets import Accepted
from solverbench_worker.errors import CampaignFault, SetupError
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.read_set import Kind, ReadSet

log = logging.getLogger(__name__)
MOST_REMEMBERED = 4096
MOST_LEAKS = 3
IGNORE = 'If it cannot change a result, add it to ignore = ["..."].'


class Outdated(Exception):
    """The campaign has been submitted again since this cell was claimed, and the cell must be claimed anew."""


class CampaignAgreement(Agreement):
    """Of the read sets that a campaign has accepted."""

    def __init__(self, db: Database, campaign_id: int, plan: Plan) -> None:
        super().__init__(plan)
        self.db, self.campaign_id = db, campaign_id
        self.accepted: dict[int, read_sets.Accepted] = {}
        self._last_number = 0

    def catch_up(self) -> None:
        new = read_sets.accepted_after(self.db, self.campaign_id, self._last_number)
        self.accepted |= {one.read_set_id: one for one in new.values()}
        for key, reads in read_sets.load(self.db, (one.read_set_id for one in new.values())).items():
            if reads.program in self.plan.programs:
                self.add(reads, self.accepted[key].binding)
        self._last_number = max(new, default=self._last_number)


class Witness:
    """For one submission of one campaign. A run whose read set it has seen before costs a few look-ups in memory."""

    def __init__(
        self, db: Database, jobs: Jobs, plan_of: Callable[[int, int], Plan], campaign_id: int, revision: int
    ) -> None:
        if (
            deferred.settle(db, campaign_id, jobs.cache.folder)
            or campaigns.get(db, campaign_id).revision != revision
        ):
            raise Outdated
        plan = plan_of(campaign_id, revision)
        self.db, self.campaign_id, self.revision, self.plan = db, campaign_id, revision, plan
        self.alone = jobs.in_place
        jobs.salt = self.salt = read_sets.salt(db)
        self.agreement = CampaignAgreement(db, campaign_id, plan)
        self._records: dict[object, Reads] = {}
        self._admitted: set[int] = set()
        self._bound: set[int] = set()
        self._seen_here: dict[Subject, str] = {}
        self._warn: Callable[[str], None] = functools.cache(lambda reason: log.warning("%s", reason))

    def of_run(self, code: Code, instance: Instance, execution: Execution) -> Reads:
        needed, hit = output_needed(execution, self.plan.limits.output), execution.ended == "output"
        assert execution.read_set is not None
        return self._record(code, instance, execution.read_set, needed, hit)

    def of_validation(self, instance: Instance, read_set: ReadSet) -> Reads:
        assert self.plan.validator is not None
        return self._record(self.plan.validator, instance, read_set, 0, False)

    def admit(self, reads: Reads) -> None:
        """Let the campaign use the run.

        Raises CampaignFault if a file has changed midway, and SetupError if this
        machine's copy differs from the campaign's.
        """
        if reads.id in self._admitted:
            return
        self._refuse_unshipped(reads, unshipped.missed_by(reads, self.plan))
        self.agreement.catch_up()
        self._refuse_disagreement(reads)
        self._name_leaks(reads)
        read_sets.save(self.db, reads)
        if not self.alone and not reads.read_set.unobserved and self.agreement.has_news(reads):
            changes = asking.ask_submitter(self.db, self.campaign_id, reads)
            self._refuse_unshipped(reads, [one.where for one in changes if one.how == unshipped.NOT_SHIPPED])
            self._refuse(changes)
        self._accept(reads, binding=False)
        self._seen_here.update(self.agreement.facts(reads))
        self._admitted.add(reads.id)

    def bind(self, reads: Reads) -> None:
        """Hold further runs to this one's files. Not for a run that failed, whose machine may be amiss."""
        if reads.id not in self._bound:
            self._accept(reads, binding=True)
            self._bound.add(reads.id)

    def _record(self, code: Code, instance: Instance, read_set: ReadSet, needed: int, hit: bool) -> Reads:
        is_told = instance.problem is not None and (code.command is not None or code is self.plan.validator)
        own = instance.sha256 if is_told or read_set.depends_on_instance else None
        key = (code.shipment, read_set.digest, own, instance.problem and instance.problem.code, needed, hit)
        if key not in self._records:
            if len(self._records) >= MOST_REMEMBERED:
                self._records.clear()
            self._records[key] = Reads(
                code.program_id,
                self._completed(code, instance, read_set),
                instance=own,
                description=description_of(instance) if is_told else None,
                output_needed=needed,
                output_hit=hit,
                campaign=self.campaign_id if read_set.unobserved or read_set.changed_midway else None,
                ignore=code.ignore,
            )
        return self._records[key]

    def _completed(self, code: Code, instance: Instance, read_set: ReadSet) -> ReadSet:
        factory = self.plan.factories[instance.problem.code] if instance.problem and code.python else None
        if read_set.unobserved and code.observe:
            self._warn(f"Runs are not observed, so only this campaign reuses them: {read_set.unobserved}")
        entries = set(read_set.entries)
        if read_set.unobserved or code.container:
            entries.update(as_if_all_were_read(code, factory, self.salt))
        # The warm template imports every problem's factory, of which a run uses one.
        own = code.files.keys() | (factory.files.keys() if factory else set())
        others = {
            shipped_path(name) for name in self.plan.files_of(code).keys() - own if name.endswith(".py")
        }
        kept = (entry for entry in entries if entry.path not in others)
        return ReadSet(tuple(sorted(kept)), read_set.modules, read_set.unobserved)

    def _accept(self, reads: Reads, binding: bool) -> None:
        if self._is_accepted(reads, binding):
            return
        with self.db.transaction():
            read_sets.lock(self.db)
            self._refuse_if_outdated(reads)
            self.agreement.catch_up()
            self._refuse_disagreement(reads)
            before = self.agreement.accepted.get(reads.id)
            if before is None or (binding and not before.binding):
                read_sets.accept(self.db, self.campaign_id, [Accepted(reads.id, binding)])
                if binding and not self.alone:
                    self._offer_to_others(reads)

    def _is_accepted(self, reads: Reads, binding: bool) -> bool:
        """Without the lock, for which every slot of the cluster would queue at a campaign's start."""
        self.agreement.catch_up()
        known = self.agreement.accepted.get(reads.id)
        if known is None or (binding and not known.binding) or self.agreement.conflicts(reads):
            return False
        return campaigns.get(self.db, self.campaign_id).revision == self.revision

    def _refuse_if_outdated(self, reads: Reads) -> None:
        resubmitted = campaigns.get(self.db, self.campaign_id).revision != self.revision
        if resubmitted and not self._suits(plans.load(self.db, self.campaign_id), reads):
            raise Outdated

    def _offer_to_others(self, reads: Reads) -> None:
        """A campaign that waits for the same cell takes this run, if it could have made it."""
        active = campaigns.active(self.db)
        for row in active if len(active) > 1 and not reads.campaign else ():
            if row.id != self.campaign_id and self._suits(plan := plans.load(self.db, row.id), reads):
                theirs = CampaignAgreement(self.db, row.id, plan)
                theirs.catch_up()
                if reads.id not in theirs.accepted and not theirs.conflicts(reads):
                    read_sets.accept(self.db, row.id, [Accepted(reads.id)])

    def _suits(self, other: Plan, reads: Reads) -> bool:
        """Whether a run of the other plan would have met the same shipped files, instance and limit."""

        def terms(plan: Plan) -> object:
            code = plan.programs.get(reads.program)
            places = [
                (one.path, one.tasks, plan.shared) for one in plan.instances if one.sha256 == reads.instance
            ]
            return code and (code.files, code.ignore, places)

        return terms(other) == terms(self.plan) and reads.fits(other.limits.output)

    def _refuse_disagreement(self, reads: Reads) -> None:
        conflicts = self.agreement.conflicts(reads)
        # It is a change, and no difference between machines, if this slot saw otherwise or there is no other.
        midway = self.agreement.conflicts(reads, self._seen_here) or (conflicts if self.alone else [])
        if midway:
            path, name = self.agreement.on_this_machine(midway[0].subject), self.plan.name_of(reads.program)
            raise CampaignFault(
                f"{path}, which {name} reads, changed while the campaign ran. It was stopped, so that no report "
                f"mixes two versions. Start it again to run the new version. {IGNORE}"
            )
        if conflicts:
            path, how = self.agreement.on_this_machine(conflicts[0].subject), _how(conflicts[0])
            raise SetupError(
                f"{path} {how} on {socket.gethostname()}, unlike in the campaign's other runs. {IGNORE}"
            )

    def _refuse_unshipped(self, reads: Reads, paths: Collection[str]) -> None:
        if paths:
            raise CampaignFault(unshipped.explanation(self.plan.name_of(reads.program), min(paths)))

    def _name_leaks(self, reads: Reads) -> None:
        for leaked in sorted(self.agreement.leaked(reads))[:MOST_LEAKS]:
            path = self.agreement.on_this_machine(Subject(reads.program, leaked, Kind.READ))
            self._warn(
                f"{path} carries state between runs: one writes it and another reads it, so results may depend on "
                f"their order. Keep it in the run's own folder or in $TMPDIR. {IGNORE}"
            )

    def _refuse(self, changes: list[Change]) -> None:
        if changes:
            entry = changes[0].entry
            how = "differs" if entry and entry.value else "is missing"
            raise SetupError(
                f"the copy of {changes[0].where} {how} on {socket.gethostname()}, and the submitter's is the "
                f"reference. {IGNORE}"
            )


def _how(conflict: Conflict) -> str:
    if not conflict.found:
        return "is missing"
    return "has other content" if conflict.agreed else "is present"
