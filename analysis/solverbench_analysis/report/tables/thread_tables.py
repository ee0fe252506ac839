"""Speed-up and efficiency, for each thread study."""

from collections.abc import Iterator

from solverbench_analysis.analysis.speedup import NEARLY_THE_LIMIT, ThreadStudy, thread_studies
from solverbench_analysis.report.tables.table import Table, figure, fixed, interval, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.wording import count


def thread_tables(view: View) -> Iterator[Table]:
    for number, study in enumerate(thread_studies(view.analysis), 1):
        header = [
            "Threads",
            "Finished",
            "Time (s)",
            "Speed-up",
            f"{view.level} interval",
            "Efficiency (%)",
            "Busy cores",
        ]
        rows = [
            [
                whole(row["threads"]),
                whole(row["finished"]),
                figure(row["seconds"]),
                fixed(row["speedup"]),
                interval((row["low"], row["high"])),
                figure(100 * row["efficiency"], "{:.0f}".format),
                fixed(row["busy"]),
            ]
            for row in study.rows.to_dict("records")
        ]
        caption = sentences(
            f"{study.name} by its number of threads, each run pinned to that many cores.",
            f"Finished counts the instances, of {view.analysis.n_instances:,}, on which every run succeeded"
            + ("." if view.analysis.metric.is_time else f" within {NEARLY_THE_LIMIT:.0%} of any time limit."),
            speedup_definition(view, study),
            study.instances and "Busy cores are CPU time over wall time.",
        )
        yield Table(f"threads-{number}", f"Speed-up {number}", caption, header, rows)


def speedup_definition(view: View, study: ThreadStudy) -> str:
    if not study.instances:
        return (
            "No instance was finished at every count, so there is no speed-up. "
            "For a solver that searches until its limit, compare the time to a target."
        )
    base = count(int(study.rows["threads"].iloc[0]), "thread")
    return sentences(
        f"Speed-up is the {study.label} on {base} over that on more, as a geometric mean over seeds and the",
        f"{count(study.instances, 'instance')} finished at every count.",
        study.instances < view.analysis.n_instances and "It says nothing of the others, which may be harder.",
        "Efficiency is speed-up over the ratio of threads.",
        study.instances > 1
        and "Intervals are Student's, over instances, and are not corrected for their number.",
    )
