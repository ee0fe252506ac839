"""Paths as a report or a bundle shows them. Folders on the author's machine are nobody else's business."""

import os
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import Code
from solverbench_worker.records.read_set import Root

COMMON = ("/bin/", "/sbin/", "/lib", "/etc/", "/usr/", "/opt/")
ELSEWHERE = "..."
HOME, FOLDER = "{home}", "{campaign}"


def shown(paths: Collection[str], folder: str) -> dict[str, str]:
    """For each real or logical path: one from the campaign's folder or the home folder, or else just its end."""
    found = {path: _from_known_folder(path, folder) for path in paths}
    private = [path for path, text in found.items() if text.startswith("/") and not text.startswith(COMMON)]
    depth = 0
    while private:
        depth += 1
        ends = {path: "/".join(path.split("/")[-depth:]) for path in private}
        counts = Counter(ends.values())
        found |= {path: f"{ELSEWHERE}/{end.lstrip('/')}" for path, end in ends.items()}
        private = [path for path in private if counts[ends[path]] > 1]
    return {path: text.encode(errors="replace").decode() for path, text in found.items()}


def _from_known_folder(path: str, folder: str) -> str:
    if path.startswith(f"{Root.SHIPPED}/"):
        return path.partition("/")[2]
    real, home = os.path.expanduser(path), os.path.expanduser("~")
    if folder and real.startswith(f"{folder}/"):
        return real.removeprefix(f"{folder}/")
    return "~" + real.removeprefix(home) if real.startswith(f"{home}/") else path


def without_folders(code: Code, plan: Plan) -> Code:
    """Loading spells out ~ and the place of an environment's interpreter. What the file itself spells out stays."""
    folders = {HOME: os.path.expanduser("~"), FOLDER: plan.folder}

    def hide(word: str) -> str:
        for sign, folder in folders.items():
            if len(folder) > 1 and f"{folder}/" in word and word not in plan.source:
                return word.replace(f"{folder}/", f"{sign}/")
        return word

    # A pattern that climbed out of the campaign's folder was spelt out too.
    ignore = tuple(
        pattern if pattern in plan.source else os.path.basename(pattern) for pattern in code.ignore
    )
    return _with_words(code, hide).model_copy(update={"ignore": ignore})


def with_folders(code: Code, folder: Path) -> Code:
    """The reverse, on the machine that reproduces a bundle."""
    home = os.path.expanduser("~")
    return _with_words(
        code, lambda word: word.replace(f"{HOME}/", f"{home}/").replace(f"{FOLDER}/", f"{folder}/")
    )


def _with_words(code: Code, change: Callable[[str], str]) -> Code:
    changed: dict[str, object] = {
        "command": code.command and tuple(map(change, code.command)),
        "stdin": code.stdin and change(code.stdin),
        "programs": {change(word): digest for word, digest in code.programs.items()},
        "kept": {change(word): digest for word, digest in code.kept.items()},
    }
    if own := code.interpreter:
        changed["interpreter"] = own.model_copy(
            update={"path": change(own.path), "prefix": change(own.prefix)}
        )
    if code.container and code.container.path:
        changed["container"] = code.container.model_copy(update={"path": change(code.container.path)})
    return code.model_copy(update=changed)
