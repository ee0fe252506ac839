"""Where a sequential confirmation stopped, and why, in words."""

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.report.view import sentences
from solverbench_analysis.wording import listing


def stopping_text(protocol: Protocol) -> str:
    if (stop := protocol.stop) is None:
        return ""
    *early, planned = stop.looks
    if not early:
        return f"The confirmation was sequential, but {planned:,} instances are too few for an early look."
    design = sentences(
        "The confirmation was sequential: the instances ran in a seeded order, with planned looks after",
        f"{listing([f'{size:,}' for size in early], len(early))} and all {planned:,} of them,",
        f"which shared alpha = {stop.alpha:g}.",
    )
    if not stop.is_early:
        return f"{design} No early look settled every declared comparison, and the last had alpha = {protocol.alpha:g}."
    return sentences(
        design,
        f"It stopped after {stop.instances:,}, where every declared comparison was settled",
        f"at alpha = {protocol.alpha:g}, and an interval for the aggregate agreed with each difference.",
        "The other instances were not needed.",
        "A lead that ends a test early tends to be too large, so rely on its interval,",
        "which has that look's level and so allows for the stop.",
    )
