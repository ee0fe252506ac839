"""Which of a campaign's shipped files a bundle tells of, and which it holds. A mere mention earns neither."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from solverbench.campaign import git, public_paths
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench.campaign.programs.naming import relative_path
from solverbench.errors import InputError, argument
from solverbench.results.reads import CampaignReads
from solverbench_worker.records.read_set import Kind
from solverbench_worker.slot.observing.ignored import is_listed


class BundledFile(NamedTuple):
    """One of the programs' files, as `export` lists it."""

    path: str  # from the campaign's folder
    included: bool
    reason: str


@dataclass(frozen=True)
class Publication:
    plan: Plan  # with no private path, and no file that its runs did not use
    files: dict[str, BundledFile]  # by shipped name


def publication(plan: Plan, reads: CampaignReads, include: Sequence[str]) -> Publication:
    """`include` are patterns for files that go in although they would be left out."""
    named = {name for code in plan.codes for name in code.named_files}
    read = reads.shipped([Kind.READ], unobserved=False)
    needed = reads.shipped([Kind.READ, Kind.PRESENT, Kind.IGNORED], unobserved=True)
    every = {name for code in plan.codes for name in code.files}
    private = set(plan.git_ignored) | (git.ignored(Path(plan.folder), read - named) if plan.folder else set())
    swept_in = _swept_in(plan, named - needed)
    files = {}
    for name in sorted(every):
        path = relative_path(name)
        if name in named and name not in swept_in:
            files[name] = BundledFile(path, True, "the campaign names it")
        elif _is_asked_for(path, include, plan):
            files[name] = BundledFile(path, True, "you asked for it")
        elif name in swept_in:
            files[name] = BundledFile(path, False, "git ignores it, and no run used it")
        elif name in read:
            reason = "git ignores it" if name in private else "runs read it"
            files[name] = BundledFile(path, name not in private, reason)
        elif name in needed:
            files[name] = BundledFile(path, False, "no run was seen to read it")
    for code in plan.codes:
        files |= {name: BundledFile(name, True, "the campaign names it") for name in code.archives.values()}
        if code.build:
            files[code.build.file_name] = BundledFile(
                code.build.file_name, True, f"the checkout of {code.build.title}"
            )
    for pattern in include:
        if not any(_is_asked_for(relative_path(name), [pattern], plan) for name in every):
            raise InputError(
                argument("include"), f'"{pattern}" matches none of the files of the campaign\'s programs'
            )
    return Publication(_public_plan(plan, set(files), swept_in), files)


def _swept_in(plan: Plan, unused: set[str]) -> set[str]:
    """Those that git ignores, and that the campaign names only by their folder or by a pattern."""
    unspelled = {name for name in unused if Path(name).name not in plan.source}
    return git.ignored(Path(plan.folder), unspelled) if plan.folder else set()


def _is_asked_for(path: str, include: Sequence[str], plan: Plan) -> bool:
    return is_listed(tuple(include), f"/{path}", f"{plan.folder}/{path}")


def _public_plan(plan: Plan, listed: set[str], swept_in: set[str]) -> Plan:
    def public(code: Code) -> Code:
        kept = {
            "files": {name: file for name, file in code.files.items() if name in listed},
            "suggested": tuple(name for name in code.suggested if name in listed),
            "known": None,
        }
        return public_paths.without_folders(code.model_copy(update=kept), plan)

    bare = tuple(one.moved(lambda file: Path(file.path).name) for one in plan.instances)
    return plan.with_codes(public).model_copy(
        update={"instances": bare, "folder": "", "git_ignored": tuple(sorted(swept_in))}
    )
