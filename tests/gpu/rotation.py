"""track-rotate on the GPU agrees with `reference`."""

from __future__ import annotations

import json
import math
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BUILD, CUDA, EX_UNAVAILABLE, Skip, Test, Words, Workplace
from harness import execute, expect, expect_equal, expect_exit

PROGRAM = BUILD / "bin/track-rotate"
PEER = BUILD / "tests/bench/rotate_peer"
KERNELS_TEST = BUILD / "tests/unit/rotate/kernels_test"
BLOCK_ROWS = 32768


def track(place: Workplace, rows: int) -> Path:
    path = place.folder / f"{rows}.txt"
    path.write_bytes(subprocess.check_output([PEER, "track", str(rows), str(rows)]))
    return path


def rotate(place: Workplace, backend: str, words: Words) -> Path:
    folder, summary = place.folder / backend, place.folder / "summary.json"
    files = ["-o", f"{folder}/", "--summary", summary, "--no-sync"]
    expect_exit(execute([PROGRAM, *words, "--backend", backend, *files]), 0)
    expect_equal("the backend that ran", json.loads(summary.read_text())["backend"], backend)
    return folder


def expect_agreement(place: Workplace, words: Words) -> None:
    cuda, reference = rotate(place, "cuda", words), rotate(place, "reference", words)
    for path in reference.iterdir():
        expected, found = ((at / path.name).read_text().splitlines() for at in (reference, cuda))
        expect_equal(f"rows of {path.name}", len(found), len(expected))
        for lines in zip(found, expected):
            ours, theirs = ([float(word) for word in line.split()] for line in lines)
            expect(math.dist(ours, theirs) <= 1e-14 * math.hypot(*theirs), f"{path.name}: {lines}")


def kernels(place: Workplace) -> None:
    done = execute([KERNELS_TEST], {"CBM_TEST_CUDA": "1"})
    expect_exit(done, 0, "OK ] cuda_rotates_as_reference")


def side_by_side(threads: int, place: Workplace) -> None:
    tracks = [track(place, rows) for rows in (3 * BLOCK_ROWS + 5, 0, 1, BLOCK_ROWS, 257)]
    expect_agreement(place, [*tracks, "--threads", str(threads)])


def kept_matrices(place: Workplace) -> None:
    rows = [line.split() for line in track(place, BLOCK_ROWS + 9).read_text().splitlines()]
    angles, positions, kept = (place.folder / name for name in ("angles", "positions", "kept.h5"))
    angles.write_text("".join(" ".join(row[:2]) + "\n" for row in rows))
    positions.write_text("".join(" ".join(row[2:]) + "\n" for row in rows))
    expect_exit(execute([PROGRAM, angles, *CUDA, "-o", kept]), 0)
    expect_agreement(place, [positions, "--matrices", kept, "--inverse"])


def bad_row(place: Workplace) -> None:
    path = track(place, 2 * BLOCK_ROWS)
    path.write_text(path.read_text() + "1 2 3\n" + path.read_text())
    done = execute([PROGRAM, path, *CUDA, "--threads", "2", "-o", place.output])
    expect_exit(done, 65, f"line {2 * BLOCK_ROWS + 1}: 3 fields")
    place.expect_no_output()


def hidden_gpu(place: Workplace) -> None:
    command = [PROGRAM, track(place, 1), *CUDA, "-o", place.output]
    expect_exit(execute(command, {"CUDA_VISIBLE_DEVICES": ""}), EX_UNAVAILABLE, "--backend cuda")
    place.expect_no_output()


def memcheck(place: Workplace) -> None:
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer:
        raise Skip("compute-sanitizer is not on the PATH")
    done = execute([sanitizer, "--error-exitcode", "99", KERNELS_TEST], {"CBM_TEST_CUDA": "1"})
    if "Device not supported" in done.stdout:
        raise Skip("compute-sanitizer does not support this device")
    expect_exit(done, 0, "ERROR SUMMARY: 0 errors")


def tests() -> Iterator[Test]:
    yield Test("track-rotate: every operation is accurate", kernels)
    for threads in (1, 4):
        yield Test(f"track-rotate: side by side, threads={threads}", partial(side_by_side, threads))
    yield Test("track-rotate: kept matrices", kept_matrices)
    yield Test("track-rotate: a bad row among blocks under way", bad_row)
    yield Test("track-rotate: no visible GPU is exit 69", hidden_gpu)
    yield Test("track-rotate: memcheck", memcheck)
