# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sets up the guest, and measures the points in turn."""

import dataclasses
import re
from collections.abc import Callable
from pathlib import Path

from . import report, stacks
from .arrays import ArrayTrial
from .guest import BenchError, Guest, Worker, has_huge_pages
from .measure import Effort, Trial
from .points import ARRAYS, OTHER_CIPHERS, Point

FAULT_COUNTERS = ("replayed", "timeouts", "mismatches")


def _best_driver(guest: Guest, name: str) -> str:
    entry = rf"name +: {re.escape(name)}\ndriver +: (.*)\n.*\npriority +: (\d+)"
    drivers = re.findall(entry, guest.run("cat /proc/crypto"))
    return str(max(drivers, key=lambda driver: int(driver[1]))[0])


def set_up(guest: Guest, worker: Worker, points: list[Point], effort: Effort) -> report.Json:
    """Returns a report that has no points yet."""
    encrypted = [point for point in points if point.stack not in ARRAYS]
    for module in guest.run("echo /aesni.ko /x86_*.ko /bench.ko").split():
        guest.run(f"insmod {module}")
    for driver in (stacks.STOCK, stacks.NULL):
        stacks.open_all(guest, encrypted, driver, effort.jobs)
    names = ["xts(aes)", "cbc(aes)", *(f"ecb({cipher})" for cipher in OTHER_CIPHERS)]
    peers = ", ".join(_best_driver(guest, name) for name in names)
    guest.run("insmod /gpucrypt.ko")
    guest.run("insmod /gpucrypt-raid.ko")
    stacks.open_all(guest, encrypted, stacks.OURS, effort.jobs)
    worker.attach(guest)

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = {
        "kernel": f"User-Mode Linux {guest.run('uname -r')}, not bare metal",
        "cpu": f"{cpu[1] if cpu else 'unknown'}, {effort.jobs} used",
        "engine": worker.offer["engine"],
        "device": worker.offer["device"],
        "peers": peers,
    }
    warnings = []
    if worker.offer["engine"] != "cuda":
        warnings.append("the emulated engine says nothing about a GPU's speed")
    if not has_huge_pages():
        warnings.append("the guest's memory has no huge pages, which slows every path: run as root")
    settings = dataclasses.asdict(effort)
    return {"hardware": hardware, "settings": settings, "warnings": warnings, "points": []}


def measure(
    guest: Guest,
    points: list[Point],
    effort: Effort,
    profiled: list[str],
    take: Callable[[report.Json], None],
) -> None:
    for point in points:
        trial = (ArrayTrial if point.stack in ARRAYS else Trial)(guest, point, effort)
        trial.check_data()
        row = report.describe(point, trial.jobs, trial.measure())
        if profiled:
            paths = [path for path in profiled if path in trial.paths]
            row["profiles"] = {path: trial.profile(path) for path in paths}
        if faults := [name for name in FAULT_COUNTERS if guest.counter(name)]:
            raise BenchError(f"{point.name}: the module counted {', '.join(faults)}")
        guest.check_log()
        take(row)
