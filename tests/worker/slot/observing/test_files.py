"""A read set holds until something that the run used has changed, and no longer."""

import dataclasses
import os
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from solverbench_worker.machine import file_hashes
from solverbench_worker.records.read_set import CHANGED, Kind
from solverbench_worker.slot.observing import library_cache

READ_IN_A_THREAD = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
char text[9];
void *load(void *folder) { read(openat(open(folder, O_DIRECTORY), "sub/../value", O_RDONLY), text, 8); }
int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, 0, load, argv[1]);
    pthread_join(thread, 0);
    return puts(text) < 0;
}
"""
PLUGIN = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    char name[999];
    sprintf(name, "%s/plug%d.so", argv[1], argc);
    printf("%d\n", ((int (*)())dlsym(dlopen(name, RTLD_NOW), "f"))());
}
"""
LINKED = 'int f(); int main() { printf("%d\\n", f()); }'


def test_a_static_program_s_thread_opens_a_file_from_a_folder_s_descriptor(lab):
    lab.write("value", "7")
    (lab.outside / "sub").mkdir()
    solver = lab.compile("solver", READ_IN_A_THREAD, "-static", "-pthread")
    assert lab.observe(lab.bench.command(str(solver), str(lab.outside))) == 7
    lab.write("value", "8")
    assert lab.changed() == {"value"}
    lab.write("value", "7")
    solver.write_bytes(solver.read_bytes() + b"\0")
    assert lab.changed() == {"solver"}


def test_a_plugin_is_opened_by_a_computed_name(lab):
    lab.library("plug2.so", 1)
    assert lab.observe(lab.bench.command(str(lab.compile("solver", PLUGIN, "-ldl")), str(lab.outside))) == 1
    lab.library("plug3.so", 3)
    assert lab.changed() == set()
    lab.library("plug2.so", 2)
    assert lab.changed() == {"plug2.so"}


def test_a_library_counts_by_what_the_search_path_gives(lab):
    one, two = lab.library("l1/libf.so", 1).parent, lab.library("l2/libf.so", 2).parent
    solver = lab.compile("solver", LINKED, f"-L{one}", "-lf")
    program = lab.bench.command("./solver", env={"LD_LIBRARY_PATH": f"/nowhere:{one}"})
    shutil.copy(solver, program.folder)
    assert lab.observe(program) == 1
    assert lab.changed(env={"LD_LIBRARY_PATH": f"{one}:{two}"}) == set()
    assert lab.changed(env={"LD_LIBRARY_PATH": f"{two}:{one}"}) == {"libf.so"}
    assert lab.changed(env={}) == {"libf.so"}
    moved = one.rename(lab.outside / "l3")
    assert lab.changed(env={"LD_LIBRARY_PATH": str(moved)}) == set()


def test_a_system_library_can_be_shadowed_later(lab):
    lab.observe(lab.bench.command("bash", "-c", "echo 1"))
    (name,) = [
        path.split("/")[1] for path, *_ in lab.read_set.entries if path.startswith("$ld.so.cache/libtinfo")
    ]
    assert os.path.isfile(library_cache.find(name))
    lab.write(name, "")
    assert lab.changed(env={"LD_LIBRARY_PATH": str(lab.outside)}) == {name}


@pytest.mark.parametrize("words", [("tool",), ("bash", "-c", "tool; true"), ("env", "tool")])
def test_a_program_on_the_path_can_be_shadowed(lab, words):
    lab.write("late/tool", "#!/bin/sh\necho 1", executable=True)
    path = f"{lab.outside}/early:{lab.outside}/late:/usr/bin:/bin"
    assert lab.observe(lab.bench.command(*words, env={"PATH": path})) == 1
    lab.write("early/other", "", executable=True)
    assert lab.changed(env={"PATH": f"/nowhere:{path}"}) == set()
    lab.write("early/tool", "#!/bin/sh\necho 2", executable=True)
    assert lab.changed() == {"tool"}


def test_the_same_program_in_another_installation_is_another(lab):
    for name in "ab":
        lab.write(f"{name}/bin/tool", '#!/bin/sh\ncat "${0%/*}/../value"', executable=True)
        lab.write(f"{name}/value", str(ord(name)))
    assert lab.observe(lab.bench.command("tool", env={"PATH": f"/bin:{lab.outside}/a/bin"})) == 97
    assert lab.changed(env={"PATH": f"/bin:{lab.outside}/b/bin"}) == {"tool"}


