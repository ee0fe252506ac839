"""How long each kind of trouble takes to appear on a page that is open in Chromium, with default settings.

`serve` and one worker run a campaign of sleeping cells. Each trouble is caused, awaited on the page, and mended.
"""

import argparse
import os
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import tomli_w
from harness import background, serving, write_campaign

import solverbench
from solverbench.settings.cluster_file import Cluster

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.browser import open_page
from support.cluster import family, frozen
from support.slurm import Slurm

SLEEPER = {"command": "sh -c 'exec sleep 3' {params}"}


class Lab:
    """Each trouble is a context: entering causes it, and leaving mends it."""

    def __init__(self, folder: Path, file: Path, head: int, stack: ExitStack) -> None:
        self.folder, self.file, self.head, self.stack = folder, file, psutil.Process(head), stack
        self.worker = stack.enter_context(self.working("node1", file))
        self.submit("sleepers", SLEEPER, seeds=200)

    def working(self, name: str, file: Path) -> AbstractContextManager[Any]:
        words = ["--cluster", file, "--cache", self.folder / "cache", "--slots", 2, "--oversubscribe"]
        return background("worker", "--name", name, *words, log=self.folder / f"{name}.log", ready="joined")

    def submit(self, name: str, algorithm: dict[str, Any], seeds: int = 1, **changes: Any) -> int:
        file = write_campaign(self.folder / name, algorithm, 2, 5, seeds)
        file.write_text(tomli_w.dumps(tomllib.loads(file.read_text()) | changes))
        return solverbench.submit(file, cluster=self.file).id

    def processes(self, name: str) -> list[psutil.Process]:
        if name in ("postgres", "redis"):
            return [one for one in self.head.children(recursive=True) if name in one.name()]
        log = (self.folder / "serve.log").read_text()
        return [psutil.Process(int(log.rpartition(f"the {name} is process ")[2].split()[0]))]

    def hangs(self, name: str) -> AbstractContextManager[None]:
        return frozen(*self.processes(name))

    @contextmanager
    def killed(self, name: str) -> Iterator[None]:
        with frozen(self.head):  # or it would start the part again within a second
            self.processes(name)[0].kill()
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        with solverbench.open(self.file) as store:
            store.pause("sleepers")
            yield
            store.resume("sleepers")

    @contextmanager
    def worker_hangs(self) -> Iterator[None]:
        with frozen(*family(self.worker)):
            yield

    @contextmanager
    def worker_leaves(self) -> Iterator[None]:
        self.worker.terminate()
        yield
        self.worker.wait()
        self.worker = self.stack.enter_context(self.working("node1", self.file))

    @contextmanager
    def worker_on_another_queue(self) -> Iterator[None]:
        cluster, astray = Cluster.load(self.file), self.folder / "astray.toml"
        replace(cluster, broker_url=cluster.broker_url.removesuffix("/0") + "/1").write(astray)
        with self.working("node2", astray):
            yield

    @contextmanager
    def campaign(self, name: str, algorithm: dict[str, Any], **changes: Any) -> Iterator[None]:
        self.submit(name, algorithm, **changes)
        yield
        with solverbench.open(self.file) as store:
            store.cancel(name)

    @contextmanager
    def slurm_refuses(self) -> Iterator[None]:
        words = ["scale", "--slurm", "--max-jobs", 1, "--dir", self.folder / "jobs", "--cluster", self.file]
        with Slurm(self.folder / "slurm") as slurm:
            os.environ.update(slurm.env)
            slurm.run("scontrol", "update", "PartitionName=main", "State=DRAIN")
            with background(*words, log=self.folder / "scale.log", ready="its jobs are named"):
                yield


def troubles(lab: Lab) -> dict[str, tuple[str, Callable[[], AbstractContextManager[None]]]]:
    """By name: the cause that the page must show, and what brings it about."""
    stuck = {"command": "sh -c 'exec sleep 600' {params}"}
    return {
        "paused": ("paused", lab.paused),
        "coordinator-hangs": ("no_coordinator", partial(lab.hangs, "coordinator")),
        "referee-killed": ("no_referee", partial(lab.killed, "referee")),
        "redis-killed": ("redis", partial(lab.killed, "redis")),
        "redis-hangs": ("redis", partial(lab.hangs, "redis")),
        "postgres-killed": ("database", partial(lab.killed, "postgres")),
        "postgres-hangs": ("database", partial(lab.hangs, "postgres")),
        "page-killed": ("page", partial(lab.killed, "page")),
        "page-hangs": ("page", partial(lab.hangs, "page")),
        "worker-hangs": ("lost_worker", lab.worker_hangs),
        "last-worker-leaves": ("no_worker", lab.worker_leaves),
        "worker-takes-nothing": ("idle_worker", lab.worker_on_another_queue),
        "no-gpu": ("need_unmet", partial(lab.campaign, "no-gpu", SLEEPER | {"needs": {"gpu": 1}})),
        "every-run-fails": ("stopped", partial(lab.campaign, "fails", {"command": "false {params}"})),
        "past-its-limit": ("overdue", partial(lab.campaign, "stuck", stuck, limits={"cpu_time": 1})),
        "slurm-refuses": ("slurm_fails", lab.slurm_refuses),
    }


def photograph(page: Any, folder: Path | None, name: str) -> None:
    for width in (380, 1200) if folder else ():
        page.set_viewport_size({"width": width, "height": 700})
        page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of the troubles to cause; by default all")
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of the page in each state")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        serving(folder := Path(name)) as (file, head),
        ExitStack() as stack,
    ):
        lab, page = Lab(folder, file, head.pid, stack), stack.enter_context(open_page())
        page.goto(Cluster.load(file).web_url)
        known = troubles(lab)
        for trouble in options.names or known:
            cause, causing = known[trouble]
            page.wait_for_selector("main:not(.stale):not(:has(.trouble)) #workers :text('2/2')")
            with causing():
                began = time.monotonic()
                page.wait_for_selector(f"[data-cause={cause}]")
                print(f"{trouble:22} {time.monotonic() - began:4.1f} s", flush=True)
                photograph(page, options.pictures, trouble)


if __name__ == "__main__":
    main()
