"""Prints timings as they arrive, and the table of results at the end."""

from __future__ import annotations

from dataclasses import dataclass, field

from runner import STAGES, Archive, Timing

TIMING_ROW = "{:<52}{:>8}{:>7}{:>9}" + "{:>8}" * len(STAGES) + "{:>7}"
RESULT_ROW = "{:<66}{:>14}{:>16}  {}"


@dataclass(frozen=True)
class Target:
    value: float
    at_most: bool = False

    def is_met(self, measured: float) -> bool:
        return measured <= self.value if self.at_most else measured >= self.value


@dataclass
class Report:
    results: list[str] = field(default_factory=list)
    tables: list[list[str]] = field(default_factory=list)

    def start_timings(self) -> None:
        print("\n" + TIMING_ROW.format("", "seconds", "GB/s", "Mdigi/s", *STAGES, "MiB"))

    def timing(self, label: str, archive: Archive, timing: Timing) -> None:
        stages = (f"{timing.stages[name]:.3f}" if name in timing.stages else "-" for name in STAGES)
        row = TIMING_ROW.format(
            label,
            f"{timing.seconds:.3f}",
            f"{archive.sts_bytes / timing.seconds / 1e9:.2f}",
            f"{archive.digis / timing.seconds / 1e6:.1f}",
            *stages,
            f"{timing.peak_bytes / 2**20:.0f}",
        )
        print(row, flush=True)

    def result(self, label: str, measured: float, unit: str, target: Target | None = None) -> None:
        goal = verdict = ""
        if target:
            goal = f"{'<=' if target.at_most else '>='} {target.value:g} {unit}"
            verdict = "met" if target.is_met(measured) else "MISSED"
        digits = 0 if measured >= 100 else 2
        self.results.append(
            RESULT_ROW.format(label, f"{measured:.{digits}f} {unit}", goal, verdict)
        )

    def not_measured(self, label: str, reason: str) -> None:
        self.results.append(RESULT_ROW.format(label, "not measured", "", reason))

    def finish(self) -> None:
        for rows in self.tables:
            print("", *rows, sep="\n")
        print("\n" + RESULT_ROW.format("", "measured", "target", "").rstrip())
        for row in self.results:
            print(row.rstrip())
