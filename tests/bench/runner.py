"""Runs cbmunpack and the baseline on pinned cores, times them and checks their digi counts."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import machine

EX_UNAVAILABLE = 69
BLOCK_BYTES = 1 << 22
STAGES = ("read", "decode", "sort", "hits", "trigger", "write", "startup")
# The reference backend takes most of a minute per GB of STS data.
LARGEST_FOR_REFERENCE = 1e9
SCALAR = ["--backend", "cpu", "--simd", "none"]
# Among the options of a run, this stands for the absence of --verbatim.
DEFAULT_MODE = "(default mode)"


class BenchError(Exception):
    """The benchmark cannot go on, or a result is wrong."""


class Unavailable(BenchError):
    """This machine lacks what a run asks for."""


@dataclass(frozen=True)
class Archive:
    path: Path
    digis: int
    sts_bytes: int
    timeslices: int
    # Set if only the first `timeslices` of the file are meant: the byte at which they end.
    end: int | None = None


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_bytes: int
    output: str


@dataclass(frozen=True)
class Timing:
    """The fastest of the runs. A stage's time is its own best, and memory the worst."""

    seconds: float
    stages: dict[str, float]
    peak_bytes: int
    summary: dict[str, Any] = field(default_factory=dict)


def best_of(timings: Sequence[Timing]) -> Timing:
    fastest = min(timings, key=lambda timing: timing.seconds)
    stages = {name: min(timing.stages[name] for timing in timings) for name in fastest.stages}
    peak_bytes = max(timing.peak_bytes for timing in timings)
    return Timing(fastest.seconds, stages, peak_bytes, fastest.summary)


