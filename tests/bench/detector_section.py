"""All seven detectors, each alone, and events across them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from report import Target
from runner import SCALAR, Archive, BenchError, Timing, Unavailable, best_of
from sections import NO_SYNC, Bench

DETECTORS = ("sts", "bmon", "tof", "much", "trd", "trd2d", "rich")
SHORT_TIMESLICES, LONG_TIMESLICES = 3, 15
RUN = "2391"

# CbmRoot of 2025 on one archive of three timeslices: its counts, and its CPU time in units of the
# baseline's unpack + sort. Another archive is not compared with it. See docs/performance.md.
CBMROOT_COUNTS = {
    "digis": 100_465_710,
    "bmon_digis": 1_765_278,
    "tof_digis": 14_884_572,
    "much_digis": 21_203_940,
    "trd_digis": 3_869_916,
    "trd2d_digis": 9_666_003,
    "rich_digis": 2_935_464,
    "triggers": 461_166,
    "events": 264_822,
}
CBMROOT_COST = {
    "sts": 1.58,
    "bmon": 0.026,
    "tof": 0.28,
    "much": 0.52,
    "trd": 0.24,
    "trd2d": 0.38,
    "rich": 0.065,
    "all": 3.10,
    "events": 4.57,
}
SPEED_TARGETS = {**dict.fromkeys(DETECTORS, Target(4)), "all": Target(10), "events": Target(12)}
SCALING_TARGET = Target(10)
MEMORY_TARGET = Target(2048, at_most=True)


def prefix(detector: str) -> str:
    return "" if detector == "sts" else f"{detector}_"


@dataclass
class Sample:
    """The first timeslices of an archive, and what unpacking must count in them."""

    bench: Bench
    path: Path
    parameters: Path
    config: Path
    timeslices: int

    def __post_init__(self) -> None:
        runner = self.bench.runner
        _, self.counts = runner.call([*self.words("events"), *SCALAR], runner.cores)
        self.timeslices = self.counts["timeslices"]

    def words(self, work: str) -> list[str]:
        """`work` is a detector, "all", or "events", which is all with events."""
        words = ["unpack", str(self.path), "--parameters", str(self.parameters), "--run", RUN]
        words += ["--limit", str(self.timeslices)]
        if work == "events":
            return [*words, "--detectors", "all", "--event-config", str(self.config)]
        return [*words, "--detectors", work]

    def check(self, found: dict[str, Any], keys: Sequence[str], who: str) -> None:
        for key in keys:
            if found[key] != self.counts[key]:
                raise BenchError(
                    f"{who} counted {found[key]:,} {key} in {self.path}, "
                    f"and scalar code {self.counts[key]:,}"
                )

    def time(self, work: str, cores: int, *options: str, runs: int = 0) -> Timing:
        runner = self.bench.runner
        names = [work] if work in DETECTORS else DETECTORS
        digi_keys = [f"{prefix(name)}digis" for name in names]
        keys = digi_keys + (["triggers", "events", "event_digis"] if work == "events" else [])
        timings = []
        for _ in range(runs or runner.runs):
            words = [*self.words(work), "--threads", str(cores), *options]
            process, summary = runner.call(words, runner.cpus[:cores])
            self.check(summary, keys, " ".join(["cbmunpack", *options]))
            stages = {name: summary["seconds"][name] for name in ("read", "decode", "sort")}
            stages.update({"trigger": summary["seconds"]["trigger"]} if work == "events" else {})
            timings.append(Timing(process.seconds, stages, process.peak_bytes, summary))
        timing = best_of(timings)
        digis = sum(self.counts[key] for key in digi_keys)
        size = sum(self.counts[f"{prefix(name)}bytes"] for name in names)
        hardware = "cuda" if "device" in timing.summary else timing.summary["simd"]
        label = f"{work} x {self.timeslices}, {runner.name_cores(cores)} ({hardware})"
        self.bench.report.timing(label, Archive(self.path, digis, size, self.timeslices), timing)
        return timing


def take_samples(bench: Bench) -> tuple[Sample, Sample]:
    """A short one and a long one. Counting their digis is the warm-up."""
    runner, given = bench.runner, bench.detector_input
    timeslices = 1 if bench.quick else LONG_TIMESLICES
    path = given.archive or runner.folder / "detectors.tsa"
    parameters = given.parameters or runner.folder / "parameters"
    config = given.config or parameters / "EventbuildConfig.yaml"
    truth = {}
    if not given.archive:
        words = ["synth", "-o", str(path), "--shape", "run2456", "--timeslices", str(timeslices)]
        words += ["--detectors", "all", "--write-parameters", str(parameters)]
        truth = runner.call(words, runner.cores)[1]["verbatim"]
    long = Sample(bench, path, parameters, config, timeslices)
    long.check(truth, [f"{prefix(name)}digis" for name in DETECTORS if truth], "synth")
    if long.timeslices <= SHORT_TIMESLICES:
        return long, long
    return Sample(bench, path, parameters, config, SHORT_TIMESLICES), long


def cbmroot_unit(bench: Bench, sample: Sample) -> float | None:
    """The seconds of CBMROOT_COST's unit on this machine, if those costs apply."""
    runner = bench.runner
    if any(sample.counts[key] != count for key, count in CBMROOT_COUNTS.items()):
        bench.report.not_measured("all detectors / CbmRoot", "CbmRoot was timed on other data")
        return None
    if not runner.baseline:
        bench.report.not_measured("all detectors / CbmRoot", "needs the baseline")
        return None
    whole = Archive(sample.path, 0, 0, LONG_TIMESLICES)
    with runner.shortened(whole, sample.timeslices) as archive:
        timing = runner.yardstick(archive)
        bench.report.timing("baseline, 1 core", archive, timing)
    return timing.stages["decode"] + timing.stages["sort"]


