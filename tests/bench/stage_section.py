"""Each stage on one core, beside the same bytes moved with no other work."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from pathlib import Path

from sections import NO_SYNC, Bench

PIECE_BYTES = 1 << 20


def time_read(path: Path, memory: bytearray, size: int) -> float:
    """Fills `memory` from the page cache again and again, until `size` bytes are read."""
    with path.open("rb", buffering=0) as file:
        start = time.perf_counter()
        for done in range(0, size, len(memory)):
            file.readinto(memoryview(memory)[: size - done])
        return time.perf_counter() - start


def time_scan(memory: bytearray, size: int) -> float:
    """Searches for a byte that is not there, which is the C library's memchr."""
    memory[:] = b"\1" * len(memory)
    start = time.perf_counter()
    for done in range(0, size, len(memory)):
        memory.find(0, 0, size - done)
    return time.perf_counter() - start


def time_write(path: Path, size: int) -> float:
    piece = memoryview(b"\1" * PIECE_BYTES)
    with path.open("wb", buffering=0) as file:
        start = time.perf_counter()
        for done in range(0, size, PIECE_BYTES):
            file.write(piece[: size - done])
        seconds = time.perf_counter() - start
    path.unlink()
    return seconds


def stages(bench: Bench) -> None:
    """the stages on one core against a bare read, a bare pass through memory and a bare write"""
    runner, archive = bench.runner, bench.archive
    ours = bench.unpack("1 core, HDF5", 1, *NO_SYNC, write=True)
    size, output_bytes = archive.sts_bytes, ours.summary["output_bytes"]
    memory = bytearray(b"\1") * (size // archive.timeslices)
    limits: dict[str, Callable[[], float]] = {
        "read": lambda: time_read(archive.path, memory, size),
        "decode": lambda: time_scan(memory, size),
        "write": lambda: time_write(runner.folder / "bare", output_bytes),
    }
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, runner.cpus[:1])
    try:
        for stage, time_limit in limits.items():
            limit = min(time_limit() for _ in range(runner.runs))
            bench.result(f"1 core, {stage}", ours.stages[stage], "s", None)
            bench.result(f"1 core, {stage}: the same bytes with no other work", limit, "s", None)
    finally:
        os.sched_setaffinity(0, allowed)
    bench.result("1 core, sort, per digi", 1e9 * ours.stages["sort"] / archive.digis, "ns", None)
