"""Runs cbmunpack and the baseline on pinned cores, times them and checks their digi counts."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import machine

EX_UNAVAILABLE = 69
STAGES = ("read", "decode", "sort", "write")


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

    def version(self) -> str:
        return execute([self.cbmunpack, "--version"], self.cores).output.strip()

    def synthesize(self, shape: str, timeslices: int, *options: str) -> Archive:
        """The archive is synced, so that its write-back disturbs no measurement."""
        path = self.folder / f"{shape}{''.join(options)}-{timeslices}.tsa"
        words = ["synth", "-o", str(path), "--shape", shape, "--timeslices", str(timeslices)]
        _, truth = self._call([*words, *options], self.cores)
        return Archive(path, truth["digis"], truth["bytes"], truth["timeslices"])

    def adopt(self, path: Path) -> Archive:
        """The reference backend gives the digi count that all other runs must find."""
        _, found = self._call(["unpack", str(path), "--backend", "reference"], self.cores)
        if found["digis"] == 0:
            raise BenchError(f"{path} holds no digis")
        return Archive(path, found["digis"], found["bytes"], found["timeslices"])

    def warm_up(self, archive: Archive) -> None:
        """Brings the whole archive and the program into the page cache."""
        buffer = bytearray(1 << 22)
        with archive.path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
        self.unpack_once(archive, len(self.cores), [])

    def unpack(
        self, archive: Archive, cores: int, options: Sequence[str], write: bool = False
    ) -> Timing:
        return best_of([self.unpack_once(archive, cores, options, write) for _ in range(self.runs)])

    def unpack_once(
        self, archive: Archive, cores: int, options: Sequence[str], write: bool = False
    ) -> Timing:
        output = self.folder / "digis.h5"
        words = ["unpack", str(archive.path), "--threads", str(cores), *options]
        process, summary = self._call(
            words + (["-o", str(output)] if write else []), self.cores[:cores]
        )
        if write:
            # Removed here, so that the next run does not pay for replacing it.
            output.unlink()
        check_digis(" ".join(["cbmunpack", *options]), summary["digis"], archive)
        stages = {name: summary["seconds"][name] for name in STAGES if write or name != "write"}
        return Timing(process.seconds, stages, process.peak_bytes, summary)

    def yardstick(self, archive: Archive) -> Timing:
        """One core of the baseline program or, without one, of the reference backend."""
        if self.baseline is None:
            return self.unpack(archive, 1, ["--backend", "reference", "--no-sync"])
        return best_of([self._baseline_once(self.baseline, archive) for _ in range(self.runs)])

    def _baseline_once(self, program: Path, archive: Archive) -> Timing:
        process = execute([program, archive.path], self.cores[:1])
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

    def _call(self, words: Sequence[str], cpus: Sequence[int]) -> tuple[Process, dict[str, Any]]:
        summary = self.folder / "summary.json"
        command = [str(self.cbmunpack), *words, "--readout", self.readout]
        process = execute([*command, "--summary", str(summary)], cpus)
        return process, json.loads(summary.read_text())
