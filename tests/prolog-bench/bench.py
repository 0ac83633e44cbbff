#!/usr/bin/env python3
"""Times cbm-prolog for jobs with 1, 5, 10 and 144 boards, in a sandbox of its own.

A time is that of the whole process, from its start to its exit, with real Slurm and MariaDB. The
firewall is off, and the init program is /bin/true.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

BOARDS = [f"W{wafer}F{board}" for wafer in range(3) for board in range(48)]
COUNTS = (1, 5, 10, 144)
# The counts take turns, so that a change in the machine's load meets them all.
ROUNDS_PER_TURN = 10
TARGET_MS = 10
TARGET_RATIO = 2


class Timing(NamedTuple):
    """In milliseconds. On a busy machine the CPU time is the steadier one."""

    elapsed: float
    cpu: float


Results = dict[int, tuple[list[Timing], list[Timing]]]


class Sandbox:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.folder = folder
        self.hook_environment = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "SLURMD_NODENAME": "node1",
        }

    def run(self, *command: str) -> str:
        script = '. "$0/env" && exec "$@"'
        done = subprocess.run(
            ["sh", "-c", script, str(self.folder), *command], capture_output=True, text=True
        )
        if done.returncode != 0:
            sys.exit(f"bench-prolog: {command[0]} failed: {done.stderr}")
        return done.stdout.strip()

    def sql(self, query: str) -> str:
        return self.run("mariadb", "--batch", "--skip-column-names", "cbm", "-e", query)

    def hook(self, name: str, job: str) -> Timing:
        """Runs it as slurmd does."""
        program = str(self.programs / name)
        environment = {**self.hook_environment, "SLURM_JOB_ID": job}
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(program, [program], environment), 0)
        elapsed = time.perf_counter() - start
        if status != 0:
            sys.exit(f"bench-prolog: {name} failed")
        return Timing(elapsed * 1e3, (usage.ru_utime + usage.ru_stime) * 1e3)

    def last_log_line(self) -> str:
        log = self.folder / "log/cbm.log"
        return log.read_text().strip().rpartition("\n")[2] if log.exists() else ""


def await_true(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"bench-prolog: waited in vain for {what}")
        time.sleep(0.05)


def quoted(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in ["", *names])


def time_round(sandbox: Sandbox, job: str, own: list[str], due: list[str]) -> Timing:
    """The job's boards go from CLEAN to DIRTY, and those that are due the other way."""
    sandbox.hook("cbm-epilog", job)
    sandbox.sql(
        "UPDATE licenses SET status = 'CLEAN', init_time = UTC_TIMESTAMP();"
        f"UPDATE licenses SET status = 'DIRTY', init_time = NULL WHERE license IN ({quoted(due)})"
    )
    timing = sandbox.hook("cbm-prolog", job)
    line = sandbox.last_log_line()
    dirty = sandbox.sql("SELECT license FROM licenses WHERE status = 'DIRTY'").split()
    expected = f" initialised={','.join(due) or '-'} outcome=prepared "
    if expected not in line or sorted(dirty) != sorted(own):
        sys.exit(f"bench-prolog: the prolog did not do its work: {line}")
    return timing


def take_turn(sandbox: Sandbox, count: int, clean: list[Timing], dirty: list[Timing]) -> None:
    """Adds times with clean neighbours, and with dirty ones, if there are any."""
    first = min(1, len(BOARDS) - count)
    own = BOARDS[first : first + count]
    neighbours = BOARDS[:first] + BOARDS[first + count :][:1]
    started = sandbox.folder / "started"
    started.unlink(missing_ok=True)
    job = sandbox.run(
        "sbatch", "--parsable", "--output=/dev/null", f"--chdir={sandbox.folder}",
        f"--cbm-hardware={','.join(own)}", "--wrap=touch started; exec sleep 3600",
    )  # fmt: skip
    sandbox.hook_environment["SPANK_CBM_LICENSES"] = ",".join(own)
    await_true(started.exists, f"the start of job {job}")
    for _ in range(ROUNDS_PER_TURN):
        clean.append(time_round(sandbox, job, own, []))
        if neighbours:
            dirty.append(time_round(sandbox, job, own, neighbours))
    sandbox.run("scancel", job)
    await_true(lambda: not sandbox.run("squeue", "--noheader"), f"the end of job {job}")


def cell(timings: list[Timing]) -> str:
    if not timings:
        return "no neighbours"
    times = [timing.elapsed for timing in timings]
    slow = sorted(times)[len(times) * 9 // 10]
    return f"{statistics.median(times):.1f} ({min(times):.1f} to {slow:.1f})"


def report(results: Results) -> None:
    rounds = len(results[COUNTS[0]][0])
    print(f"\ncbm-prolog in ms: median of {rounds} runs (fastest to 90th percentile)\n")
    print("| Licences | Neighbours clean | Its CPU time | Two neighbours to initialise |")
    print("|---|---|---|---|")
    for count, (clean, dirty) in results.items():
        cpu = statistics.median(timing.cpu for timing in clean)
        print(f"| {count} | {cell(clean)} | {cpu:.1f} | {cell(dirty)} |")
    one, most = (
        statistics.median(timing.elapsed for timing in results[count][0])
        for count in (COUNTS[0], COUNTS[-1])
    )
    verdict = "met" if most <= TARGET_MS and most <= TARGET_RATIO * one else "MISSED"
    print(
        f"\n{COUNTS[-1]} licences take {most:.1f} ms, {most / one:.2f} times as long as one."
        f" The target of {TARGET_MS} ms and {TARGET_RATIO} times is {verdict}."
        f" Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} CPUs."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the folder of cbm-prolog")
    parser.add_argument(
        "--turns", type=int, default=5, help=f"each gives a figure {ROUNDS_PER_TURN} runs"
    )
    arguments = parser.parse_args()
    programs = arguments.programs.resolve()
    results: Results = {count: ([], []) for count in COUNTS}
    with tempfile.TemporaryDirectory(prefix="cbm-bench.") as folder:
        sandbox = Sandbox(programs, Path(folder))
        subprocess.run([programs / "cbm-sandbox", "up", folder], check=True)
        try:
            site = sandbox.folder / "cbm-site.cfg"
            site.write_text(site.read_text().replace("run/init-boards", "/bin/true"))
            for count in COUNTS * max(arguments.turns, 1):
                take_turn(sandbox, count, *results[count])
        finally:
            subprocess.run([programs / "cbm-sandbox", "down", folder], check=True)
    report(results)


if __name__ == "__main__":
    main()
