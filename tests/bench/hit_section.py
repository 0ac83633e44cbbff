"""The hit finder on the CPU: the time that --hits adds, its scaling and its memory."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from report import Target
from runner import DEFAULT_MODE, Archive, BenchError, Timing, Unavailable, best_of, execute
from sections import NO_SYNC, Bench

HIT_FINDER_FILE = "StsHitfinder_mcbm2022.yaml"
# CbmRoot was measured on one archive, which its clusters and hits in each timeslice identify. Its
# hit finder took that many times as long as cbmunpack 0.1.0 took to unpack the timeslice.
CBMROOT_COUNTS = (20_021_129, 17_474_426)
CBMROOT_UNPACKINGS = 55
SPEED_TARGET = Target(10)
SCALING_TARGETS = {4: None, 16: Target(10)}
MEMORY_TARGET = Target(3072, at_most=True)
MEMORY_CORES = 4
SYNTHETIC = ["--shape", "run2391", "--collisions", "39600", "--tracks", "90"]


@dataclass(frozen=True)
class HitInput:
    archive: Archive
    clean: Archive  # the same, with the digis of the default mode
    options: list[str]
    counts: tuple[int, int]  # of clusters and hits, with --verbatim

    @property
    def is_cbmroots(self) -> bool:
        return self.counts == tuple(count * self.archive.timeslices for count in CBMROOT_COUNTS)


def survey(bench: Bench, path: Path, folder: Path) -> HitInput:
    """Scalar code gives the counts that all runs must find."""
    runner, summary = bench.runner, bench.runner.folder / "survey.json"
    options = ["--parameters", str(folder), "--run", "2456"]
    options += ["--readout", str(folder / "StsReadout_mcbm2022.yaml")]
    found = []
    modes: list[list[str]] = [["--verbatim", "--hits"], []]
    for mode in modes:
        words = ["unpack", str(path), *options, *mode, "--backend", "cpu", "--simd", "none"]
        execute([runner.cbmunpack, *words, "--summary", summary], runner.cores)
        found.append(json.loads(summary.read_text()))
    archive, clean = (Archive(path, of["digis"], of["bytes"], of["timeslices"]) for of in found)
    return HitInput(archive, clean, options, (found[0]["clusters"], found[0]["hits"]))


@contextmanager
def hit_input(bench: Bench) -> Iterator[HitInput]:
    """The given archive if CbmRoot's parameters are given too, else one of synthetic tracks."""
    runner = bench.runner
    folders = [folder for folder in bench.parameters if (folder / HIT_FINDER_FILE).is_file()]
    if bench.ready_archive and folders:
        yield survey(bench, bench.ready_archive, folders[0])
        return
    path, folder = runner.folder / "tracks.tsa", runner.folder / "track-parameters"
    words = ["synth", "-o", str(path), *SYNTHETIC, "--timeslices", str(bench.timeslices)]
    execute([runner.cbmunpack, *words, "--write-parameters", folder], runner.cores)
    yield survey(bench, path, folder)
    path.unlink()


def run_once(
    bench: Bench, data: HitInput, cores: int, *options: str, write: bool = False
) -> Timing:
    archive = data.clean if DEFAULT_MODE in options else data.archive
    timing = bench.runner.unpack_once(archive, cores, [*data.options, *options], write)
    found = (timing.summary["clusters"], timing.summary["hits"])
    if "--hits" in options and DEFAULT_MODE not in options and found != data.counts:
        raise BenchError(f"{' '.join(options)} gave {found} clusters and hits, not {data.counts}")
    return timing


def one_core(bench: Bench, data: HitInput) -> Timing:
    """Returns the timing with the automatic vector level."""
    settings: dict[str, list[str]] = {
        "without --hits": [],
        "auto": ["--hits"],
        "default mode": ["--hits", DEFAULT_MODE],
        "avx2": ["--hits", "--simd", "avx2"],
        "none": ["--hits", "--simd", "none"],
    }
    # In turn, so that a drift of the machine hits all alike.
    timings: dict[str, list[Timing]] = {}
    for _ in range(bench.runner.runs):
        for name, options in settings.items():
            try:
                timing = run_once(bench, data, 1, *NO_SYNC, *options)
            except Unavailable:
                continue
            timings.setdefault(name, []).append(timing)
    best = {name: best_of(runs) for name, runs in timings.items()}
    for name, timing in best.items():
        bench.report.timing(f"hits, 1 core, no output, {name}", data.archive, timing)
    plain = best.pop("without --hits").seconds
    for name, timing in best.items():
        added = timing.seconds - plain
        label = f"1 core, --hits adds per timeslice, {name}"
        bench.result(label, 1000 * added / data.archive.timeslices, "ms", None)
        label = f"1 core, CbmRoot's hit finder / that, {name}"
        if data.is_cbmroots and added > 0:
            target = None if name == "none" else SPEED_TARGET
            bench.result(label, CBMROOT_UNPACKINGS * plain / added, "x", target)
        elif name == "auto":
            bench.report.not_measured(label, "needs the archive on which CbmRoot was timed")
    return best["auto"]


def hits(bench: Bench) -> None:
    """the hit finder on the CPU; an ARCHIVE counts if PARAMETERS has CbmRoot's folder"""
    available = len(bench.runner.cores)
    with hit_input(bench) as data:
        print(f"(hit finder: {data.counts[0]:,} clusters and {data.counts[1]:,} hits)")
        one = one_core(bench, data)
        for cores, target in SCALING_TARGETS.items():
            label = f"{cores} cores, --hits, no output / 1 core"
            if cores > available:
                bench.report.not_measured(label, f"usable cores: {available}")
                continue
            runs = range(bench.runner.runs)
            timing = best_of([run_once(bench, data, cores, *NO_SYNC, "--hits") for _ in runs])
            bench.report.timing(f"hits, {cores} cores, no output", data.archive, timing)
            bench.result(label, one.seconds / timing.seconds, "x", target)
        cores = min(MEMORY_CORES, available)
        timing = run_once(bench, data, cores, *NO_SYNC, "--hits", "--store", "hits", write=True)
        name = bench.runner.name_cores(cores)
        bench.report.timing(f"hits, {name}, HDF5 with --store hits, one run", data.archive, timing)
        label = f"peak memory, {name}, --store hits"
        bench.result(label, timing.peak_bytes / 2**20, "MiB", MEMORY_TARGET)
