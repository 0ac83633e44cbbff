"""Measures lj-md: one core beside LAMMPS, and the GPU beside all cores."""

from __future__ import annotations

import argparse
import csv
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import machine

Words = Sequence[object]

SECTIONS = ("lammps", "million", "sizes", "parting")
SIZES = (200, 500, 1000, 2000, 4000, 8000, 32000, 108000, 1000000)
DENSITIES = (0.382, 0.8442)
EX_UNAVAILABLE = 69

# The Lennard-Jones benchmark of LAMMPS: a face-centred crystal that melts.
USUAL_CASE = ["--density", 0.8442, "--cutoff", 2.5, "--temperature", 1.44, "--ensemble", "nve"]
LAMMPS_INPUT = """
units lj
lattice fcc 0.8442
region cube block 0 20 0 20 0 20
create_box 1 cube
create_atoms 1 box
mass 1 1
velocity all create 1.44 1
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
neighbor 0.3 bin
neigh_modify delay 0 every 20 check no
fix 1 all nve
run {steps}
"""


class Unavailable(Exception):
    """This machine lacks what a run asks for."""


def print_table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (head, ["---"] * len(head)):
        print("| " + " | ".join(row) + " |")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def execute(command: Words) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode == EX_UNAVAILABLE:
        raise Unavailable(done.stderr.splitlines()[0])
    if done.returncode != 0:
        raise SystemExit(f"{done.args} ended with {done.returncode}\n{done.stderr}")
    return done.stdout


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: Words) -> float:
    before = children_seconds()
    execute(command)
    return children_seconds() - before


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.command = [options.build / "bin/lj-md", "run", "--no-sync"]
        self.repeats, self.seconds, self.folder = options.repeats, options.seconds, folder
        self.threads = len(machine.usable_cpus())
        self.all_cores = ["--backend", "cpu", "--threads", self.threads]

    def run(self, *words: object) -> dict[str, Any]:
        summary: dict[str, Any] = json.loads(execute([*self.command, *words, "--summary", "-"]))
        return summary

    def lammps(self) -> None:
        """The runs take turns, and count CPU time, so that other load hits all alike."""
        steps, script = 200, self.folder / "in.lj"
        script.write_text(LAMMPS_INPUT.format(steps=steps))
        commands: dict[str, Words] = {}
        if shutil.which("lmp"):
            commands["lmp -sf opt"] = ["lmp", "-sf", "opt", "-in", script, "-log", "none"]
        else:
            print("\nLAMMPS is not measured; to install it: scripts/install-packages lammps")
        for level in ("avx512", "avx2", "none"):
            words = [*self.command, *USUAL_CASE, "--particles", 32000, "--threads", 1]
            try:
                execute([*words, "--simd", level, "--steps", 0])
                commands[f"lj-md --simd {level}"] = [*words, "--simd", level, "--steps", steps]
            except Unavailable:
                pass
        turns = [[cpu_seconds(each) for each in commands.values()] for _ in range(self.repeats)]
        rows = []
        for column, name in enumerate(commands):
            seconds = statistics.median(turn[column] for turn in turns)
            ratios = [turn[0] / turn[column] for turn in turns]
            spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            rows.append([name, f"{seconds:.2f}", f"{steps / seconds:.0f}", spread])
        title = f"32,000 particles, {steps} steps, one core; medians of {self.repeats} turns"
        print_table(title, ["Program", "CPU seconds", "Steps/s", "Times the first"], rows)

    def million(self) -> None:
        """The busy cores tell whether a slow run had less of the machine, or used it worse."""
        case = [*USUAL_CASE, "--particles", 1000000, "--steps", 400]
        rows, rates = [], []
        for backend in (["--backend", "cuda"], self.all_cores):
            runs = []
            for _ in range(self.repeats):
                before = children_seconds()
                summary = self.run(*case, *backend)
                cores = (children_seconds() - before) / summary["seconds"]["total"]
                runs.append({**summary, "cores": cores})
            runs.sort(key=lambda run: float(run["steps_per_second"]))
            middle = runs[len(runs) // 2]
            rates.append(middle["steps_per_second"])
            name = middle.get("device", f"{middle['threads']} threads, {middle['simd']}")
            total, potential = middle["seconds"]["total"], middle["last"]["potential"]
            each = ", ".join(f"{run['steps_per_second']:.0f} ({run['cores']:.1f})" for run in runs)
            rows.append([name, f"{rates[-1]:.0f}", f"{total:.2f}", f"{potential:.9f}", each])
        head = ["Backend", "Steps/s", "Seconds with the start", "Last potential"]
        title = f"1,000,000 particles of that case, 400 steps; the median of {self.repeats} runs"
        print_table(title, [*head, "Each run's steps/s (busy cores)"], rows)
        print(f"\nThe GPU takes {rates[0] / rates[1]:.1f} times as many steps per second.")

    def rate(self, particles: int, density: float, backend: Words, guess: float) -> float:
        """`guess` is in steps of one particle per second, and only sets the length of the run."""
        steps = max(100, int(self.seconds * guess / (particles + guess * 2e-5)))
        words = ["--particles", particles, "--density", density, "--steps", steps]
        return float(self.run(*words, *backend)["steps_per_second"])

    def size_row(self, particles: int) -> list[str]:
        row = [f"{particles:,}"]
        for density in DENSITIES:
            cpu = self.rate(particles, density, self.all_cores, 1.5e6 * self.threads)
            row.append(f"{cpu:,.0f}")
            try:
                gpu = self.rate(particles, density, ["--backend", "cuda"], 2e9)
                row += [f"{gpu:,.0f}", f"{gpu / cpu:.1f}"]
            except Unavailable:
                row += ["no GPU", ""]
        return row

    def sizes(self) -> None:
        head = ["Particles"]
        for density in DENSITIES:
            head += [f"CPU, density {density}", "GPU", "GPU / CPU"]
        title = f"Steps per second with the defaults, on up to {self.threads} threads"
        print_table(title, head, map(self.size_row, SIZES))

    def parting(self) -> None:
        """Compares the place of every particle."""
        every, particles, frames = 50, 1000, []
        for backend in ("cuda", "cpu"):
            path = self.folder / f"{backend}.xyz"
            words = ["--particles", particles, "--density", 0.8442, "--steps", 3000]
            words += ["--trajectory", path, "--trajectory-every", every]
            self.run(*words, "--backend", backend)
            with path.open() as lines:
                rows = [row for row in csv.reader(lines, delimiter=" ") if row[0] == "Ar"]
            frames.append([float(value) for row in rows for value in row[1:4]])
        side = (particles / 0.8442) ** (1 / 3)
        gaps = [abs((a - b + side / 2) % side - side / 2) for a, b in zip(*frames)]
        table = []
        for limit in (1e-12, 1e-9, 1e-6, 1e-3, 0.1):
            first = next((index for index, gap in enumerate(gaps) if gap > limit), None)
            step = "never" if first is None else str(first // (3 * particles) * every)
            table.append([f"{limit:g}", step])
        title = "CPU and GPU trajectories of 1,000 particles at density 0.8442, with the defaults"
        print_table(title, ["A coordinate differs by", "At step"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.5, help="roughly, for each size")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory(prefix="bench-md-") as folder:
        print(machine.describe(Path(folder)))
        bench = Bench(options, Path(folder))
        for section in options.sections:
            try:
                getattr(bench, section)()
            except Unavailable as reason:
                print(f"\n{section} is not measured: {reason}")


if __name__ == "__main__":
    main()
