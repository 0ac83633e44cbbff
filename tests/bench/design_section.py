"""Decoding alone: the designs of Heinemann's thesis (Frankfurt, 2023) beside ours."""

from __future__ import annotations

import json
from typing import Any

from gpu_sections import MANY_CORES, cores_up_to
from report import Target
from runner import Archive, check_digis, execute
from sections import NO_SYNC, Bench

KERNEL_TARGET = Target(85)
# Our kernel reads a word of 4 bytes and writes a slot of 8.
MOVED_PER_INPUT_BYTE = 3
# As many as the programs of designs/ read.
TIMESLICES = 3
GPU_ROUNDS_PER_RUN = 5
ROW = "{:<64}{:>16}{:>10}"


def run_designs(bench: Bench, name: str, archive: Archive, cores: int, rounds: int) -> Any:
    runner = bench.runner
    program = runner.cbmunpack.parent.parent / "tests/bench" / name
    process = execute([program, archive.path, runner.readout, str(rounds)], runner.cpus[:cores])
    found = json.loads(process.output)
    check_digis(name, found["digis"], archive)
    return found


def time_on_cpu(bench: Bench, archive: Archive, cores: int) -> dict[str, float]:
    runner = bench.runner
    seconds = run_designs(bench, "cpu_designs", archive, cores, runner.runs)["seconds"]
    ours = runner.unpack(archive, cores, NO_SYNC)
    seconds[f"ours ({ours.summary['simd']}), decode stage per thread"] = (
        ours.stages["decode"] / cores
    )
    return {f"{runner.name_cores(cores)}, {name}": value for name, value in seconds.items()}


def time_on_gpu(bench: Bench, shape: str, archive: Archive, has_target: bool) -> dict[str, float]:
    label = f"{shape}, GPU decode kernel / copy bandwidth"
    if bench.no_gpu:
        bench.report.not_measured(label, bench.no_gpu)
        return {}
    rounds = GPU_ROUNDS_PER_RUN * bench.runner.runs
    found = run_designs(bench, "gpu_designs", archive, cores_up_to(bench, MANY_CORES), rounds)
    copied = found["copy_bytes_per_second"]
    moved = MOVED_PER_INPUT_BYTE * archive.sts_bytes / found["seconds"]["ours"]
    bench.result(f"{shape}, GPU copy, bytes read and written", copied / 1e9, "GB/s", None)
    bench.result(f"{shape}, GPU decode kernel, bytes read and written", moved / 1e9, "GB/s", None)
    bench.result(label, 100 * moved / copied, "%", KERNEL_TARGET if has_target else None)
    return {f"GPU, {name}": value for name, value in found["seconds"].items()}


def compare(bench: Bench, shape: str, archive: Archive, has_target: bool) -> None:
    seconds: dict[str, float] = {}
    for cores in sorted({1, cores_up_to(bench, MANY_CORES)}):
        seconds.update(time_on_cpu(bench, archive, cores))
    seconds.update(time_on_gpu(bench, shape, archive, has_target))
    rows = [ROW.format(f"decoding alone, {shape}", "ms / timeslice", "GB/s")]
    for design, value in seconds.items():
        milliseconds, rate = 1e3 * value / archive.timeslices, archive.sts_bytes / value / 1e9
        rows.append(ROW.format(design, f"{milliseconds:.3f}", f"{rate:.2f}"))
    bench.report.tables.append(rows)


def designs(bench: Bench) -> None:
    """decoding alone: the thesis' CPU and GPU designs and ours, for runs 2456 and 2391"""
    runner = bench.runner
    for shape in ("run2456", "run2391"):
        if shape == "run2456" and bench.ready_archive and bench.archive.timeslices > 1:
            archive = runner.first(bench.archive, TIMESLICES)
            compare(bench, archive.path.name, archive, has_target=True)
        else:
            archive = runner.synthesize(shape, TIMESLICES)
            compare(bench, shape, archive, has_target=shape == "run2456")
            archive.path.unlink()
