"""Measures track-rotate on one event, beside a plain loop of fscanf and printf."""

from __future__ import annotations

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import machine

SECTIONS = ("arithmetic", "process", "backends")
FILES_PER_TURN = 10


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(row) + " |", flush=True)


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.program = options.build / "bin/track-rotate"
        self.peer = options.build / "tests/bench/rotate_peer"
        self.folder, self.output = folder, folder / "out"
        self.lines, self.repeats = options.lines, options.repeats
        self.rows = options.files * options.lines
        self.tracks = [folder / f"track{number:03}.txt" for number in range(options.files)]
        with ThreadPoolExecutor(len(machine.usable_cpus())) as pool:
            list(pool.map(self.write_track, range(options.files)))

    def write_track(self, number: int) -> None:
        with self.tracks[number].open("w") as track:
            command = [self.peer, "track", str(number), str(self.lines)]
            subprocess.run(command, stdout=track, check=True)
        subprocess.run([*command, self.tracks[number].with_suffix(".h5")], check=True)

    def rotate(self, inputs: Sequence[Path], *options: str) -> dict[str, Any]:
        """Gives the summary, with the whole process's time as `wall`."""
        shutil.rmtree(self.output, ignore_errors=True)
        command = [self.program, *inputs, "-o", f"{self.output}/", "--no-sync", "--summary", "-"]
        start = time.monotonic()
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        summary: dict[str, Any] = {"wall": time.monotonic() - start, **json.loads(done.stdout)}
        if summary.get("cause") != "unavailable" and summary["rows"] != len(inputs) * self.lines:
            raise SystemExit(f"track-rotate did not rotate all rows:\n{done.stderr}")
        return summary

    def cpu_table(self, title: str, seconds: dict[str, float], peer: str) -> None:
        rows = [
            (name, f"{value:.3f}", f"{1e9 * value / self.rows:.1f}", f"{seconds[peer] / value:.1f}")
            for name, value in seconds.items()
        ]
        print_table(title, [("", "CPU seconds", "ns per row", "Speed-up"), *rows])

    def arithmetic(self) -> None:
        report = subprocess.check_output([self.peer, "arithmetic", str(self.rows)], text=True)
        seconds = {name: float(value) for name, value in map(str.split, report.splitlines())}
        self.cpu_table("The arithmetic on one core", seconds, "reference")

    def process(self) -> None:
        """The programs take turns, so that other load on the machine hits both alike."""
        seconds = {"fscanf and printf": 0.0, "track-rotate": 0.0}
        for first in range(0, len(self.tracks), FILES_PER_TURN):
            tracks = self.tracks[first : first + FILES_PER_TURN]
            pairs = [path for track in tracks for path in (track, self.output / track.stem)]
            start = children_seconds()
            self.rotate(tracks, "--backend", "cpu", "--threads", "1")
            middle = children_seconds()
            subprocess.run([self.peer, "plain", *pairs], check=True)
            seconds["track-rotate"] += middle - start
            seconds["fscanf and printf"] += children_seconds() - middle
        self.cpu_table("The whole process on one core", seconds, "fscanf and printf")

    def backends(self) -> None:
        probe = self.rotate(self.tracks[:1], "--backend", "cuda")
        names = ["cpu"] if "error" in probe else ["cpu", "cuda"]
        stages = "startup read parse upload rotate download format write".split()
        rows = [("Files", "Threads", "Backend", "Wall seconds", *stages)]
        for ending in (".txt", ".h5"):
            tracks = [track.with_suffix(ending) for track in self.tracks]
            for threads in map(str, sorted({1, len(machine.usable_cpus())})):
                options = ("--threads", threads, "--backend")
                runs: dict[str, list[dict[str, Any]]] = {name: [] for name in names}
                for name in names * self.repeats:
                    runs[name].append(self.rotate(tracks, *options, name))
                for name, summaries in runs.items():
                    middle = sorted(summaries, key=lambda run: run["wall"])[len(summaries) // 2]
                    parts = [f"{middle['seconds'][stage]:.3f}" for stage in stages]
                    rows.append((ending, threads, name, f"{middle['wall']:.2f}", *parts))
        gpu = probe.get("device") or f"No GPU ({probe['error']})"
        print_table(f"The backends; stages are summed over the threads. {gpu}", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(os.environ.get("BUILD", "build")))
    parser.add_argument("--work", type=Path, help="for 2 GB of files; default: the build folder")
    parser.add_argument("--files", type=int, default=100)
    parser.add_argument("--lines", type=int, default=117_000)
    parser.add_argument("--repeats", type=int, default=3, help="of each backend's run")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=options.work or options.build) as folder:
        print(f"track-rotate, {options.files} files of {options.lines:,} lines")
        print(machine.describe(Path(folder)), flush=True)
        bench = Bench(options, Path(folder))
        for section in options.sections:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
