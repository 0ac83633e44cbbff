"""The GPU gives the digis and events of CbmRoot, of the reference backend and of the CPU."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BUILD, CUDA, DATA, TRIGGER, Skip, Test, Words, Workplace
from harness import execute, expect, expect_equal, expect_exit

# The fewest with which the seeded archives try every rule.
SEEDS = "60"
PROPERTY_TESTS = "cuda*"
# Each part of the cases of tests/data is a test, so that they run side by side.
CASE_PARTS = 4

# Shape, timeslices and options.
COMPARISONS: tuple[tuple[str, int, Words], ...] = (
    ("run2456", 1, (*TRIGGER, "--events-only")),
    ("run2391", 2, TRIGGER),
    ("run2391", 2, (*TRIGGER, "--verbatim")),
    ("dense-epoch", 2, TRIGGER),
    ("dense-epoch", 2, ("--trigger", "0,1,0,-1,1", "--events-only")),
    ("sparse", 9, ("--trigger", "500,2,0,-4000,4000", "--events-only", "--compress")),
    ("small", 40, (*TRIGGER, "--threads", "1", "--skip", "3", "--limit", "30")),
)


def read_cases(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def golden_group(group: str, options: Words, _: Workplace) -> None:
    checker = os.environ.get("GOLDEN_CHECKER", "")
    if not os.path.isfile(checker):
        raise Skip("GOLDEN_CHECKER names no program")
    lists = Path(checker).resolve().parent.parent.glob("golden/**/cases.tsv")
    cases = [path for path in lists if any(case["group"] == group for case in read_cases(path))]
    expect(cases, f"no list of cases has the group {group}")
    command = [os.path.abspath(checker), BUILD / "bin/cbmunpack", f"--group={group}"]
    command.append(f"--cases={cases[0]}")
    if cases[0].parent.name == "hits":  # these have a checker of their own
        command[:1] = [Path(checker).resolve().with_name("check-hits"), "--exact"]
    expect_exit(execute([*command, "--", "--verbatim", *CUDA, *options]), 0)


def properties(program: str, place: Workplace) -> None:
    variables = {
        "CMOCKA_MESSAGE_OUTPUT": "TAP",
        "CBM_TEST_SEEDS": os.environ.get("CBM_TEST_SEEDS", SEEDS),
        "TMPDIR": str(place.folder),
    }
    done = execute([BUILD / "tests/unit/unpacker" / program, PROPERTY_TESTS], variables)
    expect_exit(done, 0)
    # There is a GPU, so a test that skips itself has failed to use it.
    results = re.findall(r"^(?:not )?ok \d.*", done.stdout, re.MULTILINE)
    passed = [line for line in results if line.startswith("ok") and "# skip" not in line.lower()]
    expect(passed and passed == results, f"not all of them ran\n{done.stdout}")


def stored_cases(part: int, place: Workplace) -> None:
    cases = read_cases(DATA / "cases.tsv")
    expect(len(cases) >= CASE_PARTS, "cases.tsv is too short")
    for case in cases[part::CASE_PARTS]:
        pairs = (word.split("=") for word in case["counters"].split())
        expected = {"sha256": case["sha256"], **{name: int(value) for name, value in pairs}}
        words: Words = [DATA / case["input"], *case["options"].split()]
        found = place.unpack("cuda", [*words, "--verbatim"])
        expect_equal(case["input"], {name: found[name] for name in expected}, expected)
        words = [*words, "--max-loss", "100"]
        clean = place.unpack("reference", words)
        expect_equal(f"{case['input']} by default", place.unpack("cuda", words), clean)


def same_as_cpu(shape: str, timeslices: int, options: Words, place: Workplace) -> None:
    words = [place.archive(shape, timeslices), *options]
    expected = place.unpack("cpu", words)
    expect(expected["triggers"] > 0, "the trigger never fired")
    expect_equal("the GPU's result", place.unpack("cuda", words), expected)


def same_counts_without_output(place: Workplace) -> None:
    words = [place.archive("run2391", 2), *TRIGGER]
    expected = place.unpack("cpu", words, write=False)
    expect_equal("the counters", place.unpack("cuda", words, write=False), expected)


def tests() -> Iterator[Test]:
    for group in os.environ.get("GOLDEN_GROUPS", "").split():
        yield Test(f"golden group {group}", partial(golden_group, group, ()))
        twice = ("--devices", "0,0")
        yield Test(f"golden group {group}, --devices 0,0", partial(golden_group, group, twice))
    name = "seeded hostile words give what the reference gives"
    yield Test(name, partial(properties, "backends_test"))
    yield Test("by default each hit is stored once", partial(properties, "each_hit_once_test"))
    for part in range(CASE_PARTS):
        name = f"cases of tests/data, part {part + 1} of {CASE_PARTS}"
        yield Test(name, partial(stored_cases, part))
    for shape, timeslices, options in COMPARISONS:
        name = f"as on the CPU: {shape} {' '.join(map(str, options))}"
        yield Test(name, partial(same_as_cpu, shape, timeslices, options))
    yield Test("as on the CPU: the counters without output", same_counts_without_output)
