"""The manual's examples run, and what it names exists."""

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
from pydantic import BaseModel, ValidationError

from solverbench.campaign import spec
from solverbench.cli.main import COMMANDS, main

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
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known, line


@each_page
def test_each_campaign_shown_has_only_known_keys_and_values(page):
    for language, text in blocks(page):
        table = tomllib.loads(text) if language == "toml" else {}
        if table.keys() & spec.CampaignFile.model_fields.keys():
            try:
                spec.CampaignFile.model_validate(table)
            except ValidationError as error:
                assert {fault["type"] for fault in error.errors()} == {"missing"}, error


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
    keys = set(section.model_fields)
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
