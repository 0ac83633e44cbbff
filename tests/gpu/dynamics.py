"""lj-md on the GPU agrees with `reference`, conserves energy, and goes on from a checkpoint."""

from __future__ import annotations

import csv
import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from harness import BUILD, CUDA, SECONDS_PER_COMMAND, Skip, Test, Words, Workplace
from harness import execute, expect, expect_equal, expect_exit

PROGRAM = BUILD / "bin/lj-md"
BACKENDS_TEST = BUILD / "tests/unit/md/backends_test"
EX_DATAERR, EX_TEMPFAIL = 65, 75


def liquid(particles: int, steps: int) -> Words:
    return ["--particles", str(particles), "--density", "0.8", "--steps", str(steps), "--no-sync"]


def run(place: Workplace, words: Words) -> dict[str, Any]:
    path = place.folder / "summary.json"
    expect_exit(execute([PROGRAM, "run", *words, "--summary", path]), 0)
    summary: dict[str, Any] = json.loads(path.read_text())
    return summary


def agrees(_: Workplace) -> None:
    expect_exit(execute([BACKENDS_TEST, "cuda"]), 0, "5 test(s) run")


def conserves_energy(place: Workplace) -> None:
    start, log = place.folder / "start.xyz", place.folder / "log.csv"
    run(place, [*liquid(4000, 2000), *CUDA, "--trajectory", start])
    words = ["--start", start, "--ensemble", "nve", "--shift", "--dt", "0.002", "--steps", "10000"]
    run(place, [*words, *CUDA, "--thermo", log])
    totals = [float(row["total"]) for row in csv.DictReader(log.read_text().splitlines())]
    expect_equal("rows", len(totals), 101)
    drift = max(abs(total - totals[0]) for total in totals)
    expect(drift < 1e-4, f"the energy moved by {drift:.2g} per particle")


def resumes(place: Workplace) -> None:
    def files(name: str) -> Words:
        log, checkpoint = place.folder / f"{name}.csv", place.folder / name
        return [*CUDA, "--thermo", log, "--trajectory-every", "5000", "--checkpoint", checkpoint]

    progress = place.folder / "progress.json"
    command = [PROGRAM, "run", *liquid(4000, 10**8), *files("cut"), "--progress", progress]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        deadline = time.monotonic() + SECONDS_PER_COMMAND
        while not progress.exists() and child.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        child.terminate()
    expect_equal("the exit code after SIGTERM", child.returncode, EX_TEMPFAIL)
    stopped_at = int.from_bytes((place.folder / "cut").read_bytes()[120:128], "little")
    words = liquid(4000, stopped_at + 777)
    expect_equal("the first step", run(place, [*words, *files("cut")])["first_step"], stopped_at)
    run(place, [*words, *files("whole")])
    for ending in (".csv", ".xyz"):
        cut, whole = ((place.folder / (name + ending)).read_bytes() for name in ("cut", "whole"))
        expect(cut == whole, f"the {ending} files differ")


def changes_backend(place: Workplace) -> None:
    checkpoint = ["--checkpoint", place.folder / "checkpoint"]
    for steps, backend in ((33, "cpu"), (67, "cuda"), (100, "cpu")):
        found = run(place, [*liquid(2048, steps), *checkpoint, "--backend", backend])["last"]
    for name, value in run(place, [*liquid(2048, 100), "--backend", "cpu"])["last"].items():
        expect(abs(found[name] - value) < 1e-10, f"{name} is {found[name]}, not {value}")


def blows_up(_: Workplace) -> None:
    done = execute([PROGRAM, "run", *liquid(50000, 1000), *CUDA, "--dt", "0.04"])
    expect_exit(done, EX_DATAERR, "blew up at step")


def chooses(place: Workplace) -> None:
    expect_equal("for a short run", run(place, liquid(500, 100))["backend"], "cpu")
    summary = run(place, [*liquid(100000, 1000), "--threads", "2"])
    expect_equal("for a long run", summary["backend"], "cuda")
    expect(summary["device"], "the summary names no device")


def sanitize(tool: str, _: Workplace) -> None:
    program = shutil.which("compute-sanitizer")
    if not program:
        raise Skip("compute-sanitizer is not on the PATH")
    large = [PROGRAM, "run", *liquid(30001, 12), *CUDA]
    for command in (large, [BACKENDS_TEST, "cuda", "brief"]):
        done = execute([program, "--tool", tool, "--error-exitcode", "99", *command])
        if "Device not supported" in done.stdout:
            raise Skip("compute-sanitizer does not support this device")
        expect_exit(done, 0, "SUMMARY: 0 ")


def tests() -> Iterator[Test]:
    yield Test("lj-md: awkward and large systems agree with reference and the CPU", agrees)
    yield Test("lj-md: NVE conserves the energy", conserves_energy)
    yield Test("lj-md: a run that SIGTERM stopped equals an unbroken one", resumes)
    yield Test("lj-md: a checkpoint goes from the CPU to the GPU and back", changes_backend)
    yield Test("lj-md: a run that blows up stops", blows_up)
    yield Test("lj-md: auto takes the GPU for a long run only", chooses)
    for tool in ("memcheck", "racecheck", "initcheck", "synccheck"):
        yield Test(f"lj-md: {tool}", partial(sanitize, tool))
