import dataclasses
import subprocess
from pathlib import Path

import pytest

from solverbench_worker.slot.observing.check import differences


class Lab:
    """A bench, with a folder that is neither shipped nor beside the instance."""

    def __init__(self, bench, outside):
        self.bench, self.outside = bench, outside

    def write(self, name, text, executable=False):
        path = self.outside / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if executable else 0o644)
        return path

    def compile(self, name, source, *flags):
        path = self.outside / name
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["gcc", "-w", "-xc", "-", "-o", path, *flags], input=source.encode(), check=True)
        return path

    def library(self, name, value):
        return self.compile(name, f"int f() {{ return {value}; }}", "-shared", "-fPIC")

    def observe(self, program, **options):
        """Run it, and show that its read set holds at first."""
        self.program = program
        self.execution, self.result = self.bench.run(program, **options)
        self.read_set = self.execution.read_set
        assert self.execution.exit_code == 0, self.execution.stderr_text
        assert self.read_set.unobserved is None
        assert self.changed() == set()
        return self.result.objective

    def changed(self, instance=None, **settings):
        """The last parts of the paths that differ now."""
        program = dataclasses.replace(self.program, **settings)
        found = differences(self.read_set, program, instance or self.bench.instance)
        return {Path(difference.entry.path).name for difference in found}


@pytest.fixture
def lab(bench, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "files"
    outside.mkdir()
    return Lab(bench, outside)
