"""Times collectives through PyTorch, for `hcclsim calibrate fit` and `calibrate run --verify`.

torchrun starts this file once on each node. Node 0 reads runs.json from the file's folder, hands
out one round at a time, and keeps the results there; the other nodes need only this file. Each run
has fresh processes, because the libraries read their variables once. Start it again to resume.

It has been tested on gloo alone, and has never met an NPU or a GPU.
"""

from __future__ import annotations

import argparse
import csv
import ctypes
import fcntl
import importlib
import io
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Callable

import torch
import torch.distributed as dist

SCRIPT = Path(__file__).resolve()
PEER_WAIT = timedelta(minutes=15)  # for a node to start, or to answer after a run's deadline
REHEARSAL_BYTES = 1 << 20
PRCTL = ctypes.CDLL(None).prctl  # looked up now, as that is not safe between fork and exec


@dataclass(frozen=True)
class Library:
    """How the collective library is reached, and which inherited variables it may see."""

    backend: str
    device: str
    disturbing: list[str]  # shell patterns of names; the first of these three lists that matches decides
    kept: list[str]
    tuning: list[str]
    exports: dict[str, str]

    def removes(self, name: str) -> bool:
        def among(patterns: list[str]) -> bool:
            return any(fnmatchcase(name, pattern) for pattern in patterns)

        return among(self.disturbing) or (among(self.tuning) and not among(self.kept))


@dataclass(frozen=True)
class Run:
    """One op at several sizes. Its ranks are each of the devices on each of the nodes, in order."""

    name: str
    repeat: int
    round: int  # the runs of a round start together, on different nodes; 0 for a run that starts alone
    op: str
    dtype: str
    nodes: list[int]
    devices: list[int]
    sizes: list[int]  # bytes of one rank's largest buffer
    env: dict[str, str]
    warm_up_calls: int
    timed_calls: int
    deadline_s: float
    cells: list[str]  # what describes its rows in the CSV; empty if the columns cannot

    @property
    def ranks(self) -> int:
        return len(self.nodes) * len(self.devices)


@dataclass(frozen=True)
class Outcome:
    """What one node saw of a run."""

    host: str
    problem: str = ""
    output: str = ""


def say(text: str) -> None:
    print(f"hcclsim: {text}", file=sys.stderr, flush=True)


def connect(serve: bool = False) -> dist.Store:
    address, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    store = dist.TCPStore(address, port, is_master=serve, timeout=PEER_WAIT)
    return dist.PrefixStore("hcclsim/" + os.environ.get("TORCHELASTIC_RESTART_COUNT", "0"), store)


def end_with_parent() -> None:
    """Has Linux kill this process when its parent dies, so that no rank is left on a device."""
    pr_set_pdeathsig = 1
    PRCTL(pr_set_pdeathsig, signal.SIGKILL)


# A rank.


def prepare(run: Run, rank: int, size: int, device: torch.device) -> Callable[[], object]:
    """Makes a call's buffers, checks the result of one call, and returns the call."""
    dtype, ranks, on_gloo = getattr(torch, run.dtype), run.ranks, device.type == "cpu"
    count = size // torch.empty(0, dtype=dtype).element_size()
    share = count // ranks
    # The marks and their sum are exact in every type.
    reduces = run.op in ("allreduce", "reduce", "reducescatter")
    marks = [int(peer < 64) if reduces else peer % 64 + 1 for peer in range(ranks)]
    source = torch.full((share if run.op == "allgather" else count,), marks[rank], dtype=dtype, device=device)
    result = source
    if run.op in ("allgather", "reducescatter", "alltoall", "alltoallv"):
        result = torch.zeros(share if reduces else count, dtype=dtype, device=device)
    splits = [share] * ranks

    def reduce_scatter_on_gloo() -> None:
        dist.all_reduce(source)
        result.copy_(source.chunk(ranks)[rank])

    calls: dict[str, Callable[[], object]] = {
        "allreduce": lambda: dist.all_reduce(source),
        "reduce": lambda: dist.reduce(source, 0),
        "broadcast": lambda: dist.broadcast(source, 0),
        "allgather": lambda: dist.all_gather_into_tensor(result, source),
        "reducescatter": lambda: dist.reduce_scatter_tensor(result, source),
        "alltoall": lambda: dist.all_to_all_single(result, source),
        "alltoallv": lambda: dist.all_to_all_single(result, source, splits, splits),
    }
    if on_gloo:  # which lacks these two on flat buffers
        calls["allgather"] = lambda: dist.all_gather(list(result.chunk(ranks)), source)
        calls["reducescatter"] = reduce_scatter_on_gloo
    calls[run.op]()
    parts = [sum(marks)] if reduces else marks[:1] if run.op == "broadcast" else marks
    expected = torch.tensor(parts, dtype=dtype).to(device).view(-1, 1)
    if (run.op != "reduce" or rank == 0) and not bool((result.view(len(parts), -1) == expected).all()):
        raise RuntimeError(f"{run.op} of {size} bytes gave a wrong result")
    source.zero_()  # or sums in place would overflow
    return calls[run.op]


