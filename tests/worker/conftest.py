import itertools
import os
import textwrap
import time

import psutil
import pytest

from solverbench_worker.reading.reader import read
from solverbench_worker.records.job import Job, Limits, Program, Reading
from solverbench_worker.slot.slot import Slot


class Bench:
    """A slot, and short ways to make programs and jobs for it."""

    def __init__(self, slot, folder):
        self.slot, self.folder = slot, folder
        self.instance = folder / "instance.txt"
        self.instance.write_text("3 4 5\n")
        self._numbers = itertools.count()

    def command(self, *words, env=None, files=None):
        folder = self.folder / f"program{next(self._numbers)}"
        folder.mkdir()
        for name, text in (files or {}).items():
            (folder / name).write_text(textwrap.dedent(text))
            (folder / name).chmod(0o755)
        return Program(folder, command=words, env=env or {})

    def shell(self, script, *words, **options):
        return self.command("sh", "-c", script, "sh", *words, **options)

    def python(self, source, name="solve", **files):
        folder = self.command(files={"algorithm.py": source, **files}).folder
        return Program(folder, python=f"algorithm:{name}")

    def job(self, program, seed=1, reading=None, instance=None, **options):
        limits = {name: options.pop(name) for name in vars(Limits()) if name in options}
        limits = Limits(**{"time": 60, **limits})
        return Job(
            program, instance or self.instance, seed, limits, reading or Reading("minimize"), **options
        )

    def run(self, program, **options):
        job = self.job(program, **options)
        execution = self.slot.execute(job)
        return execution, read(execution, job.reading, job.limits)

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 30
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.01)
        return value

    def pids(self, file, count):
        """Wait until that many processes have written their numbers to the file."""
        self.wait_for(lambda: file.exists() and file.read_text().count("\n") >= count)
        return [int(word) for word in file.read_text().split()]

    @staticmethod
    def alive(pids):
        def running(pid):
            try:
                return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return False

        return [pid for pid in pids if running(pid)]


@pytest.fixture(scope="module")
def shared_slot(tmp_path_factory):
    """Shared, so that each test also shows that the slot went on after the one before."""
    with Slot((max(os.sched_getaffinity(0)),), tmp_path_factory.mktemp("scratch")) as slot:
        yield slot


@pytest.fixture
def bench(shared_slot, tmp_path):
    return Bench(shared_slot, tmp_path)


@pytest.fixture
def own_bench(tmp_path):
    with Slot((max(os.sched_getaffinity(0)),), tmp_path / "scratch") as slot:
        yield Bench(slot, tmp_path)
