"""Read /events with nothing but h5py, check each range against the digis, and print the events.

usage: read_events.py FILE W,N,D,lo,hi

The last line tells how many events are empty, how many share digis with the one before, and how
many digis lie in an event and in none.
"""

import sys
from bisect import bisect_left, bisect_right

import h5py

TYPES = {"timeslice": "u8", "time": "f8", "first": "u8", "count": "u8"}


def print_events(file: h5py.File, low: float, high: float) -> None:
    for name, expected in TYPES.items():
        assert file["events"][name].dtype == expected, name
    times = file["digis/time"][:].tolist()
    indices, firsts, counts = (
        file["timeslices"][name][:].tolist() for name in ("index", "first", "count")
    )
    covered: set[int] = set()
    empty = overlapping = 0
    print("timeslice,time,digis")
    for row, time, first, count in zip(*(file["events"][name][:].tolist() for name in TYPES)):
        bounds = (firsts[row], firsts[row] + counts[row])
        assert first == bisect_left(times, time + low, *bounds), (row, time)
        assert first + count == bisect_right(times, time + high, *bounds), (row, time)
        empty += count == 0
        overlapping += count > 0 and first in covered
        covered.update(range(first, first + count))
        print(f"{indices[row]},{time:.1f},{count}")
    outside = len(times) - len(covered)
    print(f"empty={empty} overlapping={overlapping} inside={len(covered)} outside={outside}")


if __name__ == "__main__":
    with h5py.File(sys.argv[1]) as digi_file:
        print_events(digi_file, *map(float, sys.argv[2].split(",")[3:]))
