"""Reads clusters and hits with h5py alone, as docs/hits.md describes them.

usage: read_hits.py rows FILE | residuals FILE TRUE.csv | events FILE LOW HIGH
                    | kept FILE [--nothing-else]
"""

import csv
import hashlib
import json
import sys

import h5py
import numpy as np


def columns(file, table):
    return {name: data[:] for name, data in file[table].items() if name != "addresses"}


def timeslice_of_rows(file, table):
    counts = file[f"timeslices/{table}_count"][:].astype(int)
    return np.repeat(np.arange(len(counts)), counts)


def rows(file):
    """A checksum of each column, which the order of its rows changes."""
    for table in ("clusters", "hits"):
        for name, values in columns(file, table).items():
            print(table, name, hashlib.sha256(values.tobytes()).hexdigest())


def residuals(file, truth):
    hits = columns(file, "hits")
    timeslices = timeslice_of_rows(file, "hits")
    addresses = file["hits/addresses"][:][hits["module"]]
    found, tracks = [], 0
    with open(truth, newline="") as lines:
        for true in csv.DictReader(lines):
            tracks += 1
            off = np.array([hits[name] - float(true[name]) for name in ("x", "y", "z", "time")])
            near = (abs(off) < np.array([[0.012], [0.1], [0.001], [20]])).all(axis=0)
            near &= (timeslices == int(true["timeslice"])) & (addresses == int(true["address"], 16))
            if near.any():
                found.append(min(off.T[near], key=lambda one: abs(one[0]) + abs(one[1]) / 10))
    x, y, _, time = np.sqrt((np.array(found) ** 2).mean(axis=0))
    efficiency = len(found) / tracks
    print(json.dumps({"tracks": tracks, "efficiency": efficiency, "x": x, "y": y, "time": time}))


def rows_in(ranges, chosen):
    pairs = zip(ranges["hits_first"][chosen], ranges["hits_count"][chosen])
    return [row for first, count in pairs for row in range(first, first + count)]


def events(file, low, high):
    """Checks each event's hits, and prints how many lie in any."""
    hits, ranges, triggers = (columns(file, table) for table in ("hits", "event_hits", "events"))
    timeslices, seen = timeslice_of_rows(file, "hits"), set()
    for row, (timeslice, time) in enumerate(zip(triggers["timeslice"], triggers["time"])):
        number = row - np.searchsorted(triggers["timeslice"], timeslice)
        own = (ranges["timeslice"] == timeslice) & (ranges["event"] == number)
        within = (hits["time"] >= time + float(low)) & (hits["time"] <= time + float(high))
        assert rows_in(ranges, own) == list(np.flatnonzero(within & (timeslices == timeslice)))
        assert (ranges["time"][own] == time).all() and (ranges["hits_count"][own] > 0).all()
        assert (ranges["module"][own] == hits["module"][ranges["hits_first"][own]]).all()
        seen.update(rows_in(ranges, own))
    print(len(seen))


def kept(file, nothing_else=None):
    """Prints the hits of events, with the values of their clusters in place of the numbers."""
    hits, clusters, ranges = (columns(file, table) for table in ("hits", "clusters", "event_hits"))
    hit_timeslices, timeslices = (timeslice_of_rows(file, table) for table in ("hits", "clusters"))
    chosen, used = sorted(set(rows_in(ranges, slice(None)))), set()
    for row in chosen:
        values = [hits[name][row] for name in hits if name not in ("front", "back")]
        module = (timeslices == hit_timeslices[row]) & (clusters["module"] == hits["module"][row])
        for side, name in enumerate(("front", "back")):
            cluster = np.flatnonzero(module & (clusters["side"] == side))[hits[name][row]]
            used.add(cluster)
            values += [column[cluster] for column in clusters.values()]
        print(*values)
    if nothing_else:
        assert len(chosen) == len(hits["time"]) and len(used) == len(clusters["time"])


if __name__ == "__main__":
    with h5py.File(sys.argv[2]) as opened:
        action = {"rows": rows, "residuals": residuals, "events": events, "kept": kept}[sys.argv[1]]
        action(opened, *sys.argv[3:])
