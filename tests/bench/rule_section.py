"""CbmRoot's two rule sets beside the plain rules."""

from __future__ import annotations

from dataclasses import replace

from report import Target
from runner import DEFAULT_MODE, Timing, best_of
from sections import NO_SYNC, Bench

RATE_TARGET = Target(0.5)
# The settings of mCBM run 2391: the parameter files, and the other options.
RULE_SETS = {
    "production": (
        {
            "--readout": "mStsPar.par",
            "--mask": "sts_mask_channels.par",
            "--walk": "mStsAsicTimeWalk.par",
        },
        ["--time-offset=-970", "--adc-cut", "1:1,2:1,3:1,4:1", "--duplicates", "time"],
    ),
    "cbmreco": (
        {
            "--readout": "StsReadout_mcbm2022.yaml",
            "--mask": "StsChannelMaskSet_mcbm2022.yaml",
            "--walk": "StsWalkMap_mcbm2022.yaml",
        },
        [],
    ),
}


def find_options(bench: Bench, name: str) -> list[str]:
    """Raises FileNotFoundError with the name of a parameter file that no folder has."""
    files, options = RULE_SETS[name]
    words = ["--rules", name, *options]
    for option, file in files.items():
        found = [folder / file for folder in bench.parameters if (folder / file).is_file()]
        if not found:
            raise FileNotFoundError(file)
        words += [option, str(found[0])]
    return words


def rules(bench: Bench) -> None:
    """the default mode and the corrected rules against verbatim plain ones, on one core without output"""
    runner, settings = bench.runner, {"plain": [], "default mode": [DEFAULT_MODE]}
    for name in RULE_SETS:
        try:
            settings[name] = find_options(bench, name)
        except FileNotFoundError as file:
            bench.report.not_measured(f"1 core, rate of {name} / plain", f"needs {file}")
    archives = {
        name: replace(bench.archive, digis=runner.count(bench.archive, options))
        for name, options in settings.items()
    }
    # In turn, so that a drift of the machine hits all alike.
    timings: dict[str, list[Timing]] = {name: [] for name in settings}
    for _ in range(runner.runs):
        for name, options in settings.items():
            timings[name].append(runner.unpack_once(archives[name], 1, [*NO_SYNC, *options]))
    best = {name: best_of(runs) for name, runs in timings.items()}
    for name, timing in best.items():
        label = f"1 core, no output, {name}, {archives[name].digis:,} digis"
        bench.report.timing(label, archives[name], timing)
        if name != "plain":
            ratio = best["plain"].seconds / timing.seconds
            bench.result(f"1 core, rate of {name} / plain", ratio, "x", RATE_TARGET)
