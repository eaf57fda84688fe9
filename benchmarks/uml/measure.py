# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Measures one point on every path, and checks its data."""

import math
import statistics
from dataclasses import dataclass, field

from . import stacks
from .guest import BenchError, Guest
from .points import ECRYPTFS, Point

STOCK, AUTO, ALWAYS, NULL = PATHS = ("stock", "auto", "always", "null")
DRIVERS = {STOCK: stacks.STOCK, AUTO: stacks.OURS, ALWAYS: stacks.OURS, NULL: stacks.NULL}
BENCH = "/sys/module/bench/parameters"
RAMP_MS = 15
# `auto` starts afresh whenever it is set, and gets this long to find its path.
AUTO_WARM_UP_MS = 150
STEADY = 0.007


@dataclass(frozen=True)
class Effort:
    jobs: int
    turn_ms: int
    rounds: int
    most_rounds: int


@dataclass
class Series:
    """The timed runs of one path at one point."""

    rates: list[float] = field(default_factory=list)
    cpu_ns: int = 0
    moved_bytes: int = 0
    offloaded_bytes: int = 0
    module_bytes: int = 0

    @property
    def gbps(self) -> float:
        return statistics.mean(self.rates)

    @property
    def error(self) -> float:
        """The standard error of that."""
        runs = len(self.rates)
        return statistics.stdev(self.rates) / math.sqrt(runs) if runs > 1 else 0.0


class Trial:
    """Runs loads at one point."""

    def __init__(self, guest: Guest, point: Point, effort: Effort) -> None:
        self._guest, self._point, self._effort = guest, point, effort
        self.jobs = effort.jobs if point.many else 1
        self.paths = [path for path in PATHS if path != NULL or point.stack != ECRYPTFS]

    def _select(self, path: str) -> None:
        if DRIVERS[path] == stacks.OURS:
            self._guest.run(f"echo {path} >/sys/module/gpucrypt/parameters/offload")

    def _load(self, path: str, ms: int, writes: bool, checked: int = 0, seed: int = 0) -> list[int]:
        point = self._point
        files = self.jobs if point.stack == ECRYPTFS else point.volumes
        words = [stacks.prefix(point, DRIVERS[path]), files, int(writes), point.kib << 10]
        words += [point.depth, self.jobs, RAMP_MS, ms, checked, seed]
        self._guest.run(f"echo {' '.join(map(str, words))} >{BENCH}/load")
        return [int(word) for word in self._guest.read(f"{BENCH}/load").split()]

    def _traffic(self) -> tuple[int, int]:
        offloaded = self._guest.counter("bytes_offloaded")
        return offloaded, offloaded + self._guest.counter("bytes_cpu")

    def time_run(self, path: str, series: Series) -> None:
        offloaded, total = self._traffic()
        moved, wall_ns, cpu_ns, _ = self._load(path, self._effort.turn_ms, self._point.writes)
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

    def check_data(self) -> None:
        expected = self._digest(STOCK, 1)
        if expected == self._digest(STOCK, 3):
            raise BenchError("the check does not see the data")
        for path in (AUTO, ALWAYS):
            self._select(path)
            before = self._traffic()[0]
            if self._digest(path, 1) != expected:
                raise BenchError(f"WRONG DATA under offload={path}")
            if path == ALWAYS and self._traffic()[0] == before:
                raise BenchError("the worker served none of the check")

    def _compare(self, series: dict[str, Series], path: str, rounds: int, most: int) -> None:
        """The path and the stock driver alternate, until both means are steady."""
        self._select(path)
        self._load(path, AUTO_WARM_UP_MS if path == AUTO else 0, self._point.writes)
        order = [STOCK, path]
        for done in range(most):
            if done >= rounds and all(series[p].error <= STEADY * series[p].gbps for p in order):
                break
            for each in order:
                self.time_run(each, series[each])
            order.reverse()

    def _null(self, patient: bool) -> Series:
        self._guest.run(f"echo {int(patient)} >{BENCH}/patient")
        series = Series()
        self.time_run(NULL, series)
        return series

    def measure(self) -> dict[str, Series]:
        effort = self._effort
        series = {path: Series() for path in self.paths}
        self._compare(series, AUTO, effort.rounds, effort.most_rounds)
        self._compare(series, ALWAYS, effort.rounds, effort.rounds)
        if NULL in series:
            series[NULL] = max(self._null(False), self._null(True), key=lambda one: one.gbps)
        return series

    def profile(self, path: str) -> dict[str, float]:
        """Each busy function's share of all the CPUs' time."""
        self._select(path)
        self._guest.run(f"echo 1 >{BENCH}/profile")
        self._load(path, 4 * self._effort.turn_ms, self._point.writes)
        self._guest.run(f"echo 0 >{BENCH}/profile")
        rows = [line.split(" ", 1) for line in self._guest.read(f"{BENCH}/profile").splitlines()]
        shares: dict[str, float] = {}
        for samples, function in rows[1:]:
            shares[function] = shares.get(function, 0) + int(samples) / int(rows[0][0])
        return shares
