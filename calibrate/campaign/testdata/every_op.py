"""Has benchmark.py check each op that is named on gloo, and then catch a collective that does nothing."""

import sys

import torch
import torch.distributed as dist

import benchmark

dist.init_process_group("gloo")
rank, cpu = dist.get_rank(), torch.device("cpu")
runs = [benchmark.Run(op, 1, 0, op, "float32", [0], [0, 1], [24], {}, 1, 2, 60, []) for op in sys.argv[1:]]
for run in runs:
    assert benchmark.time_calls(run, benchmark.prepare(run, rank, 24, cpu), cpu) > 0
dist.barrier()
for name in ("all_reduce", "reduce", "broadcast", "all_gather", "all_to_all_single"):
    setattr(dist, name, lambda *arguments: None)
for run in runs:
    try:
        benchmark.prepare(run, rank, 24, cpu)
    except RuntimeError as error:
        print(error, flush=True)