def test_a_program_is_reached_through_a_link_to_its_installation(lab):
    for name in "ab":
        lab.library(f"{name}/libf.so", ord(name))
    solver = lab.compile("a/solver", LINKED, f"-L{lab.outside}/a", "-lf", "-Wl,-rpath,$ORIGIN")
    shutil.copy(solver, lab.outside / "b")
    link = lab.outside / "current"
    link.symlink_to("a")
    assert lab.observe(lab.bench.command(f"{link}/solver")) == 97
    link.unlink()
    link.symlink_to("b")
    assert lab.changed() == {"solver"}


def test_the_kernel_opens_a_script_s_interpreter(lab):
    interpreter = lab.compile("interpreter", 'int main() { puts("1"); }')
    assert lab.observe(lab.bench.command("./solve", files={"solve": f"#!{interpreter} -x\n"})) == 1
    lab.compile("interpreter", 'int main() { puts("2"); }')
    assert lab.changed() == {"interpreter"}


def test_a_script_with_no_first_line_runs_and_is_observed(lab):
    value = lab.write("value", "1")
    assert lab.observe(lab.bench.command("./solve", files={"solve": f"cat {value}"})) == 1
    assert not any("setsid" in path for path in lab.read_set.files)
    lab.write("value", "2")
    assert lab.changed() == {"value"}


@pytest.mark.parametrize(
    "script",
    [
        "cat $1/value",
        "cd $1 && cat value",
        'cat "$(readlink -f $1)/value"',
        "cat $1/../in/value",
        "ln -s $1 x; cat x/value",
    ],
)
def test_a_link_is_pointed_elsewhere(lab, script):
    lab.write("v1/in/value", "1")
    lab.write("v2/in/value", "2")
    link = lab.outside / "current"
    link.symlink_to("v1/in")
    assert lab.observe(lab.bench.shell(script, str(link))) == 1
    link.unlink()
    link.symlink_to("v2/in")
    assert lab.changed()


@pytest.mark.parametrize("there", [False, True])
def test_a_file_is_only_looked_for(lab, there):
    flag = lab.outside / "flag"
    if there:
        flag.touch()
    lab.observe(lab.bench.shell(f"if [ -f {flag} ]; then echo 1; else echo 2; fi"))
    flag.unlink() if there else flag.touch()
    assert lab.changed() == {"flag"}


def test_a_listed_folder_gains_a_file(lab):
    lab.write("rules/a", "1")
    assert lab.observe(lab.bench.shell(f"cat {lab.outside}/rules/*")) == 1
    lab.write("rules/b", "2")
    assert lab.changed() == {"rules"}


def test_files_beside_the_instance_and_at_home_have_logical_paths(lab):
    lab.write("home/.rc", "1")
    (lab.bench.folder / "instance.dat").write_text("2")
    script = 'cat ~/.rc "${1%.txt}.dat"; : < "$1"'
    assert lab.observe(lab.bench.shell(script, "{instance}", env={"HOME": f"{lab.outside}/home"})) == 12
    assert {"~/.rc", "{beside}/{stem}.dat"} <= lab.read_set.files.keys()
    moved = lab.write("moved/p.txt", "")
    lab.write("moved/p.dat", "2")
    assert lab.changed(moved) == set()
    lab.write("moved/p.dat", "3")
    assert lab.changed(moved) == {"{stem}.dat"}


def test_a_file_above_the_instance_ties_the_run_to_its_folder(lab):
    for name in "ab":
        lab.write(f"{name}/domain", str(ord(name)))
    first, second = lab.write("a/i/p.txt", ""), lab.write("b/i/p.txt", "")
    lab.bench.instance = first
    assert lab.observe(lab.bench.shell('cat "${1%/*}/../domain"', "{instance}")) == 97
    assert lab.changed(second)


def test_a_shipped_file_counts_only_if_it_was_read(lab):
    program = lab.bench.shell("cat value; [ ! -f extra ]", files={"value": "1", "README": ""})
    lab.observe(program)
    (program.folder / "README").write_text("more")
    assert lab.changed() == set()
    (program.folder / "value").write_text("2")
    (program.folder / "extra").touch()
    assert lab.changed() == {"value", "extra"}


def test_a_file_that_is_replaced_during_the_run_is_not_credited_with_it(lab):
    value, fifo = lab.write("value", "1"), lab.outside / "turn"
    os.mkfifo(fifo)
    other = subprocess.Popen(["sh", "-c", f"exec 3> {fifo}; echo 2 > {value}.new; mv {value}.new {value}"])
    execution, result = lab.bench.run(lab.bench.shell(f"cat {value} {fifo}"))
    other.wait()
    assert result.objective == 1
    assert execution.read_set.changed_midway == (str(value),)


