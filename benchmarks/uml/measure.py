# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Measures one point on every path, and checks its data."""

import contextlib
import math
import statistics
from collections import Counter
from dataclasses import dataclass, field

from . import stacks
from .guest import BenchError, Guest, Worker
from .points import BESIDE, BURST_PAUSE_US, DISKS, ECRYPTFS, SATA, Point

STOCK, AUTO, ALWAYS, NULL = PATHS = ("stock", "auto", "always", "null")
DRIVERS = {STOCK: stacks.STOCK, AUTO: stacks.OURS, ALWAYS: stacks.OURS, NULL: stacks.NULL}
BENCH = "/sys/module/bench/parameters"
RAMP_MS = 15
# `auto` starts afresh whenever it is set, and gets this long to find its path.
AUTO_WARM_UP_MS = 150
# Slow and intermittent loads take so many times as long to show their rate.
PATIENCE_FOR_SLOW_LOADS = 3
# The standard error at which a mean is steady: beside stock's, and far from it.
STEADY, STEADY_APART = 0.007, 0.025


@dataclass(frozen=True)
class Effort:
    jobs: int
    turn_ms: int
    rounds: int
    most_rounds: int
    stop_worker: bool


@dataclass
class Series:
    """The timed runs of one path at one point."""

    rates: list[float] = field(default_factory=list)
    cpu_ns: int = 0
    moved_bytes: int = 0
    offloaded_bytes: int = 0
    module_bytes: int = 0
    latencies_ns: Counter[int] = field(default_factory=Counter)

    @property
    def gbps(self) -> float:
        return statistics.mean(self.rates)

    @property
    def error(self) -> float:
        """The standard error of that."""
        runs = len(self.rates)
        return statistics.stdev(self.rates) / math.sqrt(runs) if runs > 1 else 0.0

    def latency_us(self, quantile: float) -> float:
        left = quantile * self.latencies_ns.total()
        for ns, count in sorted(self.latencies_ns.items()):
            left -= count
            if left <= 0:
                return ns / 1000
        return 0.0


def _are_steady(one: Series, other: Series) -> bool:
    bound = STEADY if 0.8 < one.gbps / max(other.gbps, 1e-6) < 1.25 else STEADY_APART
    return all(series.error <= bound * series.gbps for series in (one, other))


