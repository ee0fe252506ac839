"""After any sequence of edits, a resumed campaign gives what a fresh store gives."""

import os
import tempfile
from unittest import mock

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support.bench import Bench

SOLVER = """
. ./helper.sh
beside=$(cat "${{1%.*}}.dat" 2>/dev/null || echo 0)
[ -f {root}/flag ] && flag=1 || flag=0
case $1 in *.txt) suffix=0;; *) suffix=1;; esac
echo {version}$(< "$1")$HELPER$beside$flag$suffix$LEVEL$(tool)$(< {root}/data)
"""


def toggle(path, text):
    if path.exists():
        path.unlink()
    else:
        path.write_text(text)
        path.chmod(0o755)


def rename_instance(bench, value):
    (file,) = bench.folder.glob("i/[pq]1.[tm]*")
    file.rename(file.with_name(["p1.txt", "q1.txt", "p1.mps"][value - 1]))


def rename_algorithm(bench, value):
    bench.spec["algorithms"] = {f"name{value}": table for table in bench.spec["algorithms"].values()}


EDITS = {
    "script": lambda bench, value: bench.script("s.sh", SOLVER.format(root=bench.root, version=value)),
    "helper": lambda bench, value: bench.write("helper.sh", f"HELPER={value}"),
    "data": lambda bench, value: bench.write("../data", value),
    "tool": lambda bench, value: bench.script("../bin/tool", f"echo {value}"),
    "variable": lambda bench, value: os.environ.update(LEVEL=str(value)),
    "instance": lambda bench, value: bench.write("i/p2.txt", value + 1),
    "beside": lambda bench, value: toggle(bench.folder / f"i/p{value}.dat", "5"),
    "flag": lambda bench, value: toggle(bench.root / "flag", ""),
    "shadow": lambda bench, value: toggle(bench.root / "first/tool", "#!/bin/sh\necho 9"),
    "instance's name": rename_instance,
    "algorithm's name": rename_algorithm,
    "seeds": lambda bench, value: bench.spec.update(seeds=value),
}
STEPS = st.lists(st.tuples(st.sampled_from(list(EDITS)), st.integers(1, 3)), min_size=1, max_size=2)


def table(bench):
    columns = ["algorithm", "instance", "seed", "status", "objective"]
    return sorted(bench.results.runs[columns].itertuples(index=False))


@settings(max_examples=4, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(st.lists(STEPS, min_size=4, max_size=4))
def test_a_resumed_campaign_gives_what_a_fresh_store_gives(history):
    with tempfile.TemporaryDirectory() as root, mock.patch.dict(os.environ):
        bench = Bench(root)
        (bench.root / "first").mkdir()
        os.environ["PATH"] = f"{root}/first:{root}/bin:{os.defpath}"
        bench.spec["instances"]["test"] = "i/*.[tm]*"
        bench.spec["algorithms"]["a"] = {"command": "./s.sh {instance}", "inherit_env": ["LEVEL"]}
        for name in ("script", "helper", "data", "tool", "variable"):
            EDITS[name](bench, 1)
        bench.run()
        for number, edits in enumerate(history):
            for name, value in edits:
                EDITS[name](bench, value)
            bench.run()
            resumed = table(bench)
            bench.run(store=bench.root / f"fresh-{number}")
            assert resumed == table(bench) and {run.status for run in resumed} == {"ok"}
