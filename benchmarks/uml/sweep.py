# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Sets up the guest, and measures a point in it."""

import re
from dataclasses import replace
from pathlib import Path

from . import neighbour, report, stacks
from .guest import BenchError, Guest, Worker, has_huge_pages
from .measure import Effort, Trial
from .points import OTHER_CIPHERS, SOFT_XTS, Point

FAULT_COUNTERS = ("replayed", "timeouts", "mismatches")


def _best_driver(guest: Guest, name: str) -> str:
    entry = rf"name +: {re.escape(name)}\ndriver +: (.*)\n.*\npriority +: (\d+)"
    drivers = re.findall(entry, guest.run("cat /proc/crypto"))
    return str(max(drivers, key=lambda driver: int(driver[1]))[0])


def set_up(guest: Guest, worker: Worker, points: list[Point], effort: Effort) -> report.Json:
    """Returns what a report says of the machine."""
    has_aes = points[0].stack != SOFT_XTS
    modules = "/aesni.ko /x86_*.ko /bench.ko" if has_aes else "/bench.ko"
    for module in guest.run(f"echo {modules}").split():
        guest.run(f"insmod {module}")
    stacks.open_all(guest, points, stacks.STOCK, effort.jobs)
    names = ["xts(aes)"]
    names += ["cbc(aes)", *(f"ecb({cipher})" for cipher in OTHER_CIPHERS)] if has_aes else []
    peers = ", ".join(_best_driver(guest, name) for name in names)
    guest.run("insmod /gpucrypt.ko")
    stacks.open_all(guest, points, stacks.OURS, effort.jobs)
    worker.attach(guest)

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = {
        "kernel": f"User-Mode Linux {guest.run('uname -r')}, not bare metal",
        "cpu": cpu[1] if cpu else "unknown",
        "engine": worker.offer["engine"],
        "device": worker.offer["device"],
        "peers": peers,
    }
    warnings = []
    if worker.offer["engine"] != "cuda":
        warnings.append("the emulated engine says nothing about a GPU's speed")
    if not has_huge_pages():
        warnings.append("the guest's memory has no huge pages, which slows every path: run as root")
    return {"hardware": hardware, "warnings": warnings}


def measure(
    kit: Path, guest: Guest, worker: Worker, point: Point, effort: Effort, profiled: list[str]
) -> report.Json:
    Trial(guest, replace(point, maker=""), effort).check_data()
    trial = Trial(guest, point, effort)
    with trial.prepared():
        if point.neighbour:
            series, frames = trial.measure_beside(neighbour.start(kit, effort.gpu, point.neighbour))
        else:
            series, frames = trial.measure(worker), {}
        row = report.describe(point, trial.jobs, series) | {"cpus": effort.jobs} | frames
        if profiled := [path for path in profiled if path in trial.paths]:
            row["profiles"] = {path: trial.profile(path) for path in profiled}
    if faults := [name for name in FAULT_COUNTERS if guest.counter(name)]:
        raise BenchError(f"the module counted {', '.join(faults)}")
    guest.check_log()
    return row
