"""What the GPU tests share: their list, and cbmunpack as a user runs it."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Union

Words = Sequence[Union[str, Path]]

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
CBMUNPACK = BUILD / "bin/cbmunpack"
FILL_MEMORY = BUILD / "tests/gpu/fill_memory"
HITS_TEST = BUILD / "tests/gpu/hits_test"
DATA = Path(__file__).resolve().parent.parent / "data"

READOUT = ("--readout", "mcbm2021")
CUDA = ("--backend", "cuda")
TRIGGER = ("--trigger", "10,100,50,-20,30")
EX_UNAVAILABLE = 69
SECONDS_PER_COMMAND = 300
COUNTERS = (
    "timeslices digis microslices bytes other_words elink_range bad_start bad_size unconnected "
    "time_negative time_overflow skipped_components triggers event_digis "
    "pulser_digis skipped_bytes damaged_bytes clusters hits hits_in_events"
).split()
ALL_KINDS = "digis,events,clusters,hits"
# For each table its word in --store, the counter that tells whether it has rows, and its dump.
DUMPS = {
    "sha256": ("digis", None, ()),
    "pulser": ("digis", "pulser_digis", ("--pulser",)),
    "events": ("events", "triggers", ("--events",)),
    "cluster rows": ("clusters", "clusters", ("--clusters",)),
    "hit rows": ("hits", "hits", ("--hits",)),
    "hits of events": ("hits", "hits_in_events", ("--detector", "event_hits")),
}


class Failure(Exception):
    """The test has failed."""


class Skip(Exception):
    """This machine lacks what the test needs."""


@dataclass(frozen=True)
class Test:
    name: str
    run: Callable[[Workplace], None]
    needs_gpu: bool = True
    runs_alone: bool = False


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def expect_equal(what: str, found: object, expected: object) -> None:
    expect(found == expected, f"{what}\nexpected: {expected}\n   found: {found}")


def execute(
    command: Words, variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Standard error is merged into `stdout`."""
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        env={**os.environ, **(variables or {})},
        timeout=SECONDS_PER_COMMAND,
    )


def expect_exit(done: subprocess.CompletedProcess[str], code: int, text: str = "") -> None:
    command = " ".join(map(str, done.args))
    expect(done.returncode == code, f"{command}\nexit {done.returncode}, not {code}\n{done.stdout}")
    expect(text in done.stdout, f"{command}\ndid not say '{text}'\n{done.stdout}")


def dump_digest(path: Path, *options: str) -> str:
    digest = hashlib.sha256()
    with subprocess.Popen([CBMUNPACK, "dump", path, *options], stdout=subprocess.PIPE) as child:
        assert child.stdout
        while block := child.stdout.read(1 << 20):
            digest.update(block)
    expect_equal(f"exit code of dump {path}", child.returncode, 0)
    return digest.hexdigest()


@contextmanager
def holding_gpu(*left_mib: str) -> Iterator[str | None]:
    """Keeps fill_memory running. Gives None, or the reason why there is no GPU."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [FILL_MEMORY, *left_mib], stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as holder:
        assert holder.stdout
        answer = holder.stdout.readline().strip()
        if answer == "ready":
            yield None
        else:
            expect(holder.wait() == EX_UNAVAILABLE, f"{FILL_MEMORY}: {answer}")
            yield f"no GPU: {answer}"


class Archives:
    """Synthetic archives, each made once for all tests."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[Path, threading.Lock] = {}

    def get(self, shape: str, timeslices: int) -> Path:
        path = self._folder / f"{shape}-{timeslices}.tsa"
        with self._locks.setdefault(path, threading.Lock()):
            if not path.exists():
                options = ["--shape", shape, "--timeslices", str(timeslices), "--no-sync"]
                expect_exit(execute([CBMUNPACK, "synth", "-o", path, *READOUT, *options]), 0)
        return path


class Workplace:
    """One test's folder. `output` lies in a folder that holds nothing else."""

    def __init__(self, parent: Path, archives: Archives) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.archive = archives.get
        self.output = self.folder / "out/digis.h5"
        self.output.parent.mkdir()
        self._summary = self.folder / "summary.json"

    def tracks(self, options: Words) -> Words:
        """Makes an archive of tracks, and gives the words that find its hits."""
        archive, folder = self.folder / "tracks.tsa", self.folder / "parameters"
        files: Words = ["-o", archive, "--write-parameters", folder, "--no-sync"]
        expect_exit(execute([CBMUNPACK, "synth", *files, *options]), 0)
        return [archive, "--parameters", folder, "--run", "2391", "--hits"]

    def command(self, words: Words, write: bool = True) -> Words:
        readout = () if "--readout" in words or "--parameters" in words else READOUT
        files = ["--summary", self._summary, *(["-o", self.output] if write else [])]
        return [CBMUNPACK, "unpack", *words, *readout, *files, "--no-sync"]

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = json.loads(self._summary.read_text())
        return summary

    def result(self, backend: str, stored: str = ALL_KINDS) -> dict[str, Any]:
        """Of the last run: the counters, and digests of its tables. Removes the file."""
        summary = self.summary()
        expect_equal("the backend that ran", summary["backend"], backend)
        found = {name: summary[name] for name in COUNTERS if name in summary}
        if self.output.exists():
            for name, (kind, counter, options) in DUMPS.items():
                if kind in stored and (counter is None or summary.get(counter)):
                    found[name] = dump_digest(self.output, *options)
            self.output.unlink()
        return found

    def unpack(self, backend: str, words: Words, write: bool = True) -> dict[str, Any]:
        expect_exit(execute(self.command([*words, "--backend", backend], write)), 0)
        expect_equal("an output exists", self.output.exists(), write)
        stored = words[words.index("--store") + 1] if "--store" in words else ALL_KINDS
        return self.result(backend, str(stored))

    def expect_no_output(self) -> None:
        expect_equal("files left behind", os.listdir(self.output.parent), [])
