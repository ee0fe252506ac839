"""The manual's examples run, and what it names exists."""

import lzma
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import get_args

import click
import pytest
import tomli_w
from pydantic import BaseModel

from solverbench.campaign.file import spec
from solverbench.campaign.file.load import load_campaign
from solverbench.cli.main import COMMANDS, main
from support import runtimes

ROOT = Path(__file__).parent.parent
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, *sorted(ROOT.glob("examples/*/README.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def test_the_tutorial_works_from_top_to_bottom(tmp_path):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    said = ""
    for language, text in blocks(ROOT / "docs/tutorial.md"):
        if named := re.match(r"[#%] (\S+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text)
        elif language == "sh":
            done = subprocess.run(["sh", "-ec", text], cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, text + done.stdout + done.stderr
            said += done.stdout
    assert "Tuned minisat" in said and "6 gave the same result" in said and '"average_ranks"' in said
    assert (tmp_path / "paper.pdf").stat().st_size > 10_000


@each_page
def test_each_command_shown_has_the_options_shown(page):
    text = "\n".join(text for _, text in blocks(page)).replace("\\\n", " ")
    for line in re.findall(r"^(?:\$ )?solverbench ([a-z].*)$", text, re.M):
        name, *words = shlex.split(line, comments=True)
        assert name in COMMANDS, line
        command = main.get_command(click.Context(main), name)
        known = {"--help", *(flag for one in command.params for flag in [*one.opts, *one.secondary_opts])}
        words = words[: words.index("--")] if "--" in words else words  # the rest are another program's
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


def campaigns_shown():
    for page in PAGES:
        tables = [tomllib.loads(text) for language, text in blocks(page) if language == "toml"]
        for number, table in enumerate(tables, start=1):
            if not table.keys() & {"database_url", "tool"}:  # a cluster file, or pyproject.toml
                yield pytest.param(table, id=f"{page.relative_to(ROOT)}-{number}")


def write_stand_ins(folder):
    """The files that the manual's campaigns name."""
    instances = [
        pattern.format(number)
        for number in range(6)
        for pattern in (
            *("tuning/a{}.tsp", "test/b{}.tsp", "tuning/c{}.cnf", "test/d{}.cnf", "small/e{}.cnf"),
            *("medium/f{}.cnf", "train/g{}.txt", "Instances/h{}.cnf", "benchmarks/gripper/prob{}.pddl"),
        )
    ]
    names = [Path(path).stem for path in instances]
    files = {path: path for path in instances}
    files |= {f"fronts/{name}.csv": "0,1\n1,0\n" for name in [*names, "beam-100", "beam-200"]}
    files |= {
        "instances.txt": "".join(f"h{number}.cnf\n" for number in range(6)),
        "best-known.csv": "instance,best_known\n" + "".join(f"{name},100\n" for name in names),
        "benchmarks/gripper/domain.pddl": "(define (domain gripper))",
        "tasks.csv": "instance,objects\ntask01,40\ntask02,900\n",
        "parameters.txt": 'temperature "--temperature " r (0.1, 10)\n',
        "heuristics.py": "def ils(**arguments): ...\ndef search(**arguments): ...\n",
        "tsp.py": "def tour_length(instance, solution): ...\n",
        "beams.py": python_shown("docs/how-to/function-problems.md", "def beam("),
    }
    programs = ["anneal", "cbc-patched", "aco", "plan", "planner/plan", "target-runner"]
    for path, text in (files | dict.fromkeys(programs, "#!/bin/sh\n")).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    for name in ("task01", "task02"):
        (folder / f"benchmarks/gripper/{name}.pddl.xz").write_bytes(lzma.compress(name.encode()))
    for path in programs:
        (folder / path).chmod(0o755)
    for version in ("0.9.1", "0.14.1"):
        runtimes.wheel(folder / "index", version, name="pyvrp")
    (folder / "rival-env/bin").mkdir(parents=True)
    (folder / "rival-env/bin/python").symlink_to(sys.executable)
    (folder / "rival.sif").touch()


def python_shown(page, words):
    return next(text for language, text in blocks(ROOT / page) if language == "python" and words in text)


def completed(shown):
    """A whole campaign as it is, or an excerpt with the tables that it leaves to the reader."""
    if "algorithms" in shown and shown.keys() & {"instances", "problems"} and "race" not in shown:
        return shown
    algorithms = shown.get("algorithms", {})
    analysis = shown.get("analysis", {})
    on_functions = (
        shown.keys() & {"problems", "populations"}
        or "points" in analysis
        or any("library" in algorithm for algorithm in algorithms.values())
    )
    if on_functions:
        return {
            "problems": {"zdt": {"library": "pymoo:zdt1"}},
            "algorithms": {"nsga2": {"library": "pymoo:nsga2"}},
            "limits": {"evaluations": 1000},
            "analysis": {"metric": "hypervolume"},
        } | shown
    rest = {
        "objective": "minimize",
        "instances": {"tuning": "tuning/*.tsp", "test": "test/*.tsp", "best_known": "best-known.csv"},
        "algorithms": {
            "ils": {"python": "heuristics:ils", "grid": {"kick": [2, 4]} if "race" in shown else {}},
            "annealing": {"command": "./anneal {instance}"},
        },
    }
    if "objectives" in shown.get("instances", {}):
        rest = {"algorithms": rest["algorithms"], "analysis": {"metric": "hypervolume"}}
    for algorithm in algorithms.values():
        if algorithm.keys() == {"space"}:
            algorithm["command"] = "./aco {instance} {params}"
            rest["race"] = {"budget": 500}
    return rest | shown


@pytest.mark.parametrize("shown", list(campaigns_shown()))
def test_each_campaign_shown_loads(shown, tmp_path, monkeypatch):
    if any("source" in algorithm for algorithm in shown.get("algorithms", {}).values()):
        subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".git/cache"))
        for folder in ("daily", "paper"):
            (tmp_path / folder).mkdir()
            (tmp_path / folder / "1.txt").write_text(folder)
    for name, value in runtimes.offline(tmp_path).items():
        monkeypatch.setenv(name, value)
    write_stand_ins(tmp_path)
    (tmp_path / "campaign.toml").write_text(tomli_w.dumps(completed(shown)))
    plan = load_campaign(tmp_path / "campaign.toml").plan
    names = {algorithm.thread_study or name for name, algorithm in plan.algorithms.items()}
    assert plan.instances and names >= shown.get("algorithms", {}).keys()


@each_page
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_reference_names_every_command():
    commands = (ROOT / "docs/reference/commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(rf"`{name}[ `]", commands)] == []


def section_of(annotation):
    """The model inside an annotation such as `dict[Name, Model]` or `Model | None`, if there is one."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_of, get_args(annotation))), None)


def keys_of(section):
    keys = {field.alias or name for name, field in section.model_fields.items()}
    for field in section.model_fields.values():
        if inner := section_of(field.annotation):
            keys |= keys_of(inner)
    return keys


def keys_listed_under(heading):
    """The keys in the first column of the tables under one heading of the campaign file's page."""
    page = (ROOT / "docs/reference/campaign-file.md").read_text()
    text = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", page, re.M | re.S)[1]
    first_cells = re.findall(r"^\| (.*?) \|", text, re.M)
    return set(re.findall(r"`(\w+)`", " ".join(first_cells)))


def test_the_reference_lists_exactly_the_keys_of_each_section():
    top_level = set()
    for name, field in spec.CampaignFile.model_fields.items():
        if section := section_of(field.annotation):
            assert keys_listed_under(rf"`\[{name}(?:\.NAME)?\]`") == keys_of(section), name
        else:
            top_level.add(name)
    assert keys_listed_under("Top level") == top_level


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in MANUAL if str(page.relative_to(ROOT)) not in readme] == []


def test_each_page_that_the_source_names_exists():
    folders = ("analysis", "services", "worker", "benchmarks", "deploy")
    files = [ROOT / "docker-compose.yml", *(file for name in folders for file in (ROOT / name).rglob("*"))]
    named = set()
    for file in files:
        if file.suffix in (".py", ".sh", ".yml", ".toml", ".service"):
            named.update(re.findall(r"docs/[\w/-]+\.md", file.read_text()))
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_the_shell_completes_commands_and_options():
    def complete(line):
        env = {
            "_SOLVERBENCH_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        command = [Path(sys.executable).with_name("solverbench")]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout.split()

    assert complete("solverbench sub") == ["plain,submit"]
    assert complete("solverbench run --over") == ["plain,--oversubscribe"]
