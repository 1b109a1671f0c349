"""What a process uses, as the kernel counts it, so that every engine is measured alike."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_rss_mb: float
    broker_cpu_seconds: float = 0


def measure(work: Callable[[], None], pid: int, broker_pid: int) -> Usage:
    engine, broker, started = cpu_seconds(pid), cpu_seconds(broker_pid), time.monotonic()
    work()
    return Usage(
        cpu_seconds(pid) - engine,
        time.monotonic() - started,
        peak_rss_mb(pid),
        cpu_seconds(broker_pid) - broker,
    )


def median(runs: list[Usage]) -> Usage:
    return Usage(*map(statistics.median, zip(*map(astuple, runs), strict=True)))


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads, those that have ended included."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_rss_mb(pid: int) -> float:
    kibibytes = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kibibytes) * 1024 / 1e6
