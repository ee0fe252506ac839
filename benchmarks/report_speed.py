"""Time writing a report, and its page in Chromium.

    python benchmarks/report_speed.py [--table FILE --cutoff SECONDS] [--peer PROGRAM] [--repeats 3]
    python benchmarks/report_speed.py --stored 1000000 [--keep FOLDER]

The first is `solverbench analyze --out`, in turn with another release's `solverbench` if `--peer` names one. The
second is `solverbench report` on a local store of 20 algorithms and 10 seeds, filled with noisy copies of a real
run. Both are timed from outside, so start-up, reading and statistics count too.
"""

import argparse
import os
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from harness import SOLVERBENCH, TRIVIAL, write_campaign

from solverbench.store.schema import runs

ROOT = Path(__file__).resolve().parents[1]
SAT16 = ROOT.parent / "shared/public/aslib/SAT16-MAIN/algorithm_runs.arff"

# A time that depends on the instance, the algorithm and chance. One run in 20 times out, and one in 1,000 crashes.
SECONDS = "(1 + cells.instance % 97) * (1 + cells.setup_id / 10.0) * (0.5 + abs(random() % 1000000000) / 1e9)"
STATUS = (
    "CASE WHEN abs(random() % 1000) = 0 THEN 'crash' WHEN abs(random() % 20) = 0 THEN 'timeout' ELSE 'ok' END"
)
VARIED = {
    "id": "cells.id", "key": "cells.key", "status": "cells.status", "wall_time": SECONDS, "cpu_time": SECONDS,
    "detail": "CASE cells.status WHEN 'crash' THEN 'exit code 1: no node ' || cells.id ELSE model.detail END",
    "finished_at": "model.finished_at + cells.id / 7.0",
}  # fmt: skip
FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# From a change of a control until the next frame has been drawn, in milliseconds.
ANSWER = """async ([selector, index]) => {
    const control = document.querySelector(selector);
    const start = performance.now();
    if (control.options) control.selectedIndex = index % control.options.length;
    else control.click();
    const events = control.options ? ["input", "change"] : [];
    for (const kind of events) control.dispatchEvent(new Event(kind, {bubbles: true}));
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""
CHOICES = {
    "a pair": "select[data-side='1']",
    "a filter": "[name=result]",
    "a sort": "#differences th:nth-child(2)",
    "an instance": "#differences tbody button",
    "hiding a curve": "#shown input",
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s ({self.cpu:.1f} s of CPU), {self.megabytes:.0f} MB"


def cost_of(command: list[object], folder: Path) -> Cost:
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def time_page(page: Path) -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    from support.browser import open_page

    with open_page() as tab:
        session = tab.context.new_cdp_session(tab)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy() -> float:
            """The CPU time of the page's main thread, which other programs disturb less than they do the clock."""
            return next(
                m["value"]
                for m in session.send("Performance.getMetrics")["metrics"]
                if m["name"] == "TaskDuration"
            )

        start = time.perf_counter()
        tab.goto(page.as_uri(), timeout=300_000)
        tab.evaluate(FRAME)
        ready = time.perf_counter() - start
        print(f"the page: {page.stat().st_size / 1e6:.2f} MB, ready in {ready:.2f} s ({busy():.2f} s of CPU)")
        for name, selector in CHOICES.items():
            tab.locator(selector).first.evaluate("control => control.scrollIntoView()")
            tab.evaluate(FRAME)
            before = busy()
            times = [tab.evaluate(ANSWER, [selector, index]) / 1000 for index in range(2, 7)]
            print(f"  {name}: {statistics.mean(times):.3f} s ({(busy() - before) / len(times):.3f} s of CPU)")
        assert not tab.faults, tab.faults


def time_table(options: argparse.Namespace, folder: Path) -> None:
    programs = {"ours": SOLVERBENCH} | ({"peer": [options.peer]} if options.peer else {})
    words = ["analyze", options.table.resolve(), "--cutoff", options.cutoff, "--out"]
    rounds = [
        {name: cost_of([*program, *words, name], folder) for name, program in programs.items()}
        for _ in range(options.repeats)
    ]
    for name in programs:
        median = sorted((costs[name] for costs in rounds), key=lambda cost: cost.cpu)[len(rounds) // 2]
        print(f"{name}: {median}, {len(list(folder.glob(f'{name}/figures/*.pdf')))} figures")
    if options.peer:
        ratios = ", ".join(f"{costs['ours'].cpu / costs['peer'].cpu:.2f}" for costs in rounds)
        print(f"our CPU time over the peer's: {ratios}")
    time_page(folder / "ours" / "report.html")


def fill_store(folder: Path, total: int) -> None:
    """Start a campaign, interrupt it once it has a run, and copy that run into every other cell."""
    campaign = write_campaign(folder, TRIVIAL["command"], 20, total // 200, 10)
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [*SOLVERBENCH, "run", campaign, "--slots", "1"], cwd=folder, stdout=log, stderr=log
        )
    while not _has_a_run(folder):
        if process.poll() is not None:
            sys.exit((folder / "log").read_text())
        time.sleep(1)
    process.send_signal(signal.SIGINT)
    process.wait()
    values = {column.name: VARIED.get(column.name, f"model.{column.name}") for column in runs.c}
    with closing(sqlite3.connect(_store(folder))) as db, db:
        db.execute(f"UPDATE cells SET state = 'done', status = {STATUS}, run_id = id, attempts = 1")
        db.execute("CREATE TEMP TABLE model AS SELECT * FROM runs LIMIT 1")
        db.execute("DELETE FROM runs")
        db.execute(
            f"INSERT INTO runs ({', '.join(values)}) SELECT {', '.join(values.values())} FROM cells, model"
        )


def _store(folder: Path) -> Path:
    return folder / ".solverbench" / "store.sqlite"


def _has_a_run(folder: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{_store(folder).as_uri()}?mode=ro", uri=True)) as db:
            return bool(db.execute("SELECT 1 FROM runs LIMIT 1").fetchall())
    except sqlite3.OperationalError:  # the store is still being made
        return False


def time_store(total: int, folder: Path) -> None:
    if not folder.exists():
        fill_store(folder, total)
    for name, words in (("runs.csv and report.json", ["--no-figures"]), ("the whole report", [])):
        shutil.rmtree(folder / "out", ignore_errors=True)
        cost = cost_of([*SOLVERBENCH, "report", "--provisional", "--out", "out", *words], folder)
        print(f"{total:,} runs, {name}: {cost}", flush=True)
    time_page(folder / "out" / "report.html")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--table", type=Path, default=SAT16, help="default: ASlib's SAT16-MAIN")
    parser.add_argument("--cutoff", type=float, default=5000)
    parser.add_argument("--peer", type=Path, help="another release's solverbench program")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--stored", type=int, metavar="RUNS", help="report a store of so many runs")
    parser.add_argument("--keep", type=Path, help="make that store here, or use the one that is here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.stored:
            time_store(options.stored, (options.keep or Path(name, "stored")).resolve())
        elif options.table.is_file():
            time_table(options, Path(name))
        else:
            parser.error(f"{options.table} is absent; give a table of run times with --table")


if __name__ == "__main__":
    main()
