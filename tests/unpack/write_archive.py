"""Write a tiny archive, OUT.tsa or OUT.msa, from a description on standard input.

Statements end with a line or a semicolon. Times count in epochs from a fixed start.

    timeslice [CORE [DURATION]]   with a duration it is in the style of the new builder
    link ID [FORMAT [SYSTEM]]     of the STS, unless a system is given
    microslice [EPOCH]            begins with its EPOCH and TS_MSB words
    headless [EPOCH]              a microslice without them
    epoch EPOCH
    hit ELINK CHANNEL ADC CLOCK
    byte VALUE
    bytes COUNT VALUE             a little-endian number
    get4_epoch EPOCH [CHIP]       counts in epochs of 25.6 us
    get4_hit ELINK CHANNEL STAMP TOT
    get4_end
"""

import re
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

START_NS = 1655500000000000000
EPOCH_NS = 3200
GET4_EPOCH_NS = 25600
STS = 0x10


@dataclass
class Microslice:
    epoch: int
    content: bytes = b""


@dataclass
class Link:
    equipment: int
    version: int = 0x20
    system: int = STS
    microslices: list[Microslice] = field(default_factory=list)


@dataclass
class Timeslice:
    core: int = 100
    duration: int = 0
    links: list[Link] = field(default_factory=list)


def epoch_word(epoch: int) -> bytes:
    return struct.pack("<I", 4 << 29 | (START_NS // EPOCH_NS + epoch) % (1 << 29))


def hit_word(elink: int, channel: int, adc: int, clock: int) -> bytes:
    time_bits = clock >> 9 << 30 | (clock & 511) << 1
    return struct.pack("<I", time_bits | elink << 22 | channel << 15 | adc << 10)


def get4_epoch_word(epoch: int, chip: int = 255) -> bytes:
    return struct.pack("<Q", chip << 40 | (START_NS // GET4_EPOCH_NS + epoch) % (1 << 24) << 8 | 1)


def get4_hit_word(elink: int, channel: int, stamp: int, tot: int) -> bytes:
    return struct.pack("<Q", elink << 40 | channel << 32 | stamp << 13 | tot << 4)


CONTENTS: dict[str, Callable[..., bytes]] = {
    "epoch": epoch_word,
    "hit": hit_word,
    "byte": lambda value: bytes([value]),
    "bytes": lambda count, value: value.to_bytes(count, "little"),
    "get4_epoch": get4_epoch_word,
    "get4_hit": get4_hit_word,
    "get4_end": lambda: struct.pack("<Q", 0xDEADBEEEEEEF),
}


def parse(text: str) -> list[Timeslice]:
    timeslices: list[Timeslice] = []
    for name, *words in filter(None, map(str.split, re.split("[;\n]", text))):
        numbers = [int(word, 0) for word in words]
        if name == "timeslice":
            timeslices.append(Timeslice(*numbers))
        elif name == "link":
            timeslices[-1].links.append(Link(*numbers))
        elif name in ("microslice", "headless"):
            epoch = numbers[0] if numbers else 0
            head = struct.pack("<I", 5 << 29) + epoch_word(epoch) if name == "microslice" else b""
            timeslices[-1].links[-1].microslices.append(Microslice(epoch, head))
        else:
            timeslices[-1].links[-1].microslices[-1].content += CONTENTS[name](*numbers)
    return timeslices


def class_info(version: int, is_first: bool = True) -> bytes:
    return struct.pack("<BI", 0, version) if is_first else b""


def header(archive_type: int) -> bytes:
    boost = struct.pack("<Q22sH4BI", 22, b"serialization::archive", 18, 4, 8, 4, 8, 1)
    return boost + class_info(1) + struct.pack("<IqQQ", archive_type, 0, 0, 0)


def descriptor(link: Link, microslice: Microslice, offset: int) -> bytes:
    start = START_NS + EPOCH_NS * microslice.epoch
    identity = struct.pack("<BBHHBB", 0xDD, 1, link.equipment, 0, link.system, link.version)
    return identity + struct.pack("<QIIQ", start, 0, len(microslice.content), offset)


def block(link: Link) -> bytes:
    descriptors = contents = b""
    for microslice in link.microslices:
        descriptors += descriptor(link, microslice, len(contents))
        contents += microslice.content
    return descriptors + contents


def timeslice_record(index: int, timeslice: Timeslice) -> bytes:
    is_first, count = index == 0, len(timeslice.links)
    start = START_NS if timeslice.duration else 0
    record = class_info(0, is_first) + class_info(2, is_first)
    record += struct.pack("<QQQI", index, start, EPOCH_NS * timeslice.duration, 0)
    record += struct.pack("<QII", index, timeslice.core, count)
    record += class_info(0, is_first) + struct.pack("<QI", count, 0)
    for link in timeslice.links:
        record += struct.pack("<Q", len(block(link))) + block(link)
    record += class_info(0, is_first) + struct.pack("<QI", count, 0) + class_info(0, is_first)
    for link in timeslice.links:
        record += struct.pack("<4Q", index, 0, len(block(link)), len(link.microslices))
    return record


def microslice_records(link: Link) -> bytes:
    records = 2 * class_info(0)
    for microslice in link.microslices:
        records += descriptor(link, microslice, 0)
        records += struct.pack("<Q", len(microslice.content)) + microslice.content
    return records


def main() -> None:
    path, timeslices = Path(sys.argv[1]), parse(sys.stdin.read())
    if path.suffix == ".msa":
        path.write_bytes(header(1) + microslice_records(timeslices[0].links[0]))
    else:
        records = (timeslice_record(*item) for item in enumerate(timeslices))
        path.write_bytes(header(0) + b"".join(records))


if __name__ == "__main__":
    main()
