"""What the benchmark needs to know about the machine."""

from __future__ import annotations

import os
import platform
from pathlib import Path


def usable_cores() -> list[int]:
    """One CPU number for each physical core that this process may run on."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(cores.values())


def usable_cpus() -> list[int]:
    """All CPU numbers: those of usable_cores, then the cores' other hardware threads."""
    cores = usable_cores()
    return cores + sorted(os.sched_getaffinity(0) - set(cores))


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def file_system(folder: Path) -> str:
    """The type of the file system that holds `folder`."""
    found, longest = "unknown", 0
    resolved = folder.resolve()
    for line in Path("/proc/self/mounts").read_text().splitlines():
        _, mount_point, kind, *_ = line.split()
        if Path(mount_point) in (resolved, *resolved.parents) and len(mount_point) >= longest:
            found, longest = kind, len(mount_point)
    return found


def describe(folder: Path) -> str:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{processor()}, {len(usable_cores())} usable cores, {memory / 2**30:.0f} GiB, "
        f"Linux {platform.release()}, {file_system(folder)}, load {os.getloadavg()[0]:.1f}"
    )
