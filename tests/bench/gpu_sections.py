"""The whole program on a GPU, beside the CPU backend and the baseline on the same cores."""

from __future__ import annotations

from collections.abc import Sequence

from report import Target
from runner import Archive, BenchError, Timing, best_of
from sections import NO_SYNC, THREAD_TARGETS, Bench

EVENTS_ONLY = ("--trigger", "10,100,50,-20,30", "--events-only")
# A job's share of cores per GPU, and a whole node.
FEW_CORES, MANY_CORES = 4, 16

STEADY_TARGET = Target(2.5)
EVENTS_TARGET = Target(1.5)
BASELINE_TARGET = Target(12)
AUTO_TARGET = Target(1.1, at_most=True)

# The baseline takes 20 s per GB.
BASELINE_TIMESLICES = 14
# 10 MB of the shape "small".
TINY_TIMESLICES = 46
MEDIUM_BYTES = 500e6

# For each of --runs, a command is repeated for this long or this often.
SECONDS_PER_RUN = 0.5
REPEATS_PER_RUN = 7


def cores_up_to(bench: Bench, wanted: int) -> int:
    return min(wanted, len(bench.runner.cpus))


def describe(bench: Bench, archive: Archive, cores: int) -> str:
    size = archive.sts_bytes
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    return f"{amount}, {bench.runner.name_cores(cores)}"


def lacks_gpu(bench: Bench, *labels: str) -> bool:
    for label in labels if bench.no_gpu else ():
        bench.report.not_measured(label, str(bench.no_gpu))
    return bool(bench.no_gpu)


def race(
    bench: Bench,
    archive: Archive,
    cores: int,
    backends: Sequence[str],
    options: Sequence[str] = (),
    write: bool = False,
    least_runs: int = 1,
) -> dict[str, Timing]:
    """Runs the backends in turn, so that a drift of the machine hits all alike."""
    runner = bench.runner
    timings: dict[str, list[Timing]] = {backend: [] for backend in backends}
    for turn in range(max(least_runs, REPEATS_PER_RUN * runner.runs)):
        for backend, earlier in timings.items():
            spent = sum(timing.seconds for timing in earlier)
            if turn < least_runs or spent < SECONDS_PER_RUN * runner.runs:
                words = ["--backend", backend, "--no-sync", *options]
                earlier.append(runner.unpack_once(archive, cores, words, write))
    output = "events" if "--events-only" in options else "HDF5" if write else "no output"
    best = {backend: best_of(runs) for backend, runs in timings.items()}
    for backend, timing in best.items():
        ran = f"auto: {timing.summary['backend']}" if backend == "auto" else backend
        label = f"{describe(bench, archive, cores)}, {output}, {ran}, runs: {len(timings[backend])}"
        bench.report.timing(label, archive, timing)
    return best


def race_events(bench: Bench, archive: Archive, cores: int) -> dict[str, Timing]:
    """The steady state is a difference of two times, so each gets more runs."""
    runs = 2 * bench.runner.runs - 1
    best = race(bench, archive, cores, ("cpu", "cuda"), EVENTS_ONLY, write=True, least_runs=runs)
    for counter in ("triggers", "event_digis"):
        on_cpu, on_gpu = (timing.summary[counter] for timing in best.values())
        if on_cpu != on_gpu:
            raise BenchError(f"{counter} is {on_cpu:,} on the CPU and {on_gpu:,} on the GPU")
    return best


