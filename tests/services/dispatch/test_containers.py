"""`container` and `stdin`, with a real Apptainer."""

import re
import shutil
from dataclasses import replace

import psutil
import pytest

import solverbench
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.grant import Grant
from solverbench_worker.slot.provision import containers
from solverbench_worker.slot.slot import Slot
from support.campaigns import Project
from support.runtimes import image

SCRIPTS = {"rival": 'read n; read m < "$1"; echo "$n" > "$2"; echo $((n + m + ${OFFSET:-0}))'}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return image(tmp_path_factory.mktemp("image"), SCRIPTS)


@pytest.fixture(scope="module")
def run(tiny, tmp_path_factory):
    """Runs a script in the image, on one core."""
    folder = tmp_path_factory.mktemp("job")
    instance = folder / 'an, "odd": name.txt'
    instance.write_text("7\n")
    (folder / "secret").write_text("beside\n")
    (folder / "shipped").mkdir()
    program = Program(folder / "shipped", observe=False, container=containers.provide(tiny, "tiny", "sh", {}))
    with Slot((max(psutil.Process().cpu_affinity()),)) as slot:

        def run(script, **limits):
            command = ("sh", "-c", script, "sh", "{instance}", str(folder / "secret"))
            return slot.execute(Job(replace(program, command=command), instance, 1, Limits(**limits)))

        yield run


def test_it_is_pinned_and_sees_only_what_it_is_given(run):
    done = run(
        'OMP_NUM_THREADS= OMP_THREAD_LIMIT= nproc; cat "$1" "$2"; echo 8 > "$1"; cat "$1"; exit 3', time=60
    )
    assert done.stdout.data.split() == [b"1", b"7", b"7"]
    assert done.exit_code == 3 and done.read_set.unobserved is None


def test_it_is_told_its_gpu(tiny, tmp_path):
    command = ("sh", "-c", "echo $CUDA_VISIBLE_DEVICES")
    program = Program(tmp_path, command, observe=False, container=containers.provide(tiny, "tiny", "sh", {}))
    with Slot((max(psutil.Process().cpu_affinity()),), hides_gpus=True) as slot:
        done = slot.execute(Job(program, tiny, 1, Limits(time=60)), grant=Grant(("3",)))
    assert done.stdout.data.split() == [b"3"]


def test_the_solver_is_interrupted_once_and_its_whole_tree_ends(run):
    script = "trap 'echo stop; cat /opt/rival' INT; setsid sleep 98765 & while :; do :; done"
    done = run(script, cpu_time=1.0, grace=1.5)
    assert done.ended == "cpu_time" and done.cpu_time >= 1.0
    assert (
        done.stdout.data.count(b"stop") == 1 and b"OFFSET" in done.stdout.data
    )  # the image was still mounted
    assert not [one for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == ["sleep", "98765"]]


def test_time_and_memory_are_limited(run):
    assert run("sleep 600", time=0.5, grace=0.1).ended == "time"
    done = run(
        "awk 'BEGIN { s = 1; for (i = 0; i < 28; i++) s = s s; while (1); }'", time=60, memory=150_000_000
    )
    assert done.ended == "memory" and done.peak_memory > 150_000_000


def test_a_campaign_knows_an_image_by_its_hash(tmp_path, tiny):
    project = Project(tmp_path, test=2)
    shutil.copy(tiny, tmp_path / "rival.sif")
    rival = {"command": "/opt/rival {instance} {solution}", "stdin": "{instance}"}
    project.spec["algorithms"] = {
        "a": rival | {"container": "rival.sif"},
        "b": rival | {"container": str(tiny), "env": {"OFFSET": "1"}},
    }
    project.write("check.py", "def check(instance, solution):\n    return solution == instance.read_text()\n")
    project.spec["validator"] = {"python": "check:check"}
    project.run()
    first = project.runs()
    assert sorted(float(run["objective"]) for run in first) == [200, 201, 400, 401]
    assert {run["status"] for run in first} == {"ok"}

    (tmp_path / "rival.sif").rename(tmp_path / "renamed.sif")
    project.spec["algorithms"]["a"]["container"] = "renamed.sif"
    project.spec["name"] = "another"
    project.run()
    assert sorted(run["wall_time"] for run in project.runs()) == sorted(run["wall_time"] for run in first)

    with (tmp_path / "renamed.sif").open("ab") as file:
        file.write(bytes(4096))
    project.run()
    kept = {run["algorithm"] for run in project.runs() if run["run"] in {old["run"] for old in first}}
    assert kept == {"b"}


@pytest.mark.parametrize("observe", [True, False])
def test_stdin_is_the_instance_or_a_shipped_file(tmp_path, observe):
    project = Project(tmp_path, test=2)
    project.write("answer.txt", "5\n")
    algorithms = {
        "a": {"command": "cat", "stdin": "{instance}"},
        "b": {"command": "cat", "stdin": "answer.txt"},
    }
    project.spec |= {"algorithms": algorithms, "observe": observe}
    project.run()
    assert sorted(float(run["objective"]) for run in project.runs()) == [5, 5, 100, 200]
    project.write("answer.txt", "6\n")
    project.run()
    assert sorted(float(run["objective"]) for run in project.runs()) == [6, 6, 100, 200]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"container": "none.sif"}, "container: there is no image"),
        ({"container": "solver.sh"}, "container: solver.sh cannot be started"),
        ({"container": "docker://rival"}, "apptainer pull"),
        ({"container": "tiny.sif", "command": "/opt/other"}, 'the program "/opt/other" is not in tiny.sif'),
        ({"container": "tiny.sif", "requires": ["rival"]}, "give it only a command"),
        ({"command": "cat", "stdin": "instance"}, 'stdin: there is no file "instance"'),
        ({"command": "cat", "stdin": "{instanse}"}, "{instanse} is not a placeholder"),
    ],
)
def test_bad_input_is_refused_before_any_run(tmp_path, tiny, table, message):
    project = Project(tmp_path, test=2)
    (tmp_path / "tiny.sif").symlink_to(tiny)
    project.spec["algorithms"]["b"] = {"command": "/opt/rival"} | table
    with pytest.raises(solverbench.InputError, match=f"algorithms.b: .*{re.escape(message)}"):
        solverbench.run(project.save())
    assert not project.calls()
