"""Algorithms with their own numbers of threads."""

from solverbench.campaign.file import spec
from solverbench.errors import InputError


def with_threads_spread(file: spec.CampaignFile) -> tuple[spec.CampaignFile, dict[str, str]]:
    """An algorithm for each count of each thread study, and for each of those its study's name.

    Every algorithm then has one count, and limits.threads is the largest, which is the size of a slot.
    """
    if not any(table.threads for table in file.algorithms.values()):
        return file, {}
    algorithms: dict[str, spec.AlgorithmSection] = {}
    studies: dict[str, str] = {}
    largest = 1
    for name, table in file.algorithms.items():
        counts = sorted(table.threads or [file.limits.threads])
        largest = max(largest, *counts)
        if len(counts) > 1 and table.source and ".." in (table.source.rev or ""):
            raise InputError(f"algorithms.{name}: threads: give either several counts or a range of commits")
        for threads in counts:
            member = f"{name}@{threads}t" if len(counts) > 1 else name
            if member != name and member in file.algorithms:
                raise InputError(
                    f"algorithms.{member}: the thread study of {name} needs this name; rename it"
                )
            algorithms[member] = table.model_copy(update={"threads": [threads]})
            studies |= {member: name} if len(counts) > 1 else {}
    limits = file.limits.model_copy(update={"threads": largest})
    return file.model_copy(update={"algorithms": algorithms, "limits": limits}), studies
