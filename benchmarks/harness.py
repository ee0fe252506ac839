"""What the benchmarks of whole campaigns share: trivial campaigns, and a cluster on this machine."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import tomli_w

SOLVERBENCH = [sys.executable, "-m", "solverbench"]
TRIVIAL = {"command": {"command": "echo {seed} {params}"}, "python": {"python": "trivial:solve"}}


def write_campaign(
    folder: Path, algorithm: dict[str, str], algorithms: int, instances: int, seeds: int
) -> Path:
    """With limits on time and memory. The folder's name is in each instance, so that no run is reused."""
    (folder / "instances").mkdir(parents=True)
    for number in range(instances):
        (folder / "instances" / f"{number}.txt").write_text(f"{folder} {number}\n")
    (folder / "trivial.py").write_text("def solve(seed, n):\n    return seed + n\n")
    campaign = {
        "name": folder.name,
        "seeds": seeds,
        "instances": {"test": "instances/*.txt"},
        "limits": {"time": 600, "memory": "1GB"},
        "algorithms": {f"a{n}": algorithm | {"params": {"n": n}} for n in range(algorithms)},
        "analysis": {"metric": "time"},
    }
    (folder / "campaign.toml").write_text(tomli_w.dumps(campaign))
    return folder / "campaign.toml"


def timed(command: Sequence[object], folder: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.perf_counter() - start


@contextmanager
def background(*words: object, log: Path, ready: str) -> Iterator[subprocess.Popen[bytes]]:
    """A solverbench command, from when its log says that it is ready."""
    with log.open("w") as file:
        # In a session of its own, as a service is, since the kernel may share out CPU time by session.
        command = [*SOLVERBENCH, *map(str, words)]
        process = subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True)
    try:
        while ready not in log.read_text():
            if process.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def serving(folder: Path) -> Iterator[tuple[Path, subprocess.Popen[bytes]]]:
    """The cluster file, and the `serve` process."""
    with background("serve", "--dir", folder / "head", log=folder / "serve.log", ready="Ready") as head:
        yield folder / "head" / "cluster.toml", head


def working(stack: ExitStack, cluster: Path, *words: object) -> subprocess.Popen[bytes]:
    folder = cluster.parent.parent
    options = ["--cluster", cluster, "--cache", folder / "cache", *words]
    return stack.enter_context(background("worker", *options, log=folder / "worker.log", ready="joined"))