def time_calls(run: Run, call: Callable[[], object], device: torch.device) -> float:
    """The period of back-to-back calls in microseconds, on the slowest rank."""
    wait = (lambda: None) if device.type == "cpu" else getattr(torch, device.type).synchronize
    for _ in range(run.warm_up_calls):
        call()
    dist.all_reduce(torch.zeros(1, device=device))  # so that the ranks start together
    wait()
    began = time.perf_counter()
    for _ in range(run.timed_calls):
        call()
    wait()
    period = torch.tensor([(time.perf_counter() - began) * 1e6 / run.timed_calls], device=device)
    dist.all_reduce(period, dist.ReduceOp.MAX)
    return float(period.item())


def be_rank(turn: str) -> None:
    store = dist.PrefixStore(turn, connect())
    order = json.loads(store.get("order"))
    run, library, rank = Run(**order["run"]), Library(**order["library"]), int(os.environ["RANK"])
    if library.device == "npu":
        importlib.import_module("torch_npu")
    device = torch.device("cpu")
    if library.device != "cpu":
        device = torch.device(f"{library.device}:{os.environ['LOCAL_RANK']}")
        getattr(torch, library.device).set_device(device)
    dist.init_process_group(library.backend, store=dist.PrefixStore("group", store), rank=rank, world_size=run.ranks)
    # The backend is the one that ran, not the one asked for: hcclsim takes no times of another.
    lines = [f"backend {dist.get_backend()}, PyTorch {torch.__version__}"]
    for size in run.sizes:
        lines.append(f"{size} bytes: {time_calls(run, prepare(run, rank, size, device), device):.3f} us")
    if rank == 0:
        store.set("times", "\n".join(lines) + "\n")
        store.get("times")  # set does not wait for the store
    dist.destroy_process_group()


# A node.