class Trial:
    """Runs loads at one point."""

    def __init__(self, guest: Guest, point: Point, effort: Effort) -> None:
        self._guest, self._point, self._effort = guest, point, effort
        self.jobs = effort.jobs if point.many else point.jobs
        self._slowness = PATIENCE_FOR_SLOW_LOADS if point.bursts or point.disk == SATA else 1
        self.paths = [path for path in PATHS if path != NULL or point.stack != ECRYPTFS]

    def _select(self, path: str) -> None:
        if DRIVERS[path] == stacks.OURS:
            self._guest.run(f"echo {path} >/sys/module/gpucrypt/parameters/offload")

    def _load(self, path: str, ms: int, writes: bool, checked: int = 0, seed: int = 0) -> list[int]:
        point = self._point
        files = self.jobs if point.stack == ECRYPTFS else point.volumes
        words = [stacks.prefix(point, DRIVERS[path]), files, 2 if point.mixed else int(writes)]
        words += [point.kib << 10, point.depth, self.jobs, RAMP_MS, ms, checked, seed]
        other_kib, other_depth = BESIDE[point.beside]
        words += [*DISKS[point.disk], point.bursts * BURST_PAUSE_US, other_kib << 10, other_depth]
        self._guest.run(f"echo {' '.join(map(str, words))} >{BENCH}/load")
        return [int(word) for word in self._guest.read(f"{BENCH}/load").split()]

    def _traffic(self) -> tuple[int, int]:
        offloaded = self._guest.counter("bytes_offloaded")
        return offloaded, offloaded + self._guest.counter("bytes_cpu")

    def time_run(self, path: str, series: Series) -> None:
        offloaded, total = self._traffic()
        turn_ms = self._effort.turn_ms * min(self._slowness, 2)
        moved, wall_ns, cpu_ns, _, *latencies = self._load(path, turn_ms, self._point.writes)
        series.latencies_ns.update(dict(zip(latencies[::2], latencies[1::2])))
        offloaded_after, total_after = self._traffic()
        if (total_after != total) != (DRIVERS[path] == stacks.OURS):
            raise BenchError(f"the '{path}' volume has the wrong driver")
        series.rates.append(moved / wall_ns)
        series.cpu_ns += cpu_ns
        series.moved_bytes += moved
        series.offloaded_bytes += offloaded_after - offloaded
        series.module_bytes += total_after - total

    def _digest(self, path: str, seed: int) -> int:
        """Of what a write leaves on the disk, or of what a read returns."""
        point = self._point
        requests = max(3 * point.depth, 1024 // point.kib)
        if point.stack != ECRYPTFS:
            return self._load(path, 0, point.writes, requests, seed)[3]
        # Each file has a random key, so the stock driver does the other half.
        self._load(STOCK, 0, True, requests, seed + 1)
        self._load(path if point.writes else STOCK, 0, True, requests, seed)
        return self._load(STOCK if point.writes else path, 0, False, requests, seed)[3]

    def _sent(self) -> int:
        """Without work queues no request can wait, so every result may come late."""
        late = 0 if self._point.workqueues else self._guest.counter("cpu_late")
        return self._guest.counter("offloaded") + late

    def check_data(self) -> None:
        expected = self._digest(STOCK, 1)
        if expected == self._digest(STOCK, 3):
            raise BenchError("the check does not see the data")
        for path in (AUTO, ALWAYS):
            self._select(path)
            before = self._sent()
            if self._digest(path, 1) != expected:
                raise BenchError(f"WRONG DATA under offload={path}")
            if path == ALWAYS and self._sent() == before:
                raise BenchError("the worker served none of the check")

    def _compare(self, stock: Series, auto: Series) -> None:
        """The two alternate, until both means are steady."""
        self._select(AUTO)
        self._load(AUTO, AUTO_WARM_UP_MS * self._slowness, self._point.writes)
        order = [(STOCK, stock), (AUTO, auto)]
        for done in range(self._effort.most_rounds):
            if done >= self._effort.rounds and _are_steady(auto, stock):
                break
            for path, series in order:
                self.time_run(path, series)
            order.reverse()

    def _null(self, patient: bool) -> Series:
        self._guest.run(f"echo {int(patient)} >{BENCH}/patient")
        series = Series()
        self.time_run(NULL, series)
        return series

    def measure(self, worker: Worker) -> dict[str, Series]:
        effort = self._effort
        series = {path: Series() for path in self.paths}
        with worker.stopped(self._guest) if effort.stop_worker else contextlib.nullcontext():
            self._compare(series[STOCK], series[AUTO])
        self._select(ALWAYS)
        for _ in range(max(1, effort.rounds - 1)):
            self.time_run(ALWAYS, series[ALWAYS])
        if NULL in series:
            series[NULL] = max(self._null(False), self._null(True), key=lambda one: one.gbps)
        return series

    def profile(self, path: str) -> dict[str, float]:
        """Each busy function's share of all the CPUs' time."""
        self._select(path)
        self._load(path, AUTO_WARM_UP_MS * (path == AUTO), self._point.writes)
        self._guest.run(f"echo 1 >{BENCH}/profile")
        self._load(path, 4 * self._effort.turn_ms, self._point.writes)
        self._guest.run(f"echo 0 >{BENCH}/profile")
        rows = [line.split(" ", 1) for line in self._guest.read(f"{BENCH}/profile").splitlines()]
        shares: dict[str, float] = {}
        for samples, function in rows[1:]:
            shares[function] = shares.get(function, 0) + int(samples) / int(rows[0][0])
        return shares
