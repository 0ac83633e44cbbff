"""check_events.py ALL.h5 KEPT.h5 DETECTOR=LOW,HIGH...

Checks that each event's ranges in the first file are its windows, and that the second has the same
events with only their digis, each once. A detector that is not named has no window.
"""

import sys

import h5py
import numpy

whole, kept = (h5py.File(path) for path in sys.argv[1:3])
windows = dict(word.split("=") for word in sys.argv[3:])
times, timeslices = whole["events/time"][:], whole["events/timeslice"][:]
assert len(times) > 0 and len(whole["timeslices/index"]) == 1 and not timeslices.any()
assert numpy.array_equal(times, kept["events/time"])
for name in ("sts", "bmon", "tof", "much", "trd", "trd2d", "rich"):
    group, prefix = ("digis", "events/") if name == "sts" else (name, f"events/{name}_")
    low, high = map(float, windows.get(name, "1,0").split(","))
    digi_times = whole[f"{group}/time"][:].astype(float)
    firsts = numpy.searchsorted(digi_times, times + low, "left")
    counts = numpy.maximum(numpy.searchsorted(digi_times, times + high, "right") - firsts, 0)
    filled = counts > 0
    in_event = numpy.zeros(len(digi_times), bool)
    for first, count in zip(firsts, counts):
        in_event[first:first + count] = True
    assert filled.any() == (name in windows), name
    for file, rows in ((whole, firsts[filled]), (kept, in_event.cumsum()[firsts[filled]] - 1)):
        assert numpy.array_equal(file[f"{prefix}count"], counts), name
        assert numpy.array_equal(file[f"{prefix}first"][:][filled], rows), name
    for column, values in whole[group].items():
        if column != "addresses":
            assert numpy.array_equal(values[:][in_event], kept[group][column]), (name, column)
