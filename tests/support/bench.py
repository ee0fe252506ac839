"""A campaign of small scripts and C programs, whose results show which version of each file they met."""

import subprocess
from pathlib import Path

import tomli_w

import solverbench


class Bench:
    """The campaign lies in `folder`, and whatever is installed lies beside that, in `root`."""

    def __init__(self, root, instances=2):
        self.root, self.folder = Path(root), Path(root, "campaign")
        self.spec = {"name": "bench", "objective": "minimize", "instances": {"test": "i/*"}, "algorithms": {}}
        for number in range(1, instances + 1):
            self.write(f"i/p{number}.txt", number)
        self.seen = set()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return path.resolve()

    def script(self, name, text):
        path = self.write(name, f"#!/bin/bash\n{text}")
        path.chmod(0o755)
        return path

    def algorithm(self, name, script, **more):
        self.script(f"{name}.sh", script)
        self.spec["algorithms"][name] = {"command": f"./{name}.sh {{instance}}", **more}

    def compile(self, name, source, *flags):
        path = (self.folder / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["gcc", "-xc", "-", "-o", path, *map(str, flags)], input=source, text=True, check=True)
        return path

    def library(self, folder, value):
        return self.compile(
            f"../{folder}/libf.so", f"int f() {{ return {value}; }}", "-shared", "-fPIC"
        ).parent

    def linked(self, name, library, *flags):
        source = '#include <stdio.h>\nint f(); int main() { printf("%d\\n", f()); }'
        self.compile(name, source, f"-L{library}", "-lf", *flags)
        self.spec["algorithms"][name] = {"command": f"./{name} {{instance}}"}

    def save(self):
        return self.write("campaign.toml", tomli_w.dumps(self.spec))

    def run(self, **options):
        """Returns the distinct objectives, and how many solver runs are new."""
        where = {} if "cluster" in options else {"slots": 1}
        self.results = solverbench.run(self.save(), **where, **options)
        runs = self.results.runs
        made = set(zip(runs["cell"], runs["finished_at"], runs["wall_time"], strict=True))
        new, self.seen = len(made - self.seen), self.seen | made
        return sorted(set(runs["objective"])), new

    @property
    def exploratory(self):
        return " ".join(self.results.analysis.protocol.changes)

    def reads(self, algorithm="a"):
        return self.results.analysis.to_json()["reads"][algorithm]
