"""A real Slurm with one node, on free loopback ports. It is unpacked from Debian's packages, and nothing is installed.

    with Slurm(folder) as slurm:
        subprocess.run(["sbatch", ...], env=os.environ | slurm.env)

It needs no pytest, so a benchmark can use it after putting `tests` on its path.
"""

import getpass
import os
import secrets
import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from solverbench.settings.folders import cache_folder

PACKAGES = (
    *("slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins"),
    *("munge", "libmunge2", "libhwloc15", "liblua5.1-0"),
)
ROOT = cache_folder() / "test-programs" / "slurm"
LIBRARIES = ROOT / "usr/lib" / sysconfig.get_config_var("MULTIARCH")
PATIENCE = 120.0

# A job in `urgent` pre-empts those of `main`.
CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
PluginDir={libraries}/slurm-wlm
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin={task_plugin}
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU={memory_a_cpu}
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
ReturnToService=2
MinJobAge=3600
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory={memory}
PartitionName=main Nodes=ALL Default=YES State=UP PriorityTier=1 MaxTime=1-0
PartitionName=urgent Nodes=ALL State=UP PriorityTier=2 PreemptMode=OFF
"""


class Job(NamedTuple):
    id: int
    name: str
    state: str


def unpack():
    """Once for each machine."""
    if ROOT.exists():
        return
    ROOT.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT.parent) as work:
        subprocess.run(
            ["apt-get", "-qq", "-oAPT::Sandbox::User=root", "download", *PACKAGES], cwd=work, check=True
        )
        for package in Path(work).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, f"{work}/root"], check=True)
        os.rename(f"{work}/root", ROOT)


class Slurm:
    def __init__(self, folder, cpus=None):
        """With `cpus`, the node claims so many, and binds jobs to none, as on a site with no task plugin."""
        self.folder, self.cpus = Path(folder), cpus
        self.env = {
            "PATH": f"{ROOT}/usr/bin:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{LIBRARIES}:{LIBRARIES}/slurm-wlm",
            "SLURM_CONF": str(self.folder / "slurm.conf"),
        }
        self._daemons = ExitStack()

    def __enter__(self):
        assert ROOT.exists(), "Slurm has not been unpacked; run tests/install-programs.sh"
        self._configure()
        with ExitStack() as daemons:
            self._start(daemons)
            self._daemons = daemons.pop_all()
        return self

    def __exit__(self, *_):
        with self._daemons:
            self.clear()

    def run(self, *words, **options):
        """One of Slurm's commands. Returns what it prints."""
        done = subprocess.run(
            list(map(str, words)), env=os.environ | self.env, capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def submit(self, script, *options):
        """Its output goes to `log(job)`."""
        fixed = ["--parsable", f"--chdir={self.folder}", f"--output={self.folder}/job-%j.log"]
        return int(self.run("sbatch", *fixed, *options, input=f"#!/bin/bash\n{script}\n"))

    def log(self, job):
        path = self.folder / f"job-{job}.log"
        return path.read_text() if path.exists() else ""

    def jobs(self, states=None):
        """Those that have not ended, or those in some `states`, such as "running" or "all"."""
        chosen = [f"--states={states}"] if states else []
        rows = [line.split("|") for line in self.run("squeue", "-h", "-o%A|%j|%T", *chosen).splitlines()]
        return sorted(Job(int(number), name, state) for number, name, state in rows)

    def state(self, job):
        return self.run("squeue", "-h", "-o%T", "--states=all", f"--jobs={job}")

    def clear(self):
        """End every job."""
        if jobs := self.jobs():
            self.run("scancel", *(job.id for job in jobs))
            self._await(lambda: not self.jobs(), "its jobs to end")

    def _configure(self):
        for name in ("state", "spool"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "munge.key").touch(0o600)
        (self.folder / "munge.key").write_bytes(secrets.token_bytes(128))
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            ports = one.getsockname()[1], other.getsockname()[1]
        cpus = self.cpus or os.cpu_count()
        text = CONFIGURATION.format(
            host=socket.gethostname().partition(".")[0],
            ports=ports,
            user=getpass.getuser(),
            folder=self.folder,
            libraries=LIBRARIES,
            task_plugin="task/none" if self.cpus else "task/affinity",
            cpus=cpus,
            memory_a_cpu=2000,
            memory=2000 * cpus,
        )
        (self.folder / "slurm.conf").write_text(text)

    def _start(self, daemons):
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        paths = [f"--{option}={self.folder}/munge.{suffix}" for option, suffix in files.items()]
        self._daemon(daemons, "munged", "--foreground", "--force", *paths)
        self._await((self.folder / "munge.sock").exists, "munged")
        self._daemon(daemons, "slurmctld-wlm", "-D")
        self._daemon(daemons, "slurmd-wlm", "-D", "-d", f"{ROOT}/usr/sbin/slurmstepd-wlm")
        self._await(lambda: self.run("sinfo", "-h", "-o%T", "-pmain") == "idle", "its node")

    def _daemon(self, daemons, name, *words):
        with (self.folder / f"{name}.log").open("w") as log:
            process = psutil.Popen(
                [ROOT / "usr/sbin" / name, *words],
                env=os.environ | self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def stop():
            with suppress(psutil.NoSuchProcess):
                for one in (*process.children(), process):
                    one.kill()
            process.wait()

        daemons.callback(stop)

    def _await(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            logs = self.folder.glob("*d*.log")
            assert time.monotonic() < deadline, (
                f"Slurm waits for {what}:\n{''.join(map(Path.read_text, logs))}"
            )
            time.sleep(0.1)


if __name__ == "__main__":
    unpack()
