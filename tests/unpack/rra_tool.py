"""The .rra format once more, for the tests.

records FILE      print what follows the header
make FILE late    write an empty timeslice 7, and a timeslice 8 with two STS digis
make FILE others  the same among digis of all other systems
make FILE NUMBER  the same with elements in that field, from 9 to 16
"""

import struct
import sys
from pathlib import Path

HEADER = b"\x16\0\0\0\0\0\0\0serialization::archive\x12\0\4\x08\4\x08\1\0\0\0" + struct.pack(
    "<BIIIqQQ", 0, 2, 2, 0, 0, 0, 0
)
STS_DIGIS = bytes.fromhex("d404000081810118 ffffffffffffffff")
STS_FIELD = 3
DIGI_SIZES = {2: 16, 4: 15, 5: 16, 6: 16, 7: 20, 8: 20}
SAME_TYPE = {6: 5, 16: 15}


def records(data: bytes) -> bytes:
    at = 61
    for _ in ("host", "user"):
        at += 8 + struct.unpack_from("<Q", data, at)[0]
    return data[at:]


def make(content: str) -> bytes:
    seen: set[str] = set()

    def class_info(name: str) -> bytes:
        is_new = name not in seen
        seen.add(name)
        return bytes(5 * is_new)

    def field(number: int, index: int) -> bytes:
        kind = SAME_TYPE.get(number, number)
        count, elements = 0, b""
        if number == STS_FIELD and index == 8:
            count, elements = 2, STS_DIGIS
        # TRD digis come before those of the TRD2D, whose type they share.
        elif content == "others" and number in DIGI_SIZES and (number, index) != (5, 7):
            count, elements = 3, b"\xee" * 3 * DIGI_SIZES[number]
        elif content == str(number):
            count, elements = 3, b"\xee" * 99
        data = class_info(f"field {kind}") if number >= 10 else b""
        data += class_info(f"vector {kind}") + struct.pack("<QI", count, 0)
        data += class_info(f"element {kind}") + elements if count else b""
        if 10 <= number <= 13:
            parts = 2 if content == "others" else 0
            data += struct.pack("<Q", parts + 1) + bytes(8 * (parts + 1))
            data += struct.pack("<Q", parts) + b"\xee" * 4 * parts
        if number >= 14:
            name = b"reconstructed tracks" if content == "others" else b"no name"
            data += struct.pack("<Q", len(name)) + name
        return data

    data = HEADER
    for index in (7, 8):
        data += class_info("record") + struct.pack("<QQ", index, 1655500000000000001 + index)
        data += b"".join(field(number, index) for number in range(2, 17))
    return data


if __name__ == "__main__":
    path = Path(sys.argv[2])
    if sys.argv[1] == "records":
        sys.stdout.buffer.write(records(path.read_bytes()))
    else:
        path.write_bytes(make(sys.argv[3]))
