"""Words for a campaign that extends a confirmed one."""

from solverbench_analysis.study.frozen import FrozenVerdict
from solverbench_analysis.wording import count, listing


def frozen_scope(frozen: FrozenVerdict) -> str:
    grid = f"{count(len(frozen.instances), 'instance')} with {count(len(frozen.seeds), 'seed')}"
    return f"{listing(frozen.algorithms, 12)} on {grid}"


def frozen_source(frozen: FrozenVerdict) -> str:
    return f"plan {frozen.plan_hash[:12]}, reported on {frozen.reported_on}"


def extensions_text(frozen: FrozenVerdict) -> str:
    return listing(frozen.extensions, 12)


def extension_text(frozen: FrozenVerdict) -> str:
    """For the methods paragraph."""
    return (
        f"The confirmatory analysis is that of the frozen plan ({frozen_source(frozen)}), which compared "
        f"{frozen_scope(frozen)}. Its verdict was: {frozen.text} Afterwards {extensions_text(frozen)}. "
        "The extended analysis, which includes the frozen plan's runs and gives the tables and figures, is exploratory."
    )
