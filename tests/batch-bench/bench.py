#!/usr/bin/env python3
"""Times cbmbatch on large datasets, against real Slurm and MariaDB in a sandbox.

Only some tasks really run. The other results are copies of one of theirs, and cost a status as much.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SLURM_COMMANDS = ("squeue", "scontrol", "sinfo", "sacct", "sbatch", "scancel")
TIMED_TASKS = 40
REPEATS = 5
HEADER_BYTES = 128
LARGEST_REPORT = 2000
YESTERDAY = time.time() - 86400


class Cost(NamedTuple):
    wall: float
    cpu: float  # of the command and its children, without the servers


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def medians(costs: list[Cost]) -> str:
    wall, cpu = (1e3 * statistics.median(column) for column in zip(*costs))
    return f"{wall:,.0f} ms ({cpu:,.0f})"


class Bench:
    def __init__(self, programs: Path, folder: Path, size: int) -> None:
        self.folder, self.size = folder, size
        self.record = folder / "out/cbmbatch"
        self.environment = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(folder)}
        self.figures: dict[str, str] = {}

    def run(self, *words: object, **variables: str) -> str:
        done = subprocess.run([str(word) for word in words], env=self.environment | variables,
                              cwd=self.folder, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{words}: exit code {done.returncode}: {done.stderr.decode()}")
        return done.stdout.decode()

    def cost(self, *words: object, **variables: str) -> Cost:
        start, cpu = time.perf_counter(), children_cpu()
        self.run(*words, **variables)
        return Cost(time.perf_counter() - start, children_cpu() - cpu)

    def prepare(self) -> None:
        self.run("cbm-sandbox", "up", "sandbox", "--no-plugins",
                 "--slurm-setting", f"MaxJobCount={2 * self.size + 100}")
        listed = self.run("sh", "-c", ". sandbox/env && env -0")
        self.environment = dict(line.split("=", 1) for line in listed.split("\0") if line)
        self.run("cbmunpack", "synth", "-o", "one.tsa", "--timeslices=1")
        whole = (self.folder / "one.tsa").read_bytes()
        for name in ("in", "counting"):
            (self.folder / name).mkdir()
        for position in range(self.size):
            # With another user in its header, it is no copy.
            path, own = self.archive(position), b"%09d" % position
            start = whole if position < TIMED_TASKS else whole[:HEADER_BYTES]
            path.write_bytes(start.replace(b"cbmunpack", own, 1))
            os.truncate(path, len(whole))
            os.utime(path, (YESTERDAY, YESTERDAY))
        for command in SLURM_COMMANDS:
            real = shutil.which(command, path=self.environment["PATH"]) or command
            wrapper = self.folder / "counting" / command
            wrapper.write_text(f'#!/bin/sh\necho >>calls\nexec {shlex.quote(real)} "$@"\n')
            wrapper.chmod(0o755)

    def archive(self, position: int) -> Path:
        return self.folder / "in" / f"2391_node8_0_{position:06}.tsa"

    def time_status(self, state: str) -> None:
        for label, options in (("status", []), ("status --json", ["--json"])):
            self.figures[f"`{label}`, all {state}"] = medians(
                [self.cost("cbmbatch", "status", "run", *options) for _ in range(REPEATS)])
        calls = self.folder / "calls"
        calls.write_text("")
        status = json.loads(self.run("cbmbatch", "status", "run", "--json",
                                     PATH=f"{self.folder}/counting:{self.environment['PATH']}"))
        if status["states"][state] != self.size:
            sys.exit(f"not all are {state}: {status['states']}")
        self.figures[f"Slurm calls of that, all {state}"] = str(len(calls.read_text()))

    def time_tasks(self) -> None:
        """Runs the first tasks of the held array as Slurm would, each beside its workload alone."""
        for path in self.record.glob("submissions/*.json"):
            submission = json.loads(path.read_text())
            if submission["tasks"][0][0] == 0:
                break
        same_work = ["--histograms=alone.hist", "--summary=alone.json", "--progress=progress.json"]
        baselines = {"A task, less its `cbmunpack` command": same_work,
                     "A task, less `cbmunpack` without histograms and summary": []}
        differences: dict[str, list[Cost]] = {label: [] for label in baselines}
        for index in range(TIMED_TASKS):
            task = self.cost("sh", path.with_suffix(".sbatch"), SLURM_ARRAY_TASK_ID=str(index),
                             SLURM_ARRAY_JOB_ID=str(submission["job_id"]), SLURM_CPUS_PER_TASK="1")
            for label, options in baselines.items():
                alone = self.cost("cbmunpack", "unpack", self.archive(index), "--readout=mcbm2022",
                                  "--threads=1", "-o", "alone.h5", *options)
                differences[label].append(Cost(task.wall - alone.wall, task.cpu - alone.cpu))
        self.figures |= {label: medians(costs) for label, costs in differences.items()}

    def copy_results(self) -> None:
        text = (self.record / "attempts/0.1.result").read_text()
        result = json.loads(text)
        for position in range(TIMED_TASKS, self.size):
            output = self.folder / "out" / f"{self.archive(position).stem}.h5"
            make_sparse(output, result["output_bytes"])
            os.utime(output, ns=(result["output_modified_ns"],) * 2)
            (self.record / f"attempts/{position}.1.start").touch()
            # The result is that of another input, which a status would otherwise find out.
            (self.record / f"attempts/{position}.1.reread").touch()
            (self.record / f"attempts/{position}.1.result").write_text(
                text.replace('"position": 0,', f'"position": {position},', 1))

    def time_report(self) -> None:
        histograms = self.record / "histograms"
        for position in range(TIMED_TASKS, self.size):
            shutil.copy(histograms / "0.1.hist", histograms / f"{position}.1.hist")
        self.time_once("`report`", "report", "run", "-o", "run.html")
        report = json.loads(self.run("cbmbatch", "report", "run", "--json"))
        if report["quality"]["digis"] != report["digis"]:
            sys.exit("the report's plots lack digis")

    def time_once(self, label: str, *words: str) -> None:
        self.figures[label] = medians([self.cost("cbmbatch", *words)])

    def measure(self) -> None:
        self.prepare()
        self.time_once("`add`", "add", "run", "in", "--output=out", "--readout=mcbm2022")
        self.time_status("pending")
        self.time_once("`submit`", "submit", "run", "--", "--hold")
        self.time_status("queued")
        self.time_tasks()
        self.copy_results()
        self.time_once("`status` that takes in all results at once", "status", "run")
        self.time_status("done")
        (self.folder / "none.cfg").touch()
        self.figures["`status`, all done, without a database"] = medians(
            [self.cost("cbmbatch", "status", "run", CBM_CONFIG="none.cfg") for _ in range(REPEATS)])
        if self.size <= LARGEST_REPORT:
            self.time_report()


def make_sparse(path: Path, size: int) -> None:
    with path.open("wb") as file:
        file.truncate(size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    parser.add_argument("--sizes", default="1000,2000,20000", help=f"each at least {TIMED_TASKS}")
    options = parser.parse_args()

    load, benches = os.getloadavg()[0], []
    for size in map(int, options.sizes.split(",")):
        with tempfile.TemporaryDirectory(prefix="cbm-bench.") as folder:
            benches.append(Bench(options.programs.resolve(), Path(folder).resolve(), size))
            try:
                benches[-1].measure()
            finally:
                benches[-1].run("cbm-sandbox", "down", "sandbox")
    print(f"cbmbatch on {os.cpu_count()} CPUs, with a load of {load:.1f} at the start.\n"
          "Wall time, and in brackets CPU time without the servers'.\n")
    print("| Archives |", " | ".join(f"{bench.size:,}" for bench in benches), "|")
    print("|---" * (len(benches) + 1) + "|")
    for label in benches[0].figures:
        print(f"| {label} |", " | ".join(bench.figures.get(label, "-") for bench in benches), "|")


if __name__ == "__main__":
    main()
