"""A small solver under git, with a campaign beside it."""

import os
import subprocess

from support.campaigns import Project

AUTHOR = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@example.org"))
}


def git(folder, *words):
    command = ["git", "-c", "protocol.file.allow=always", *map(str, words)]
    done = subprocess.run(command, cwd=folder, env=os.environ | AUTHOR, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


class Solver(Project):
    """The repository is `solver/`. Its build turns a script that prints a cost into a program, and is counted."""

    def __init__(self, folder, **more):
        super().__init__(folder, **more)
        self.repository = self.folder / "solver"
        self.repository.mkdir()
        git(self.repository, "init", "--quiet")
        self.ours = {
            "source": {"git": "solver"},
            "build": f"echo built >> {self.calls_file}\nsh -n main.sh\ncp main.sh run\nchmod +x run",
            "command": "{build}/run {instance}",
        }
        self.spec |= {"algorithms": {"ours": self.ours}, "analysis": {}}
        self.first = self.commit("echo $n")

    def edit(self, body):
        self.write("solver/main.sh", f'#!/bin/sh\nread n < "$1"\n{body}\n')

    def commit(self, body, subject="Change the solver"):
        self.edit(body)
        git(self.repository, "add", "--all")
        git(self.repository, "commit", "--quiet", "--allow-empty", "--message", subject)
        return git(self.repository, "rev-parse", "HEAD")

    def compare(self, *words, status=0):
        return self.invoke(
            "compare", self.save().name, "--base", self.first, "--out", "out", *words, status=status
        )
