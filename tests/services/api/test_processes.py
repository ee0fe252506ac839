"""The API in a process of its own: a script, and a Jupyter kernel."""

import signal
import subprocess
import sys

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from support.campaigns import Project, wait_for


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def solvers_of(pid):
    """All of a process's descendants, once a solver is among them."""
    family = psutil.Process(pid).children(recursive=True)
    try:
        return family if any(one.name() == "sleep" for one in family) else None
    except psutil.NoSuchProcess:
        return None


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_importing_is_light_and_no_module_replaces_a_function(tmp_path):
    code = """
import pkgutil, sys
import solverbench
from solverbench.cli.main import main
main(["--help"], standalone_mode=False)
assert not {"pandas", "numpy", "pydantic", "sqlalchemy", "solverbench.api"} & set(sys.modules)
assert not {module.name for module in pkgutil.iter_modules(solverbench.__path__)} & set(solverbench._HOMES)
assert all(callable(getattr(solverbench, name)) for name in solverbench._HOMES)
from solverbench import *
assert open is __builtins__.open and run.__doc__
"""
    done = python(code, tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_script_needs_no_main_guard_and_prints_only_its_own(tmp_path):
    project = Project(tmp_path)
    script = project.write(
        "study.py", f"import solverbench\nprint(len(solverbench.run({project.spec!r}).runs))"
    )
    done = subprocess.run(
        [sys.executable, "-W", "error", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("12\n", "")


def test_ctrl_c_leaves_no_process_behind_while_the_script_goes_on(tmp_path):
    project = Project(tmp_path, pause=600)
    code = f"""
import signal, psutil, solverbench
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests started with & ignore it
try:
    solverbench.run({project.spec!r}, slots=1)
except KeyboardInterrupt:
    print(len(psutil.Process().children(recursive=True)), flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as script:
        family = wait_for(lambda: solvers_of(script.pid))
        script.send_signal(signal.SIGINT)
        assert script.stdout.readline() == "0\n"
        assert all(map(is_gone, family))
        script.communicate("\n")


@pytest.fixture
def kernel(tmp_path, monkeypatch):
    for variable in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(variable, str(tmp_path / ".jupyter"))
    manager, client = start_new_kernel(startup_timeout=120, cwd=tmp_path)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def cell(client, code):
    """What a notebook would show below the cell, by kind of message."""
    shown = {}

    def note(message):
        shown.setdefault(message["msg_type"], []).append(message["content"])

    client.execute_interactive(code, output_hook=note, timeout=200)
    assert "error" not in shown, shown["error"]
    return {kind: parts for kind, parts in shown.items() if kind not in ("status", "execute_input")}


def test_a_notebook_interrupts_runs_and_shows_a_campaign(tmp_path, kernel):
    manager, client = kernel
    endless = Project(tmp_path, pause=600).spec
    client.execute(f"import solverbench\nsolverbench.run({endless!r}, slots=1)", stop_on_error=False)
    family = wait_for(lambda: solvers_of(manager.provisioner.pid))
    manager.interrupt_kernel()
    while (reply := client.get_shell_msg(timeout=120))["msg_type"] != "execute_reply":
        pass  # a late answer to the greeting
    assert reply["content"]["ename"] == "KeyboardInterrupt"
    assert all(map(is_gone, family))

    shown = cell(client, f"solverbench.run({Project(tmp_path).spec!r}, out='out', progress=True)")
    assert shown.keys() == {"stream", "execute_result"}  # and no stray figure
    assert {part["name"] for part in shown["stream"]} == {"stderr"}
    assert "12/12 cells" in "".join(part["text"] for part in shown["stream"])
    result = shown["execute_result"][0]["data"]
    assert "<td>b</td><td>358</td>" in result["text/html"]
    assert result["text/plain"].startswith("<Results of 'small', 12 runs")
    assert (tmp_path / "out" / "report.html").is_file()
    assert "<td>done</td>" in cell(client, "solverbench.open()")["execute_result"][0]["data"]["text/html"]
