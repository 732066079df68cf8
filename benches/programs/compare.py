#!/usr/bin/env python3
"""Times the example programs beside PyTorch and rayon. Exits with 1 if a version fails."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TypedDict

import torch

from with_torch import JOBS, Data, Mode, Run

HERE = Path(__file__).resolve().parent
PROGRAMS = ["tpch", "kmeans", "conjugate-gradient"]
# As in src/main.rs, a version is warmed up for so many seconds, and then timed for as long again.
BUDGET = 0.5
LEAST_RUNS = 3


class Report(TypedDict):
    """What the Rust half prints for a job. Times are seconds, and the emulator has none."""

    job: str
    len: int
    device: str
    gpu: float | None
    rayon: float
    threads: int


def run_rust(binary: Path | None, arguments: list[str]) -> list[Report]:
    if binary is None and not (HERE / "Cargo.lock").exists():
        shutil.copy(HERE.parent.parent / "Cargo.lock", HERE)
    cargo = ["cargo", "run", "--release", "--manifest-path", str(HERE / "Cargo.toml"), "--"]
    command = [str(binary.resolve())] if binary else cargo
    # Rayon gets all of this CPU's instructions.
    environment = {"RUSTFLAGS": "-Ctarget-cpu=native", **os.environ}
    done = subprocess.run(command + arguments, env=environment, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"the Rust half of {arguments[0]} failed")
    return [json.loads(line) for line in done.stdout.splitlines()]


def median_seconds(run: Run, device: str) -> float:
    def samples(least: int) -> list[float]:
        begun = time.perf_counter()
        seconds: list[float] = []
        while len(seconds) < least or time.perf_counter() - begun < BUDGET:
            start = time.perf_counter()
            run()
            if device == "cuda":
                torch.cuda.synchronize()
            seconds.append(time.perf_counter() - start)
        return seconds

    samples(1)
    return statistics.median(samples(LEAST_RUNS))


def measure(name: str, version: str, data: Data, mode: Mode) -> float:
    """Times a version, and checks its answer before and after."""
    job = JOBS[name]
    torch.compiler.reset()
    run = job.versions[version](data, mode)

    def check() -> None:
        found = run().flatten()
        ours = data.load(name, found.dtype)
        torch.testing.assert_close(found, ours, rtol=job.relative_error, atol=job.absolute_error)

    check()
    seconds = median_seconds(run, data.device)
    check()
    return seconds


def compare(program: str, report: Report, folder: Path) -> bool:
    """Prints the table of one job, and returns whether every version was right."""
    name, ours = report["job"], report["gpu"]
    data = Data(folder, "cpu" if ours is None else "cuda")
    print(f"\n## {program}, {name}: {report['len']} elements\n")
    if ours is None:
        print("There is no GPU. Ours ran untimed on the emulator, and these are times on the CPU.")
    elif torch.cuda.is_available():
        print(f"Ours is on {report['device']}, and PyTorch on {torch.cuda.get_device_name()}.")
    else:
        sys.exit("this PyTorch cannot use the GPU")
    print(f"\n| Version (PyTorch {torch.__version__}) | Time | Over ours |\n|---|--:|--:|")

    def show(label: str, seconds: float) -> None:
        ratio = f"{seconds / ours:.2f}" if ours else ""
        print(f"| {label} | {seconds * 1e3:.3f} ms | {ratio} |", flush=True)

    if ours:
        show("ours", ours)
    show(f"rayon, {report['threads']} threads", report["rayon"])
    modes = [Mode(compiled, graph) for compiled in (False, True) for graph in (False, True)]
    times: dict[tuple[str, Mode], float] = {}
    all_right = True
    for version in JOBS[name].versions:
        for mode in (mode for mode in modes if ours or not mode.graph):
            try:
                times[version, mode] = measure(name, version, data, mode)
            except (AssertionError, RuntimeError) as error:
                print(f"| {version}, {mode} | failed | |", flush=True)
                print(error, file=sys.stderr)
                all_right = False
            else:
                show(f"{version}, {mode}", times[version, mode])

    eager = [seconds for (_, mode), seconds in times.items() if mode == Mode(False, False)]
    if eager:
        show("**the fastest eager PyTorch**", min(eager))
    show("**the fastest of all peers**", min([report["rayon"], *times.values()]))
    return all_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", choices=PROGRAMS, help="all three if left out")
    parser.add_argument("size", nargs="?", type=int, help="as the example takes it")
    parser.add_argument(
        "--binary", type=Path, help="a release build of the Rust half, in place of cargo"
    )
    options = parser.parse_args()
    size = "usual" if options.size is None else str(options.size)
    all_right = True
    for program in [options.program] if options.program else PROGRAMS:
        with tempfile.TemporaryDirectory() as folder:
            for report in run_rust(options.binary, [program, size, folder]):
                all_right &= compare(program, report, Path(folder))
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
