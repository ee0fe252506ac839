import os

import pytest

import solverbench
from solverbench.errors import InputError
from solverbench_analysis.report.methods import limits_text
from solverbench_analysis.report.tables.thread_tables import thread_tables
from solverbench_analysis.report.view import View
from support.campaigns import Project

# Its objective says how many cores it may use, and how many threads it was told of in two ways.
COUNTS = '#!/bin/sh\necho "$(env -u OMP_NUM_THREADS nproc)$1$OMP_NUM_THREADS"\n'


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_each_run_of_a_thread_study_is_pinned_to_its_own_number_of_cores(tmp_path):
    project = Project(tmp_path, test=3)
    project.write("counts.sh", COUNTS, executable=True)
    project.write(
        "f.py", "import os\ndef solve(threads):\n    return 10 * len(os.sched_getaffinity(0)) + threads\n"
    )
    project.spec["algorithms"] = {
        "sh": {"command": "./counts.sh {threads}", "threads": [2, 1]},
        "py": {"python": "f:solve", "threads": [1, 2]},
        "a": {"command": "./counts.sh {threads} rival"},
    }
    results = solverbench.run(project.save(), store=tmp_path / "store", slots=1, oversubscribe=True)
    runs, view = results.runs, View(results.analysis.study, results.analysis)
    seen = set(runs[["algorithm", "thread_limit", "objective"]].itertuples(index=False, name=None))
    assert seen == {("sh@1t", 1, 111), ("sh@2t", 2, 222), ("py@1t", 1, 11), ("py@2t", 2, 22), ("a", 1, 111)}
    assert "between 1 and 2 threads (by algorithm)" in limits_text(view)
    assert [[row[0].text for row in table.rows] for table in thread_tables(view)] == [["1", "2"]] * 2


def test_a_count_that_is_listed_twice_is_refused(tmp_path):
    project = Project(tmp_path)
    project.spec["algorithms"]["b"]["threads"] = [1, 1]
    with pytest.raises(InputError, match=r"algorithms\.b\.threads: 1 is listed twice"):
        solverbench.check(project.save(), trials=False)