def execute(command: Sequence[str | Path], cpus: Sequence[int]) -> Process:
    words = [str(word) for word in command]
    allowed = os.sched_getaffinity(0)
    environment = {**os.environ, "OMP_NUM_THREADS": str(len(cpus))}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        # A child starts with this process' peak of memory, so that is reset.
        Path("/proc/self/clear_refs").write_text("5")
        # The child inherits the affinity, and so is pinned from its first instruction.
        os.sched_setaffinity(0, cpus)
        try:
            start = time.perf_counter()
            child = subprocess.Popen(words, stdout=output, stderr=messages, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
        finally:
            os.sched_setaffinity(0, allowed)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if child.returncode == EX_UNAVAILABLE:
            raise Unavailable(messages.readline().strip())
        if child.returncode != 0:
            raise BenchError(f"{' '.join(words)} ended with {child.returncode}\n{messages.read()}")
        return Process(seconds, usage.ru_maxrss * 1024, output.read())


def check_digis(program: str, found: int, archive: Archive) -> None:
    if found != archive.digis:
        raise BenchError(
            f"{program} counted {found:,} digis in {archive.path}, which has {archive.digis:,}"
        )


@dataclass
class Runner:
    cbmunpack: Path
    baseline: Path | None
    readout: str
    folder: Path
    runs: int
    cores: list[int] = field(default_factory=machine.usable_cores)
    cpus: list[int] = field(default_factory=machine.usable_cpus)

    def name_cores(self, count: int) -> str:
        if count > len(self.cores):
            return f"{count} threads of {len(self.cores)} cores"
        return "1 core" if count == 1 else f"{count} cores"

    def gpu_name(self) -> str:
        """Raises Unavailable if cbmunpack cannot use one."""
        archive = self.synthesize("small", 1)
        try:
            return str(self.unpack_once(archive, 1, ["--backend", "cuda"]).summary["device"])
        finally:
            archive.path.unlink()

    def version(self) -> str:
        return execute([self.cbmunpack, "--version"], self.cores).output.strip()

    def synthesize(self, shape: str, timeslices: int, *options: str) -> Archive:
        """The archive is synced, so that its write-back disturbs no measurement."""
        path = self.folder / f"{shape}{''.join(options)}-{timeslices}.tsa"
        words = ["synth", "-o", str(path), "--shape", shape, "--timeslices", str(timeslices)]
        _, truth = self.call([*words, *options], self.cores)
        counts = truth["verbatim"]
        return Archive(path, counts["digis"], counts["bytes"], truth["timeslices"])

    def adopt(self, path: Path) -> Archive:
        """The reference backend, or scalar code, gives the digi count that all runs must find."""
        is_small = path.stat().st_size <= LARGEST_FOR_REFERENCE
        backend = ["--backend", "reference"] if is_small else SCALAR
        _, found = self.call(["unpack", str(path), *backend], self.cores)
        if found["digis"] == 0:
            raise BenchError(f"{path} holds no digis")
        return Archive(path, found["digis"], found["bytes"], found["timeslices"])

    def count(self, archive: Archive, options: Sequence[str]) -> int:
        """The digis that scalar code finds with these options."""
        _, found = self.call(["unpack", str(archive.path), *SCALAR, *options], self.cores)
        return int(found["digis"])

    def first(self, archive: Archive, timeslices: int) -> Archive:
        """The start of an archive, which runs select with --limit."""
        if timeslices >= archive.timeslices:
            return archive
        words = ["unpack", str(archive.path), "--limit", str(timeslices), *SCALAR]
        _, found = self.call(words, self.cores)
        end = found["archive_bytes"]
        return Archive(archive.path, found["digis"], found["bytes"], timeslices, end)

    @contextmanager
    def shortened(self, archive: Archive, timeslices: int) -> Iterator[Archive]:
        """The start of an uncompressed archive as a file of its own, synced and warm."""
        start = self.first(archive, timeslices)
        if start.end is None:
            yield start
            return
        path = self.folder / "shortened.tsa"
        with archive.path.open("rb") as source, path.open("wb") as target:
            for position in range(0, start.end, BLOCK_BYTES):
                target.write(source.read(min(BLOCK_BYTES, start.end - position)))
            target.flush()
            os.fsync(target.fileno())
        yield replace(start, path=path, end=None)
        path.unlink()

    def warm_up(self, archive: Archive) -> None:
        """Brings the whole archive and the program into the page cache."""
        buffer = bytearray(BLOCK_BYTES)
        with archive.path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
        self.unpack_once(archive, len(self.cores), ["--backend", "cpu"])

    def unpack(
        self, archive: Archive, cores: int, options: Sequence[str], write: bool = False
    ) -> Timing:
        return best_of([self.unpack_once(archive, cores, options, write) for _ in range(self.runs)])

    def unpack_once(
        self, archive: Archive, cores: int, options: Sequence[str], write: bool = False
    ) -> Timing:
        output = self.folder / "digis.h5"
        words = ["unpack", str(archive.path), "--threads", str(cores), *options]
        if archive.end is not None:
            words += ["--limit", str(archive.timeslices)]
        process, summary = self.call(
            words + (["-o", str(output)] if write else []), self.cpus[:cores]
        )
        if write:
            # Removed here, so that the next run does not pay for replacing it.
            output.unlink()
        check_digis(" ".join(["cbmunpack", *options]), summary["digis"], archive)
        has_trigger, has_gpu = "--trigger" in options, "device" in summary
        applies = {"write": write, "trigger": has_trigger, "startup": has_gpu}
        applies["hits"] = "--hits" in options
        stages = {name: summary["seconds"][name] for name in STAGES if applies.get(name, True)}
        return Timing(process.seconds, stages, process.peak_bytes, summary)

    def yardstick(self, archive: Archive) -> Timing:
        """One core of the baseline program or, without one, of the reference backend."""
        if self.baseline is None:
            return self.unpack(archive, 1, ["--backend", "reference", "--no-sync"])
        return best_of([self.baseline_once(self.baseline, archive, 1) for _ in range(self.runs)])

    def baseline_once(self, program: Path, archive: Archive, cores: int) -> Timing:
        process = execute([program, archive.path], self.cpus[:cores])
        try:
            report = json.loads(process.output)
            digis = report["digis"]
            stages = {
                "read": report["read_s"],
                "decode": report["unpack_s"],
                "sort": report["sort_s"],
            }
        except (ValueError, KeyError, TypeError) as error:
            raise BenchError(
                f"{program} must print JSON with digis, read_s, unpack_s and sort_s"
            ) from error
        check_digis(str(program), digis, archive)
        return Timing(sum(stages.values()), stages, process.peak_bytes)

    def call(self, words: Sequence[str], cpus: Sequence[int]) -> tuple[Process, dict[str, Any]]:
        """Runs cbmunpack, and reads its summary."""
        summary = self.folder / "summary.json"
        has_cabling = {"--readout", "--parameters", "--write-parameters"}.intersection(words)
        readout = [] if has_cabling else ["--readout", self.readout]
        # The yardsticks unpack the overlap and the pulser's hits too.
        mode = ["--verbatim"] if words[0] == "unpack" and DEFAULT_MODE not in words else []
        words = [word for word in words if word != DEFAULT_MODE]
        process = execute([self.cbmunpack, *words, *readout, *mode, "--summary", summary], cpus)
        return process, json.loads(summary.read_text())
