"""SIGTERM ends a service cleanly, also where Python drops or rewraps what a signal's handler raises."""

import subprocess
import sys

import pytest

from solverbench.store import workers

SERVICE = """
import os, signal, time, weakref
from contextlib import suppress
from solverbench.dispatch.interrupts import interrupt_on, unwrapped

def terminate(*_):
    signal.raise_signal(signal.SIGTERM)

interrupt_on(signal.SIGTERM)
with suppress(KeyboardInterrupt), unwrapped():
    {step}
    time.sleep(60)
    print("it went on")
"""
PLACES = {
    "a finaliser": "type('Held', (), {'__del__': terminate})()",
    "a weak reference's callback": "held = set(); reference = weakref.ref(held, terminate); del held",
    "a fork's hook": "os.register_at_fork(after_in_parent=terminate); os.fork() or os._exit(0)",
    "a class's definition": "type('Owner', (), {'field': type('Field', (), {'__set_name__': terminate})()})",
    "an exec": "exec('terminate()')",
}
# Python reads this as it starts.
ON_FORKING = """
import os, signal, sys
if "worker" in sys.orig_argv:
    os.register_at_fork({moment}=lambda: os.kill({whom}, signal.SIGTERM))
"""


@pytest.mark.parametrize("step", PLACES.values(), ids=PLACES)
def test_an_interrupt_is_not_lost_in(step):
    done = subprocess.run([sys.executable, "-c", SERVICE.format(step=step)], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_other_dropped_errors_are_still_shown():
    step = "type('Held', (), {'__del__': lambda _: 1 / 0})(); terminate()"
    done = subprocess.run([sys.executable, "-c", SERVICE.format(step=step)], capture_output=True, text=True)
    assert done.returncode == 0 and "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    ("moment", "whom"), [("after_in_parent", "os.getpid()"), ("after_in_child", "-os.getpgrp()")]
)
def test_a_worker_that_is_stopped_as_it_forks_a_pool_leaves(make_lab, tmp_path, moment, whom):
    lab = make_lab()
    (tmp_path / "sitecustomize.py").write_text(ON_FORKING.format(moment=moment, whom=whom))
    worker = lab.worker(env={"PYTHONPATH": str(tmp_path)})
    assert worker.wait(120) == 0 and "left" in worker.log.read_text()
    assert not workers.present(lab.db)
    lab.stop()
