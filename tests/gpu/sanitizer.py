"""compute-sanitizer finds nothing in runs that reach every kernel."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Mapping
from functools import partial

from harness import CUDA, DATA, HITS_TEST, TRIGGER, Skip, Test, Words, Workplace
from harness import execute, expect_equal, expect_exit

NO_ERRORS = "ERROR SUMMARY: 0 errors"
# The options of each tool, and its verdict on a clean run. racecheck, by far the slowest, leaves
# out CUB's own kernels.
TOOLS = {
    "memcheck": ((), NO_ERRORS),
    "racecheck": (("--kernel-name-exclude", "kns=3cub"), "RACECHECK SUMMARY: 0 hazards"),
    "initcheck": ((), NO_ERRORS),
    "synccheck": ((), NO_ERRORS),
}
AWKWARD_ARCHIVES = (
    "odd_size content_gaps lengths_mixed short_microslices bad_start wrap_inside time_limits "
    "all_tsmsb no_sts"
).split()


def awkward_input(place: Workplace) -> Words:
    """Unaligned, empty and dropped microslices and wrapping cycles, with overlapping events."""
    archives = [DATA / f"{name}.tsa" for name in AWKWARD_ARCHIVES]
    return [*archives, place.archive("small", 2), "--trigger", "100,3,0,-500,500"]


def long_microslices(place: Workplace) -> Words:
    """Each link has a microslice of 4 MB, which many thread blocks share."""
    return [place.archive("dense-epoch", 1), place.archive("small", 2), *TRIGGER, "--events-only"]


def hits_in_events(place: Workplace) -> Words:
    return [*place.tracks(("--tracks", "8", "--timeslices", "3")), *TRIGGER]


RUNS = {
    "awkward input, trigger": awkward_input,
    "long microslices, events only": long_microslices,
    "hits in events": hits_in_events,
}


def expect_clean(tool: str, command: Words, variables: Mapping[str, str] | None = None) -> None:
    program = shutil.which("compute-sanitizer")
    if not program:
        raise Skip("compute-sanitizer is not on the PATH")
    options, verdict = TOOLS[tool]
    sanitizer = [program, "--tool", tool, "--error-exitcode", "99", "--print-limit", "3", *options]
    done = execute([*sanitizer, *command], variables)
    if "Device not supported" in done.stdout:
        raise Skip("compute-sanitizer does not support this device")
    expect_exit(done, 0, verdict)


def sanitize(tool: str, run: str, place: Workplace) -> None:
    words = RUNS[run](place)
    expected = place.unpack("cpu", words)
    expect_clean(tool, place.command([*words, *CUDA, "--threads", "2"]))
    expect_equal("the result under the sanitizer", place.result("cuda"), expected)


def sanitize_parts(tool: str, _: Workplace) -> None:
    expect_clean(tool, [HITS_TEST, "random*"], {"HIT_TEST_ROUNDS": "5"})


def tests() -> Iterator[Test]:
    for tool in TOOLS:
        for run in RUNS:
            yield Test(f"{tool}: {run}", partial(sanitize, tool, run))
    # The hit finder's kernels have no shared memory and no barriers for the other two to check.
    for tool in ("memcheck", "initcheck"):
        yield Test(f"{tool}: hits of random digis, in parts", partial(sanitize_parts, tool))