def measure_one_core(bench: Bench, sample: Sample) -> None:
    unit = cbmroot_unit(bench, sample)
    cases = [(work, "auto") for work in CBMROOT_COST] + [("all", "avx2"), ("events", "avx2")]
    for work, simd in cases:
        label = f"1 core, {work}" + ("" if simd == "auto" else f", {simd}")
        try:
            seconds = sample.time(work, 1, *NO_SYNC, "--simd", simd).seconds
        except Unavailable:
            bench.report.not_measured(label, f"this CPU has no {simd}")
            continue
        if unit:
            ratio = CBMROOT_COST[work] * unit / seconds
            bench.result(f"{label} / CbmRoot", ratio, "x", SPEED_TARGETS[work])


def measure_many_cores(bench: Bench, sample: Sample) -> None:
    available = len(bench.runner.cores)
    for work in ("all", "events"):
        label = f"16 cores / 1 core, {work}"
        if available < 16:
            bench.report.not_measured(label, f"usable cores: {available}")
            continue
        one = sample.time(work, 1, *NO_SYNC, runs=1)
        many = sample.time(work, 16, *NO_SYNC, runs=bench.runner.runs + 2)
        bench.result(label, one.seconds / many.seconds, "x", SCALING_TARGET)
    # With fewer cores, four threads still take the memory of four.
    peak_bytes = sample.time("events", 4, *NO_SYNC, runs=1).peak_bytes
    bench.result("peak memory, 4 threads, events", peak_bytes / 2**20, "MiB", MEMORY_TARGET)
    if bench.no_gpu:
        bench.report.not_measured("4 threads and a GPU, events", bench.no_gpu)
    else:
        sample.time("events", 4, "--backend", "cuda", runs=1)


def detectors(bench: Bench) -> None:
    """all seven detectors, each alone, and events, without output; GB/s count their own input"""
    short, long = take_samples(bench)
    measure_one_core(bench, short)
    measure_many_cores(bench, long)
    if not bench.detector_input.archive:
        long.path.unlink()
