"""Declared GPUs, with a stand-in for nvidia-smi."""

import os
from contextlib import ExitStack, closing

import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.machine import hardware
from solverbench_worker.machine.devices import Devices

LISTING = """\
GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aa11)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-bb22)
GPU 2: Tesla T4 (UUID: GPU-cc33)
GPU 3: NVIDIA H200 (UUID: GPU-dd44)
  MIG 1g.18gb     Device  0: (UUID: MIG-ee55)
  MIG 1g.18gb     Device  1: (UUID: MIG-ff66)
"""


@pytest.fixture
def take(tmp_path, monkeypatch):
    monkeypatch.setenv("SOLVERBENCH_LOCK_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with ExitStack() as stack:

        def take(count, visible=None, listing=None):
            monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
            if visible is not None:
                monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
            if listing is not None:
                (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '%s' '{listing}'\n")
                (tmp_path / "nvidia-smi").chmod(0o755)
            return stack.enter_context(closing(Devices({"fpga": 1, "gpu": count})))

        yield take


def labels(devices):
    return [gpu.label for gpu in devices.gpus]


def test_two_workers_on_a_host_get_different_gpus(take):
    first, second = take(2), take(1)
    assert (labels(first), labels(second), first.gpu_model) == (["0", "1"], ["2"], None)
    with pytest.raises(SetupError, match="names 2, and other solverbench processes hold 2"):
        take(1, "1,2")
    first.close()
    assert labels(take(1, "2, 1")) == ["1"]


@pytest.mark.parametrize("visible", ["", "-1", "NoDevFiles", "3,-1,4", "5,5"])
def test_a_worker_stays_within_what_it_was_given(take, visible):
    with pytest.raises(SetupError, match="declare no more than that"):
        take(2, visible)


def test_a_gpu_is_the_same_by_number_and_by_uuid(take):
    assert take(1, "GPU-bb", LISTING).gpu_model == "NVIDIA A100-SXM4-40GB"
    assert labels(take(1, "1,0")) == ["0"]
    with pytest.raises(SetupError, match="names 7, but"):
        take(1, "7")


def test_jobs_that_each_call_their_gpu_0_do_not_collide(take):
    take(1, "0", "GPU 0: Tesla T4 (UUID: GPU-1)\n")
    assert labels(take(1, "0", "GPU 0: Tesla T4 (UUID: GPU-2)\n")) == ["0"]


def test_a_worker_has_one_model_which_is_part_of_its_class(take):
    with pytest.raises(SetupError, match="NVIDIA A100-SXM4-40GB and Tesla T4 cannot be compared"):
        take(3, listing=LISTING)
    models = [take(count).gpu_model for count in (2, 1, 2)]
    assert models == ["NVIDIA A100-SXM4-40GB", "Tesla T4", "NVIDIA H200 MIG 1g.18gb"]
    machine = {"cpu_model": "Xeon", "memory": 2**36, "gpu_model": models[1]}
    assert hardware.hardware_class(machine, 1) == "xeon-64g-tesla-t4-1t"


def test_a_driver_that_does_not_answer_is_quoted(take):
    with pytest.raises(SetupError, match="lists no GPU: No devices were found"):
        take(1, listing="No devices were found\n")


def test_units_are_lent_whole_and_once(take):
    devices = take(3)
    with devices.lend({"gpu": 1, "fpga": 1}) as first:
        with devices.lend({"gpu": 1, "fpga": 1}) as refused, devices.lend({"gpu": 2}) as second:
            assert (first, refused, second) == (("0",), None, ("1", "2"))
        with devices.lend({"tpu": 1}) as unknown:
            assert unknown is None
    with devices.lend({"gpu": 3}) as every:
        assert every == ("0", "1", "2")


def test_a_process_that_dies_gives_its_units_back(take):
    devices = take(1)
    if (child := os.fork()) == 0:
        with devices.lend({"gpu": 1}) as gpus:
            os._exit(0 if gpus else 1)
    assert os.waitpid(child, 0)[1] == 0
    with devices.lend({"gpu": 1}) as gpus:
        assert gpus == ("0",)
