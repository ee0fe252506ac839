"""What it costs to find that nothing has changed, and how much room read sets take.

The solver is a Python command that imports NumPy and opens a large data file. Two runs are real, and the store is
filled with copies of them. Each resubmission is timed in a new process, from the campaign file to its answer.
"""

import argparse
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import SOLVERBENCH, timed, write_campaign

from solverbench.api import databases, loading
from solverbench.lifecycle import reruns, submission
from solverbench.store import campaigns, cells
from solverbench.store.schema import runs

ALGORITHMS, SEEDS = 2, 10
COPIED = ", ".join(
    f"model.{column.name}" for column in runs.c if column.name not in ("id", "key", "campaign_id")
)
FILL = f"""
INSERT INTO runs (id, key, campaign_id, {COPIED.replace("model.", "")})
SELECT cells.id, cells.key, cells.campaign_id, {COPIED}
FROM cells, (SELECT * FROM runs LIMIT 1) AS model WHERE cells.state = 'pending';
UPDATE cells SET state = 'done', status = 'ok', run_id = id, attempts = 1 WHERE state = 'pending';
UPDATE campaigns SET state = 'done';
"""
READ_SET_BYTES = (
    "SELECT sum(pgsize) FROM dbstat WHERE name LIKE '%read_sets%' OR name = 'accepted_by_campaign'"
)
ID_BYTES = 9  # in each run's row


def submit(file: Path) -> tuple[int, bool, list[reruns.Rerun]]:
    """The campaign's id, whether any cell is open, and what runs again."""
    with databases.in_folder(file.parent / ".solverbench") as db:
        hardware_class = campaigns.every(db)[0].hardware_class
        campaign_id = submission.submit(db, loading.load(file), hardware_class, ship_instances=False)
        return campaign_id, cells.any_open(db, campaign_id), reruns.announced(db, campaign_id)


def resubmit(file: Path) -> None:
    """In the timed process."""
    _, is_open, announced = submit(file)
    read = int(Path("/proc/self/io").read_text().split()[1])
    print(f"{read / 1e6:,.0f} MB read; {announced[0] if is_open else 'nothing runs again'}")


def measure(title: str, file: Path) -> None:
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    said = subprocess.check_output([sys.executable, __file__, "--resubmit", file], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{title}: {time.perf_counter() - start:.2f} s, {cpu:.2f} s of CPU time, {said.strip()}")


def fill(folder: Path, data: Path, instances: int) -> Path:
    solver = {"command": f"{sys.executable} solver.py {{instance}} {{seed}} {{params}}"}
    file = write_campaign(folder, solver, ALGORITHMS, instances, SEEDS)
    (folder / "solver.py").write_text(f"import numpy\nprint(len(open({str(data)!r}, 'rb').read(1)))\n")
    small = file.read_text().replace("*.txt", "0.txt").replace(f"seeds = {SEEDS}", "seeds = 1")
    (folder / "small.toml").write_text(small)
    timed([*SOLVERBENCH, "run", "small.toml", "--slots", 1, "--no-figures"], folder)
    submit(file)
    with closing(sqlite3.connect(folder / ".solverbench/store.sqlite")) as store:
        store.executescript(FILL)
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (stored,), (own,) = (
            store.execute(query).fetchone() for query in ("SELECT count(*) FROM runs", READ_SET_BYTES)
        )
    added, total = own + ID_BYTES * stored, (folder / ".solverbench/store.sqlite").stat().st_size
    print(f"{stored:,} runs in {total / 1e6:.1f} MB, to which read sets add {added / (total - added):.1%}")
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--megabytes", type=int, default=1000, help="of the data file")
    parser.add_argument("--resubmit", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.resubmit:
        resubmit(options.resubmit)
        return
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as elsewhere:
        os.environ["XDG_CACHE_HOME"] = f"{name}/cache"
        with (data := Path(elsewhere, "data")).open("wb") as large:
            large.truncate(options.megabytes * 10**6)
        file = fill(Path(name, "stored"), data, max(1, options.runs // (ALGORITHMS * SEEDS)))
        measure("Nothing changed", file)
        with data.open("ab") as large:
            large.write(b"more")
        measure("The data file changed", file)


if __name__ == "__main__":
    main()
