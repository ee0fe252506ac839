"""What ran on which hardware class, why each pair is fair, and what a figure over all of them means."""

from solverbench_analysis.analysis.hardware import SEVERAL
from solverbench_analysis.analysis.pairing import has_several_classes, placed_runs
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.wording import count, listing


def placement_text(analysis: Analysis) -> str:
    """For the methods. Empty where all runs were made on one class."""
    study = analysis.study
    if not has_several_classes(study.runs):
        return ""
    test = placed_runs(study, "test").drop_duplicates(["instance", "hardware"])
    blocks = placed_runs(study, "tuning").drop_duplicates(["instance", "seed", "hardware"])
    instances_of, blocks_of = (rows["hardware"].value_counts() for rows in (test, blocks))
    shares = []
    for name in sorted({*instances_of.index, *blocks_of.index}):
        work = [(instances_of.get(name, 0), "instance"), (blocks_of.get(name, 0), "tuning block")]
        shares.append(f"{name} ran {listing([count(int(n), noun) for n, noun in work if n])}")
    parts = [f"Of the hardware classes, {'; '.join(shares)}."] if shares else []
    if is_paired(analysis):
        units = "an instance, or of a block," if len(blocks) else "an instance"
        parts.append(f"All runs of {units} were made on one class, which the analysis checked.")
    if study.record:
        parts.append("The class was chosen by which had free slots or stored runs, and by no result.")
    left = placed_runs(study, "test", used=False).merge(test, on="instance", suffixes=("", "_now"))
    if moved := left.loc[left["hardware"] != left["hardware_now"], "instance"].nunique():
        parts.append(
            f"The earlier runs of {count(moved, 'instance')}, which another class had left unfinished, were set aside."
        )
    if study.record and (lost := study.record.lost_classes):
        parts.append(
            f"After the loss of {listing(lost)}, the tuning was replayed without the runs made there."
        )
    return " ".join(parts)


def is_paired(analysis: Analysis) -> bool:
    return not any(flag.kind in ("mixed_hardware", "mixed_tuning_hardware") for flag in analysis.flags)


def fairness_text(analysis: Analysis) -> str:
    """Empty for one class, and where some instance mixes classes, which a flag then says."""
    if analysis.hardware is None or any(flag.kind == "mixed_hardware" for flag in analysis.flags):
        return ""
    metric, protocol = analysis.metric, analysis.protocol
    fair = "On each instance every algorithm had the same class of machine and the same limits, so each pair is fair."
    mix = "this mix of machines, and no single one of them"
    if metric.unit == "s":
        effect = "A slower class has longer times, so it weighs more in means and leads"
        if metric.budget:
            effect += ", and more of its runs reach the limit"
        return f"{fair} {effect}. Aggregates, curves and fits over instances describe {mix}."
    if protocol.cutoff or protocol.at_time:
        effect = "A slower class does less work within the time limit"
        return f"{fair} {effect}, so aggregates, curves and fits over instances describe {mix}."
    return f"{fair} Times, and any other measure that depends on speed, describe {mix}."


def interaction_text(analysis: Analysis) -> str:
    """How disagreement was tested. Empty if it was not."""
    classes = analysis.hardware
    if classes is None or not classes.agreements:
        return ""
    corrections = ["for the two tests"]
    corrections += ["for setting each class against the rest"] * (len(classes.agreements[0].by_class) > 2)
    holm = ", and Holm's over the comparisons" * (len(classes.agreements) > 1)
    pooled = " Instances with runs of several classes were left out of this." * (SEVERAL in classes.instances)
    return (
        "We tested whether the hardware classes disagree by Fisher's exact test on the wins and losses, and by the "
        "Mann-Whitney test on the relative margins (a - b) / (|a| + |b|) where no run failed, with Bonferroni's "
        f"correction {listing(corrections)}{holm}. A common factor of speed changes neither a win nor a margin.{pooled}"
    )
