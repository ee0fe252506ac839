"""What a campaign's runs read, as its report and its bundle record it."""

from collections.abc import Iterable, Sequence

from solverbench.campaign import digests, public_paths
from solverbench.campaign.agreement import Agreement
from solverbench.campaign.plan import Plan
from solverbench.campaign.programs.naming import shipped_name
from solverbench.campaign.reads import Reads, located
from solverbench.store import read_counts, read_sets
from solverbench.store.database import Database
from solverbench.store.read_sets import Accepted
from solverbench_analysis.study.provenance import ReadsRecord
from solverbench_worker.records.read_set import Kind, Root
from solverbench_worker.slot.observing.built import compilers_of


class CampaignReads:
    def __init__(self, db: Database, campaign_id: int, plan: Plan) -> None:
        self.plan = plan
        self._accepted = {one.read_set_id: one for one in read_sets.accepted_after(db, campaign_id).values()}
        self._by_program: dict[str, list[Reads]] = {}
        used = read_sets.load(db, read_counts.in_use(db, campaign_id)).values()
        # Where runs were kept despite a change, the later version is the one to show.
        for reads in sorted(used, key=lambda reads: (not self._despite(reads), reads.id)):
            self._by_program.setdefault(reads.program, []).append(reads)
        self._instance_paths = {instance.sha256: instance.nominal_path for instance in plan.instances}
        self._agreement = Agreement(plan)
        for reads in used:
            self._agreement.add(reads, binding=False)

    def record(self, program_id: str) -> ReadsRecord | None:
        """None if it has no run."""
        if not (its_own := self._by_program.get(program_id)):
            return None
        files: dict[str, str] = {}
        for reads in its_own:
            instance = self._instance_paths.get(reads.instance or "")
            for path, digest in reads.read_set.files.items() if not reads.read_set.unobserved else ():
                files[located(path, instance) if instance else path] = digest
        names = public_paths.shown(files, self.plan.folder)
        files = dict(sorted((names[path], digest) for path, digest in files.items()))
        despite = {path for reads in its_own for path in self._despite(reads)}
        despite |= set(self.plan.programs[program_id].kept)
        return ReadsRecord(
            files=files,
            digest=digests.of_value(sorted(set(files.values()))),
            unobserved=sorted({reads.read_set.unobserved or "" for reads in its_own} - {""}),
            leaks=self._shown(path for reads in its_own for path in self._agreement.leaked(reads)),
            unsteady=self._shown(self._agreement.unsteady(one for one in its_own if not self._despite(one))),
            kept_despite=self._shown(despite),
            ignore=self._shown(self.plan.programs[program_id].ignore),
        )

    def compilers(self, program_id: str) -> list[str]:
        return sorted(
            {name for reads in self._by_program.get(program_id, ()) for name in compilers_of(reads.read_set)}
        )

    def shipped(self, kinds: Iterable[Kind], unobserved: bool) -> set[str]:
        """The shipped files with which runs did one of these things, or may have, if they were not observed."""
        names, wanted = set(), set(kinds)
        hashes = set()
        for reads in (reads for its_own in self._by_program.values() for reads in its_own):
            if unobserved or not reads.read_set.unobserved:
                hashes |= {entry.value for entry in reads.read_set.entries if entry.kind is Kind.FOUND}
                for entry in reads.read_set.entries:
                    if entry.kind in wanted and entry.root is Root.SHIPPED:
                        names.add(shipped_name(entry.path.partition("/")[2]))
        found_on_a_path = (
            name for code in self.plan.codes for name, file in code.files.items() if file.sha256 in hashes
        )
        return names.union(found_on_a_path)

    def _despite(self, reads: Reads) -> Sequence[str]:
        return self._accepted.get(reads.id, Accepted(reads.id)).despite

    def _shown(self, paths: Iterable[str]) -> list[str]:
        return sorted(public_paths.shown(set(paths), self.plan.folder).values())