def events(bench: Bench) -> None:
    """GPU against CPU on 4 cores with --events-only: the whole process, and the steady state"""
    whole, steady = "events only, whole process, GPU / CPU", "events only, steady state, GPU / CPU"
    if lacks_gpu(bench, whole, steady):
        return
    archive, cores = bench.large_archive, cores_up_to(bench, FEW_CORES)
    is_as_stated, place = cores == FEW_CORES, describe(bench, archive, cores)
    full = race_events(bench, archive, cores)
    counts = full["cpu"].summary
    print(f"({counts['triggers']:,} events, with {counts['event_digis']:,} of the digis)")
    ratio = full["cpu"].seconds / full["cuda"].seconds
    bench.result(f"{place}, {whole}", ratio, "x", EVENTS_TARGET if is_as_stated else None)

    # A run on the first fifth pays for start-up, allocation and shut-down as the full one does.
    start = bench.runner.first(archive, max(1, archive.timeslices // 5))
    short = race_events(bench, start, cores)
    extra = {backend: full[backend].seconds - short[backend].seconds for backend in full}
    if min(extra.values()) <= 0 or start.timeslices == archive.timeslices:
        bench.report.not_measured(steady, "too short to time")
        return
    for backend, seconds in extra.items():
        rate = (archive.sts_bytes - start.sts_bytes) / seconds / 1e9
        bench.result(f"{place}, events only, steady state, {backend}", rate, "GB/s", None)
    ratio = extra["cpu"] / extra["cuda"]
    bench.result(f"{place}, {steady}", ratio, "x", STEADY_TARGET if is_as_stated else None)


def node(bench: Bench) -> None:
    """GPU and CPU writing HDF5 against the baseline, on 16 cores and at most 14 timeslices"""
    label = "whole process, HDF5, cuda / baseline"
    if lacks_gpu(bench, label):
        return
    runner, cores = bench.runner, cores_up_to(bench, MANY_CORES)
    if runner.baseline is None:
        bench.report.not_measured(label, "needs the baseline program")
        return
    with runner.shortened(bench.large_archive, BASELINE_TIMESLICES) as archive:
        place = describe(bench, archive, cores)
        theirs = runner.baseline_once(runner.baseline, archive, cores)
        bench.report.timing(f"{place}, baseline, runs: 1", archive, theirs)
        best = race(bench, archive, cores, ("cpu", "cuda"), write=True, least_runs=runner.runs)
        for backend, ours in best.items():
            target = BASELINE_TARGET if (backend, cores) == ("cuda", MANY_CORES) else None
            label = f"{place}, whole process, HDF5"
            bench.speedup(f"{label}, {backend}", theirs.seconds, ours.seconds, target)
            ours = runner.unpack_once(archive, cores, ["--backend", backend], write=True)
            bench.report.timing(f"{place}, HDF5 with fsync, {backend}, runs: 1", archive, ours)
            bench.speedup(f"{label} with fsync, {backend}", theirs.seconds, ours.seconds, None)


def judge_auto(bench: Bench, archive: Archive) -> None:
    # The first run to fill that much page cache would pay extra.
    bench.runner.unpack_once(archive, cores_up_to(bench, MANY_CORES), NO_SYNC, write=True)
    for cores in sorted({cores_up_to(bench, FEW_CORES), cores_up_to(bench, MANY_CORES)}):
        for write in (False, True):
            backends, runs = ("cpu", "cuda", "auto"), bench.runner.runs
            best = race(bench, archive, cores, backends, write=write, least_runs=runs)
            better = min(("cpu", "cuda"), key=lambda backend: best[backend].seconds)
            label = (
                f"{describe(bench, archive, cores)}, {'HDF5' if write else 'no output'}, "
                f"time of auto ({best['auto'].summary['backend']}) / {better}"
            )
            bench.result(label, best["auto"].seconds / best[better].seconds, "x", AUTO_TARGET)


def auto(bench: Bench) -> None:
    """--backend auto against the better backend at 10 MB, 500 MB and 4.8 GB, on 4 and 16 cores"""
    if lacks_gpu(bench, "time of auto / the better backend"):
        return
    runner, large = bench.runner, bench.large_archive
    tiny = runner.synthesize("small", TINY_TIMESLICES)
    runner.warm_up(tiny)
    judge_auto(bench, tiny)
    timeslices = max(1, round(MEDIUM_BYTES / large.sts_bytes * large.timeslices))
    if timeslices < large.timeslices:
        with runner.shortened(large, timeslices) as medium:
            judge_auto(bench, medium)
    judge_auto(bench, large)


def scaling(bench: Bench) -> None:
    """the CPU backend on 16 cores against one, on the large archive, without output"""
    runner, label = bench.runner, "no output, cpu / 1 core"
    if len(runner.cpus) < MANY_CORES:
        bench.report.not_measured(f"16 cores, {label}", f"usable CPUs: {len(runner.cpus)}")
        return
    archive = bench.large_archive
    one, many = (runner.unpack(archive, cores, NO_SYNC) for cores in (1, MANY_CORES))
    for cores, timing in ((1, one), (MANY_CORES, many)):
        bench.report.timing(f"{describe(bench, archive, cores)}, no output, cpu", archive, timing)
    label = f"{describe(bench, archive, MANY_CORES)}, {label}"
    bench.result(label, one.seconds / many.seconds, "x", THREAD_TARGETS[MANY_CORES])