class Node:
    """Starts this node's ranks of each run, and leaves none of them behind."""

    def __init__(self) -> None:
        self.index = int(os.environ["GROUP_RANK"])
        self.count = int(os.environ["GROUP_WORLD_SIZE"])
        self.locks = self.lock()
        self.store = connect(serve=self.index == 0 and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True")
        self.turns = 0
        self.named: set[str] = set()

    def lock(self) -> list[int]:
        """Takes a lock that the ranks inherit, so that it is held until the last of them has gone."""
        try:
            descriptor = os.open(SCRIPT.with_name(f"node-{self.index}.lock"), os.O_RDWR | os.O_CREAT, 0o666)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"hcclsim: an earlier start of {SCRIPT} still has processes on node {self.index}; end them first")
        except OSError:  # a folder that is read-only, or a file system without locks
            return []
        return [descriptor]

    def next_turn(self) -> dist.Store:
        self.turns += 1
        return dist.PrefixStore(str(self.turns), self.store)

    def environment(self, library: Library) -> dict[str, str]:
        given = {**os.environ, **library.exports}
        removed = {name for name in given if library.removes(name)}
        if removed - self.named:
            say(f"on node {self.index}, the runs do not inherit {', '.join(sorted(removed))}")
            self.named |= removed
        return {name: value for name, value in given.items() if name not in removed}

    def take_part(self, turn: dist.Store, runs: list[Run], library: Library) -> None:
        outcome = Outcome(socket.gethostname())
        for run in runs:
            if self.index in run.nodes:
                with tempfile.TemporaryFile() as output:
                    problem = self.start_ranks(self.store_of(run), run, library, output.fileno())
                    output.seek(max(0, output.seek(0, os.SEEK_END) - 65536))
                    outcome = Outcome(outcome.host, problem, output.read().decode(errors="replace"))
        turn.set(f"outcome/{self.index}", json.dumps(asdict(outcome)))

    def prefix_of(self, run: Run) -> str:
        return f"{self.turns}-{run.name}"

    def store_of(self, run: Run) -> dist.Store:
        return dist.PrefixStore(self.prefix_of(run), self.store)

    def start_ranks(self, turn: dist.Store, run: Run, library: Library, output: int) -> str:
        """Says what went wrong on this node, if anything."""
        shared = {**self.environment(library), **run.env, "WORLD_SIZE": str(run.ranks), "LOCAL_WORLD_SIZE": str(len(run.devices))}
        ranks: list[subprocess.Popen[bytes]] = []
        try:
            for rank, device in enumerate(run.devices, run.nodes.index(self.index) * len(run.devices)):
                ranks.append(subprocess.Popen(
                    [sys.executable, str(SCRIPT), "--turn", self.prefix_of(run)],
                    env={**shared, "RANK": str(rank), "LOCAL_RANK": str(device)},
                    stdin=subprocess.DEVNULL, stdout=output, stderr=output, pass_fds=self.locks, preexec_fn=end_with_parent,
                ))
            deadline = time.monotonic() + run.deadline_s
            while True:
                statuses = [process.poll() for process in ranks]
                failed = [status for status in statuses if status]
                if failed or time.monotonic() > deadline:
                    turn.add("failed", 1)
                    return f"a rank ended with status {failed[0]}" if failed else f"was ended at its deadline of {run.deadline_s:g}s"
                if None not in statuses or turn.add("failed", 0):
                    return ""
                time.sleep(0.2)
        finally:
            for process in ranks:
                process.kill()
            for process in ranks:
                process.wait()

    def follow(self) -> int:
        """Does as node 0 says, and returns its exit status."""
        wait = PEER_WAIT
        while True:
            turn = self.next_turn()
            turn.wait(["order"], wait)
            order = json.loads(turn.get("order"))
            if "status" in order:
                turn.set(f"outcome/{self.index}", "{}")
                return int(order["status"])
            runs = [Run(**run) for run in order["runs"]]
            self.take_part(turn, runs, Library(**order["library"]))
            wait = 2 * PEER_WAIT + timedelta(seconds=max(run.deadline_s for run in runs))

    def lead(self, runs: list[Run], library: Library) -> list[tuple[str, str]]:
        """Has all nodes make a round. Returns what went wrong with each run, if anything, and its log."""
        turn = self.next_turn()
        for run in runs:
            self.store_of(run).set("order", json.dumps({"run": asdict(run), "library": asdict(library)}))
        turn.set("order", json.dumps({"runs": [asdict(run) for run in runs], "library": asdict(library)}))
        self.take_part(turn, runs, library)
        turn.wait([f"outcome/{node}" for node in range(self.count)], PEER_WAIT + timedelta(seconds=max(run.deadline_s for run in runs)))
        return [self.collect(turn, run) for run in runs]

    def collect(self, turn: dist.Store, run: Run) -> tuple[str, str]:
        problem, remarks = "", ""
        for node in run.nodes:
            outcome = Outcome(**json.loads(turn.get(f"outcome/{node}")))
            lines = outcome.output.strip().splitlines()
            remarks += "".join(f"# {line}\n" for line in [f"node {node} is {outcome.host}", *lines])
            if outcome.problem and not problem:
                errors = [line for line in lines if "Error" in line] or lines
                problem = ": ".join([f"on node {node}, {outcome.problem}", *(line[:200] for line in errors[:1])])
        return problem, (f"failed: {problem}\n" if problem else self.store_of(run).get("times").decode()) + remarks

    def dismiss(self, status: int) -> None:
        turn = self.next_turn()
        turn.set("order", json.dumps({"status": status}))
        for node in range(1, self.count):  # the store may end with this process
            turn.get(f"outcome/{node}")


