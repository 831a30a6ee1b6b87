"""A stand-in for torch_npu that gives CPUs and gloo, and records how each rank was started."""

import os
import time
import types
from pathlib import Path

import torch
import torch.distributed as dist

_device, _init = torch.device, dist.init_process_group


def _init_on_gloo(backend: str, store: dist.Store, rank: int, world_size: int) -> None:
    variables = sorted(f"{name}={value}" for name, value in os.environ.items() if name.startswith(("HCCL_", "ASCEND_")))
    start = [backend, f"node={os.environ['GROUP_RANK']}", f"rank={rank}/{world_size}", *chosen, *variables]
    Path(os.environ["STANDIN_RECORD"], str(os.getpid())).write_text(" ".join(start))
    if os.environ.get("STANDIN_FAIL") == "hang":
        time.sleep(600)
    _init("gloo", store=store, rank=rank, world_size=world_size)


def _cpu(name: str) -> torch.device:
    if name != "cpu":
        chosen.append(name)
    return _device("cpu")


chosen: list[str] = []
torch.device, dist.init_process_group = _cpu, _init_on_gloo
torch.npu = types.SimpleNamespace(set_device=lambda device: None)
if os.environ.get("STANDIN_FAIL") != "backend":
    dist.get_backend = lambda: "hccl"
