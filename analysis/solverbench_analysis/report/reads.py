"""What the report says of the files that runs read."""

from collections.abc import Iterator

from solverbench_analysis.report.view import View
from solverbench_analysis.study.provenance import ReadsRecord
from solverbench_analysis.wording import count, listing

MOST_NAMED = 6
SYSTEM = ("/bin/", "/sbin/", "/lib", "/etc/", "/usr/", "{python}")


def reads_text(view: View) -> Iterator[str]:
    provenance = view.study.record
    for name, algorithm in provenance.algorithms.items() if provenance else ():
        if algorithm.runtime and algorithm.runtime.container:
            yield f"{view.name(name)} saw only its image and the files that it was given, and was not traced."
        elif algorithm.reads:
            yield " ".join(_sentences(view.name(name), algorithm.reads))
    if provenance and provenance.validator_reads:
        yield " ".join(_sentences("The validator", provenance.validator_reads))


def _sentences(name: str, reads: ReadsRecord) -> Iterator[str]:
    if reads.files:
        own_first = sorted(reads.files, key=lambda path: (path.startswith(SYSTEM), path.count("/"), path))
        named = listing(own_first, MOST_NAMED, "more")
        yield f"{name} read {count(len(reads.files), 'file')} (digest {reads.digest[:10]}): {named}."
    elif not reads.unobserved:
        yield f"{name} read no file but its instance."
    if reads.unobserved:
        which = "Some of its runs" if reads.files else f"{name}: its runs"
        yield f"{which} were not observed, so a changed file may have gone unnoticed ({'; '.join(reads.unobserved)})."
    if reads.leaks:
        yield f"State passed between runs through {listing(list(reads.leaks), MOST_NAMED, 'more')}."
    if reads.unsteady:
        yield f"Its runs did not all find {listing(list(reads.unsteady), MOST_NAMED, 'more')} alike."
    if reads.kept_despite:
        yield f"Stored runs were kept despite a change to {listing(list(reads.kept_despite), MOST_NAMED, 'more')}."
    if reads.ignore:
        yield f"Changes to {listing(list(reads.ignore), MOST_NAMED, 'more')} were declared harmless."
