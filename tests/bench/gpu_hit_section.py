"""The hit finder on a GPU: its kernels, the whole chain, its output, and what `auto` chooses."""

from __future__ import annotations

import json
import os
import time
from dataclasses import replace

from gpu_sections import AUTO_TARGET, FEW_CORES, MANY_CORES, cores_up_to, describe, lacks_gpu
from hit_section import MEMORY_TARGET, HitInput, hit_input, run_once
from report import Target
from runner import BLOCK_BYTES, Timing, best_of, execute
from sections import CPU, Bench

KERNEL_TARGET = Target(13, at_most=True)
CHAIN_TARGET = Target(30, at_most=True)
WRITE_TARGET = Target(1.3, at_most=True)
STORE_HITS = ("--store", "hits")
# The output takes most of a GB for each.
WRITTEN_TIMESLICES = 6


def start_of(bench: Bench, data: HitInput, timeslices: int) -> HitInput:
    """The CPU gives the counts that all runs must find."""
    if timeslices >= data.archive.timeslices:
        return data
    runner, summary = bench.runner, bench.runner.folder / "start.json"
    words = ["unpack", str(data.archive.path), *data.options, *CPU, "--hits", "--verbatim"]
    words += ["--limit", str(timeslices), "--summary", str(summary)]
    execute([runner.cbmunpack, *words], runner.cores)
    found = json.loads(summary.read_text())
    archive = replace(
        data.archive,
        digis=found["digis"],
        sts_bytes=found["bytes"],
        timeslices=timeslices,
        end=found["archive_bytes"],
    )
    return replace(data, archive=archive, counts=(found["clusters"], found["hits"]))


def race(
    bench: Bench, data: HitInput, cores: int, backends: tuple[str, ...], write: bool = False
) -> dict[str, Timing]:
    """Runs the backends in turn, so that a drift of the machine hits all alike."""
    options = ["--hits", "--no-sync", *(STORE_HITS if write else ())]
    timings: dict[str, list[Timing]] = {backend: [] for backend in backends}
    for _ in range(bench.runner.runs):
        for backend, earlier in timings.items():
            words = [*options, "--backend", backend]
            earlier.append(run_once(bench, data, cores, *words, write=write))
    best = {backend: best_of(runs) for backend, runs in timings.items()}
    place = f"{describe(bench, data.archive, cores)}, hits {'to HDF5' if write else 'counted'}"
    for backend, timing in best.items():
        bench.report.timing(f"{place}, {backend}", data.archive, timing)
    if "auto" in best:
        better = min(("cpu", "cuda"), key=lambda backend: best[backend].seconds)
        label = f"{place}, auto ({best['auto'].summary['backend']}) / {better}"
        bench.result(label, best["auto"].seconds / best[better].seconds, "x", AUTO_TARGET)
    return best


def steady_state(bench: Bench, data: HitInput, cores: int) -> None:
    """A run on the first fifth pays for start-up, allocation and shut-down as the full one does."""
    start = start_of(bench, data, max(1, data.archive.timeslices // 5))
    full, short = (race(bench, part, cores, ("cuda",))["cuda"] for part in (data, start))
    timeslices = data.archive.timeslices - start.archive.timeslices
    for label, seconds, target in (
        ("the hit finder on the device", full.stages["hits"] - short.stages["hits"], KERNEL_TARGET),
        ("archive to counted hits", full.seconds - short.seconds, CHAIN_TARGET),
    ):
        label = f"GPU and {bench.runner.name_cores(cores)}, {label}, per timeslice"
        if timeslices == 0 or seconds <= 0:
            bench.report.not_measured(label, "too short to time")
        else:
            is_as_stated = data.is_cbmroots and cores == FEW_CORES
            bench.result(label, 1000 * seconds / timeslices, "ms", target if is_as_stated else None)


def bare_write(bench: Bench, size: int) -> float:
    """The seconds that one thread takes to write a new file."""
    path, block = bench.runner.folder / "bare", memoryview(os.urandom(BLOCK_BYTES))
    start = time.perf_counter()
    with path.open("wb") as file:
        for position in range(0, size, BLOCK_BYTES):
            file.write(block[: size - position])
    seconds = time.perf_counter() - start
    path.unlink()
    return seconds


def output(bench: Bench, data: HitInput, cores: int) -> None:
    # The first run to fill that much page cache would pay extra.
    run_once(bench, data, cores, "--hits", "--no-sync", *STORE_HITS, write=True)
    timing = race(bench, data, cores, ("cpu", "cuda", "auto"), write=True)["cuda"]
    first = race(bench, start_of(bench, data, 1), cores, ("cuda",), write=True)["cuda"]
    size = timing.summary["output_bytes"]
    bare = min(bare_write(bench, size) for _ in range(bench.runner.runs))
    place = f"GPU and {bench.runner.name_cores(cores)}, --store hits"
    bench.result(f"bare write of {size / 1e9:.1f} GB", bare, "s", None)
    bench.result(f"{place}, whole process / bare write", timing.seconds / bare, "x", None)
    label = f"{place}, steady state / bare write"
    later_share = 1 - first.summary["output_bytes"] / size
    if later_share > 0 and timing.seconds > first.seconds:
        ratio = (timing.seconds - first.seconds) / (later_share * bare)
        bench.result(label, ratio, "x", WRITE_TARGET)
    else:
        bench.report.not_measured(label, "too short to time")
    bench.result(f"{place}, peak memory", timing.peak_bytes / 2**20, "MiB", MEMORY_TARGET)


def gpu_hits(bench: Bench) -> None:
    """the hit finder on a GPU, on the input of `hits`; wants 30 timeslices or more"""
    if lacks_gpu(bench, "the hit finder on a GPU"):
        return
    few = cores_up_to(bench, FEW_CORES)
    with hit_input(bench) as data:
        steady_state(bench, data, few)
        written = start_of(bench, data, WRITTEN_TIMESLICES)
        for part in (start_of(bench, data, 1), written):
            for cores in sorted({few, cores_up_to(bench, MANY_CORES)}):
                race(bench, part, cores, ("cpu", "cuda", "auto"))
        output(bench, written, few)
        if len(bench.runner.cpus) >= MANY_CORES:
            race(bench, written, MANY_CORES, ("cpu", "cuda", "auto"), write=True)