def test_a_run_s_own_temporary_files_leave_no_trace(lab):
    script = f"d=$(mktemp -d -p {lab.outside}); echo 1 > $d/a; mv $d/a $d/b; cp $d/b $$; cat $$; rm -r $d"
    program = lab.bench.shell(script)
    assert lab.observe(program) == 1
    first = lab.read_set
    lab.observe(program)
    assert lab.read_set == first
    assert not first.written


def test_an_output_invalidates_nothing_but_state_shows(lab):
    log, cache = lab.outside / "log", lab.outside / "new/cache"
    program = lab.bench.shell(
        f"echo >> {log}; [ -f {cache} ] || (mkdir {cache.parent}; echo 1 > {cache}); cat {cache}"
    )
    lab.observe(program)
    first = lab.read_set
    assert first.written == {str(log), str(cache)}
    assert not first.written & first.files.keys()
    lab.observe(program)
    assert first.written & lab.read_set.files.keys() == {str(cache)}


def test_a_counter_never_holds(lab):
    counter = lab.write("counter", "1")
    read_set = lab.bench.run(lab.bench.shell(f"n=$(cat {counter}); echo 1$n > {counter}"))[0].read_set
    assert read_set.files[str(counter)] == CHANGED
    assert read_set.written == {str(counter)}


def test_ignored_files_are_recorded_and_invalidate_nothing(lab):
    licence = lab.write("solver.lic", "1")
    program = lab.bench.shell(f"cat /proc/uptime /etc/passwd > /dev/null; cat {licence}")
    lab.observe(program)
    ignored = {entry.path for entry in lab.read_set.entries if entry.kind is Kind.IGNORED}
    assert {"/[/proc]", "/[the host's settings]", "/[the C runtime]"} <= ignored
    lab.write("solver.lic", "2")
    assert lab.changed() == {"solver.lic"}
    for pattern in ("*.lic", "solver.lic", str(lab.outside), f"{lab.outside}/"):
        assert lab.changed(ignore=(pattern,)) == set()
    lab.observe(dataclasses.replace(program, ignore=("*.lic",)))
    assert str(licence) not in lab.read_set.files


def test_an_inherited_variable_counts_and_is_not_stored(lab, monkeypatch):
    monkeypatch.setenv("DATA", str(lab.write("hunter2-folder/value", "1").parent))
    program = dataclasses.replace(lab.bench.shell("cat $DATA/value"), inherit_env=("DATA",), salt="a")
    assert lab.observe(program) == 1
    assert "hunter2" not in repr(lab.read_set)
    assert lab.changed(salt="b") == {"$DATA"}
    lab.write("hunter2-folder/value", "2")
    assert lab.changed() == {"value"}
    monkeypatch.delenv("DATA")
    assert "$DATA" in lab.changed()


@pytest.mark.skipif(not shutil.which("java"), reason="needs a JVM")
def test_a_jvm_gives_the_same_read_set_each_time(lab):
    options = lab.write("options", "-Xshare:auto")
    program = lab.bench.command("java", f"@{options}", "-version")
    lab.observe(program)
    first = lab.read_set
    lab.observe(program)
    assert lab.read_set == first
    assert any(path.endswith("/libjvm.so") for path in first.files)
    assert lab.changed(env={"CLASSPATH": "/other"}) == {"$CLASSPATH"}


STEPS = ("cat {}", "[ -f {} ] && echo yes", "cat < {}", "cd ..; cd $OLDPWD; cat ./{}", "ls")
STATES = st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"))


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.sampled_from("abc")), max_size=3), STATES, STATES)
def test_while_a_read_set_holds_a_new_run_prints_the_same(lab, steps, before, after):
    def arrange(state):
        for name in "abc":
            lab.write(name, state[name]) if name in state else (lab.outside / name).unlink(missing_ok=True)

    program = lab.bench.shell(
        "; ".join([f"cd {lab.outside}", *(step.format(name) for step, name in steps), "true"])
    )
    arrange(before)
    lab.observe(program)
    arrange(after)
    assert lab.changed() or lab.bench.run(program)[0].stdout_text == lab.execution.stdout_text
    arrange(before)
    assert not lab.changed()


def test_a_read_set_is_not_carried_over_to_an_instance_beside_its_files(lab):
    value = lab.write("value", "1")
    program = lab.bench.command("cat", str(value))
    lab.bench.wait_for(lambda: file_hashes.is_settled(file_hashes.stamp_of(value.stat())))
    for instance, name in ((lab.bench.instance, str(value)), (lab.write("p.txt", ""), "{beside}/value")) * 2:
        assert name in lab.bench.run(program, instance=instance)[0].read_set.files
