"""What a process uses, as the kernel counts it, so that every engine is measured alike."""

import os
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

# The time of a compiler thread that has ended could not be told from the rest.
KEEP_JIT_THREADS = "-XX:-UseDynamicNumberOfCompilerThreads"


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_rss_mb: float
    broker_cpu_seconds: float = 0


def measure(work: Callable[[], object], pid: int, broker_pid: int | None = None) -> Usage:
    def broker_seconds() -> float:
        return cpu_seconds(broker_pid) if broker_pid else 0

    engine, broker, started = cpu_seconds(pid), broker_seconds(), time.monotonic()
    work()
    return Usage(
        cpu_seconds(pid) - engine,
        time.monotonic() - started,
        peak_rss_mb(pid),
        broker_seconds() - broker,
    )


def median(runs: list[Usage]) -> Usage:
    return Usage(*map(statistics.median, zip(*map(astuple, runs), strict=True)))


def cpu_seconds(pid: int) -> float:
    """User and system time of all its threads, ended or not, but for a JVM's JIT compilers."""
    ticks = _ticks(Path(f"/proc/{pid}/stat").read_text())
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # the thread has just ended
            if " CompilerThre)" in (stat := (thread / "stat").read_text()):
                ticks -= _ticks(stat)
    return ticks / os.sysconf("SC_CLK_TCK")


def _ticks(stat: str) -> int:
    user, system = stat.rpartition(")")[2].split()[11:13]
    return int(user) + int(system)


def peak_rss_mb(pid: int) -> float:
    kibibytes = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return int(kibibytes) * 1024 / 1e6
