"""No run sees what another wrote, in its own folders or to its instance."""

import dataclasses
import os

import pytest

from solverbench_worker.errors import SetupError

ALTERATIONS = [
    'chmod u+w "$1"; echo 0 > "$1"',
    'echo 0 >> "$1"',
    'sed -i s/3/0/ "$1"',
    'rm "$1"',
    'mv "$1" "$1.old"',
    'ln -s "$1" x; echo 0 > x',
    'ln "$1" x; echo 0 > x',
    'cd "${1%/*}"; truncate -s 0 instance.txt',
    'exec 3< "$1"; echo 0 > /dev/fd/3',
    'chmod 0 "$1"',
]


@pytest.mark.parametrize("observe", [True, False])
@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_a_run_alters_only_its_own_copy_of_the_instance(bench, alteration, observe):
    (bench.folder / "instance.dat").write_text("beside\n")
    mode = bench.instance.stat().st_mode
    program = bench.shell(f'set -e; cat "$1" "${{1%.txt}}.dat"; {alteration}', "{instance}")
    for _ in range(2):
        execution, _ = bench.run(dataclasses.replace(program, observe=observe))
        assert (execution.exit_code, execution.stdout_text) == (0, "3 4 5\nbeside\n")
    assert (bench.instance.read_text(), bench.instance.stat().st_mode) == ("3 4 5\n", mode)
    if observe:
        assert {path for path in execution.read_set.files if "{" in path} == {"{beside}/{stem}.dat"}


def test_a_program_that_only_reads_gets_the_instance_itself(bench):
    assert bench.run(bench.command("echo", "{instance}"))[0].stdout_text.strip() == str(bench.instance)


def test_copies_follow_the_instances(bench):
    other = bench.folder / "other.txt"
    other.write_text("other\n")
    program = bench.shell('cat "$1"; echo 0 > "$1"; ls "${1%/*}" | grep -c txt', "{instance}")
    for instance in (bench.instance, other, bench.instance):
        assert bench.run(program, instance=instance)[0].stdout_text == instance.read_text() + "2\n"


def test_the_instance_is_safe_from_a_program_that_knows_its_path(bench):
    with pytest.raises(SetupError, match="tries to alter"):
        bench.run(bench.shell(f"rm {bench.instance}"))
    assert bench.instance.exists()


def test_a_function_alters_only_its_copy(bench):
    program = bench.python("def solve(instance): return len(instance.read_text()) + instance.write_text('')")
    assert [bench.run(program)[1].objective for _ in range(2)] == [6, 6]


@pytest.mark.parametrize("observe", [True, False])
def test_what_a_script_writes_beside_itself_is_gone(bench, observe):
    program = bench.command("bin/solve")
    (program.folder / "bin").mkdir()
    script = program.folder / "bin/solve"
    script.write_text('#!/bin/sh\ncd "$(dirname "$(readlink -f $0)")"; ls . .. ../..; cat data\n')
    script.write_text(
        script.read_text() + "echo >> data; touch new ../new ../../new; mkdir made; chmod 0 solve"
    )
    script.chmod(0o755)
    (program.folder / "bin/data").write_text("1\n")
    first, second = (bench.run(dataclasses.replace(program, observe=observe))[0] for _ in range(2))
    assert first.exit_code == 0
    assert first.stdout_text == second.stdout_text
    assert sorted(os.listdir(script.parent)) == ["data", "solve"]


@pytest.mark.parametrize("name", ["new", "data"])
def test_what_a_function_writes_beside_its_module_is_gone(bench, name):
    source = f"""
        from pathlib import Path
        def solve():
            with open(Path(__file__).with_name("{name}"), "a") as file:
                file.write("x")
                return file.tell()
    """
    program = bench.python(source, data="")
    assert [bench.run(program)[1].objective for _ in range(2)] == [1, 1]
