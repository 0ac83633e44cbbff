"""Prints the number of digis and their mean ADC for each timeslice of a digi file.

    python3 count_digis.py digis.h5
"""

import sys

import h5py


def main(path: str) -> None:
    with h5py.File(path, "r") as file:
        timeslices = file["timeslices"]
        for index, first, count in zip(*(timeslices[name][:] for name in ("index", "first", "count"))):
            adc = file["digis/adc"][first : first + count]  # reads only this timeslice
            print(f"timeslice {index}: {count} digis, mean ADC {adc.mean() if count else 0:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: count_digis.py DIGIS.h5")
    main(sys.argv[1])