# The campaign, on node 0.


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(path.name + ".new")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class Campaign:
    """The folder. A run is finished once it has a logs/NAME.log."""

    def __init__(self, rehearse: bool) -> None:
        plan = json.loads(SCRIPT.with_name("runs.json").read_text(encoding="utf-8"))
        self.library, self.runs = Library(**plan["library"]), [Run(**run) for run in plan["runs"]]
        self.patience: int = plan["patience"]
        self.folder, self.header = SCRIPT.parent, [*plan["columns"], "bytes", "time_us"]
        if rehearse:  # in a folder and under a title that no fit takes
            self.folder, self.header[-1] = self.folder / "rehearsal", "gloo_on_cpu"
            self.library = replace(self.library, backend="gloo", device="cpu")
            self.runs = [
                replace(run, dtype="uint8", sizes=[size for size in run.sizes if size <= REHEARSAL_BYTES] or [1024 * run.ranks])
                for run in self.runs if run.repeat == 1
            ]
        (self.folder / "logs").mkdir(parents=True, exist_ok=True)

    def log(self, run: Run) -> Path:
        return self.folder / "logs" / f"{run.name}.log"

    def next_try(self, run: Run) -> int:
        number = 1
        while self.log(run).with_suffix(f".try{number}").exists():
            number += 1
        return number

    def write_csv(self) -> None:
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(self.header)
        for run in self.runs:
            if run.cells and self.log(run).exists():
                rows = self.log(run).read_text(encoding="utf-8").splitlines()[1:]
                table.writerows([*run.cells, *row.split()[::2]] for row in rows if row[:1].isdigit())
        write_whole(self.folder / "measurements.csv", text.getvalue())

    def measure(self, node: Node) -> int:
        """Makes the unfinished runs for which the job has the nodes, and returns the exit status."""
        unfinished = [run for run in self.runs if not self.log(run).exists()]
        # Runs that have failed go last, so that a few which always fail cannot hold up the rest.
        queue = sorted((run for run in unfinished if max(run.nodes) < node.count), key=self.next_try)
        if len(queue) < len(unfinished):
            say(f"{len(unfinished) - len(queue)} runs need more than this job's {node.count} nodes")
        self.write_csv()
        status = number = 0
        streak: list[int] = []  # the sizes of the latest rounds in which every run failed
        for _, members in itertools.groupby(queue, key=lambda run: run.round or run.name):
            runs = list(members)
            streak.append(len(runs))
            for run, (problem, log) in zip(runs, node.lead(runs, self.library)):
                if not problem and not log.startswith(f"backend {self.library.backend},"):
                    problem = f"did not run on {self.library.backend}"
                    log = f"failed: {problem}\n{log}"
                write_whole(self.log(run).with_suffix(f".try{self.next_try(run)}") if problem else self.log(run), log)
                number += 1
                say(f"[{number}/{len(queue)}] {run.name}: {problem or 'done'}")
                status, streak = (1, streak) if problem else (status, [])
            self.write_csv()
            if len(streak) == self.patience:
                say(f"stopping, as {sum(streak)} runs in a row have failed")
                break
        finished = sum(self.log(run).exists() for run in self.runs)
        say(f"{finished} of {len(self.runs)} runs on {self.library.backend} are finished, in {self.folder}")
        return status if finished else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rehearse", action="store_true", help="try the launch on CPUs with gloo, which measures no device")
    parser.add_argument("--turn", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.turn:
        be_rank(arguments.turn)
        return 0
    if "GROUP_WORLD_SIZE" not in os.environ:
        parser.error("start it with torchrun, as `hcclsim calibrate run --launcher torchrun` prints")
    if os.environ["LOCAL_RANK"] != "0":  # some platforms always start a process for each device
        return 0
    end_with_parent()
    node = Node()
    if node.index > 0:
        return node.follow()
    status = Campaign(arguments.rehearse).measure(node)
    node.dismiss(status)
    return status


if __name__ == "__main__":
    sys.exit(main())
