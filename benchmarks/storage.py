"""The bytes that a store keeps for each run, and how many of them `delete` gives back, on SQLite and on Postgres."""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import serving, working, write_campaign

import solverbench
from solverbench.api import databases
from solverbench.store import counts

# Each line has two random numbers, as a solver's log has. Output is stored compressed.
LOG = "awk -v s={seed} -v n={n} 'BEGIN { srand(s + n); while (i++ < LINES) print \"c conflicts\", rand(), rand() }'"
SOLVERS = {"one line": 1, "400 lines": 400}
ALGORITHMS, INSTANCES = 2, 10


def on_disk(folder: Path) -> int:
    """Of the files themselves, whatever the database says."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def run(campaign: Path, where: dict[str, object]) -> int:
    """Returns how many runs it made. A cluster also keeps the report, which it draws afterwards."""
    made = len(solverbench.run(campaign, **where).runs)
    if "cluster" in where:
        with databases.existing(None, where["cluster"]) as db:
            while counts.next_without_report(db) is not None:
                time.sleep(0.5)
    return made


def measure(title: str, work: Path, files: Path, where: dict[str, object], runs: int) -> None:
    """A campaign of two runs stays in the store, so that what every store holds is not counted."""
    place = where.get("cluster") or where["store"]
    run(write_campaign(work / "kept", {"command": "true {n}"}, 2, 1, 1), where)
    for name, lines in SOLVERS.items():
        solver = {"command": LOG.replace("LINES", str(lines))}
        folder = work / name.replace(" ", "-")
        campaign = write_campaign(folder, solver, ALGORITHMS, INSTANCES, runs // ALGORITHMS // INSTANCES)
        before = on_disk(files)
        made = run(campaign, where)
        full, began = on_disk(files), time.perf_counter()
        with solverbench.open(place) as store:
            store.delete(folder.name)
        seconds, after = time.perf_counter() - began, on_disk(files)
        print(
            f"{title}, {name}: {made} runs, {(full - before) / made:.0f} bytes a run; the files took {before}, "
            f"{full} and then {after} bytes; {(full - after) / (full - before):.0%} given back in {seconds:.1f} s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="in each campaign")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        work = Path(temporary)
        store = work / "store"
        measure("SQLite", work / "here", store, {"store": store, "slots": 1, "oversubscribe": True}, runs)
        cluster, _ = stack.enter_context(serving(work))
        working(stack, cluster, "--slots", 1, "--oversubscribe")
        measure("Postgres", work / "there", cluster.parent / "postgres/data/base", {"cluster": cluster}, runs)


if __name__ == "__main__":
    main()
