# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Measures one point on every path, and checks its data."""

import contextlib
import json
import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from . import points, stacks
from .guest import MODULE, BenchError, Guest, Worker
from .neighbour import Frames
from .points import ECRYPTFS, FILE, FIO, TREE, Point

STOCK, AUTO, ALWAYS, AES = PATHS = ("stock", "auto", "always", "aes")
# `auto` with nothing else on the GPU, at a point that has a neighbour.
ALONE = "alone"
DRIVERS = {STOCK: stacks.STOCK, AUTO: stacks.OURS, ALWAYS: stacks.OURS, AES: stacks.STOCK}
BENCH = "/sys/module/bench/parameters"
RAMP_MS = 15
REASONS = "sooner,late,ring_full,crowded"
# `auto` starts afresh whenever it is set, and gets this long to find its path.
AUTO_WARM_UP_MS = 150
# Slow and intermittent loads take so many times as long to show their rate.
PATIENCE_FOR_SLOW_LOADS = 3
# Beside a neighbour: so long to settle, and then so long for its frames. A game has few of those.
SETTLING_MS, FRAMES_MS, GAME_FACTOR = 700, 1500, 3
# The standard error at which a mean is steady: beside stock's, and far from it.
STEADY, STEADY_APART = 0.007, 0.025


@dataclass(frozen=True)
class Effort:
    jobs: int
    turn_ms: int
    rounds: int
    most_rounds: int
    stop_worker: bool
    gpu: int


@dataclass
class Series:
    """The timed runs of one path at one point."""

    rates: list[float] = field(default_factory=list)
    cpu_ns: int = 0
    moved_bytes: int = 0
    offloaded_bytes: int = 0
    module_bytes: int = 0
    latencies_ns: Counter[int] = field(default_factory=Counter)
    requests: Counter[str] = field(default_factory=Counter)  # By the module's counter.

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


def _are_close(one: Series, other: Series) -> bool:
    return 0.8 < one.gbps / max(other.gbps, 1e-6) < 1.25


def _are_steady(one: Series, other: Series) -> bool:
    bound = STEADY if _are_close(one, other) else STEADY_APART
    return all(series.error <= bound * series.gbps for series in (one, other))


class Trial:
    """Runs loads at one point."""

    def __init__(self, guest: Guest, point: Point, effort: Effort) -> None:
        self._guest, self._point, self._effort = guest, point, effort
        self.jobs = effort.jobs if point.many else point.jobs
        slow = point.bursts or point.busy or point.disk == points.SATA or point.maker
        self._slowness = PATIENCE_FOR_SLOW_LOADS if slow else 1
        self._turn_ms = max(effort.turn_ms * min(self._slowness, 2), point.idle_ms + 2 * RAMP_MS)
        is_aes = point.stack in (ECRYPTFS, points.XTS, points.SOFT_XTS)
        self.paths = [path for path in PATHS if path != AES or not is_aes]

    def _select(self, path: str) -> None:
        if DRIVERS[path] == stacks.OURS:
            self._guest.run(f"echo {path} >/sys/module/gpucrypt/parameters/offload")

    def _prefix(self, path: str) -> str:
        point = stacks.with_aes(self._point) if path == AES else self._point
        return stacks.prefix(point, DRIVERS[path])

    def _load(self, path: str, ms: int, writes: bool, checked: int = 0, seed: int = 0) -> list[int]:
        point = self._point
        files = self.jobs if point.stack == ECRYPTFS else point.volumes
        words = [self._prefix(path), files, 2 if point.mixed else int(writes)]
        words += [point.kib << 10, point.depth, self.jobs, RAMP_MS, ms, checked, seed]
        words += points.DISKS[point.disk]
        bursts = (points.BURST_PAUSE_US, points.BURST_REQUESTS)
        words += bursts if point.bursts else (1000 * point.idle_ms, point.depth)
        other_kib, other_depth = points.BESIDE[point.beside]
        words += [other_kib << 10, other_depth]
        self._guest.run(f"echo {' '.join(map(str, words))} >{BENCH}/load")
        return [int(word) for word in self._guest.read(f"{BENCH}/load").split()]

    def _fio(self, path: str, ms: int) -> list[int]:
        """The same figures as a load's, with no CPU time. eCryptfs has no direct I/O."""
        point = self._point
        pattern = "write" if point.writes else "read"
        direct = point.stack != ECRYPTFS
        text = self._guest.run(
            f"fio --name=load --thread --filename={self._prefix(path)}0 --size=8m --rw={pattern} "
            f"--bs={point.kib}k --direct={direct:d} --time_based --runtime={ms}ms "
            "--ioengine=psync --disk_util=0 --output-format=json+ 2>/dev/null"
        )
        job = json.loads(text[text.index("{") :])["jobs"][0][pattern]
        latencies = [int(word) for pair in job["clat_ns"]["bins"].items() for word in pair]
        return [job["io_bytes"], job["runtime"] * 10**6, 0, 0, *latencies]

    def _counters(self) -> Counter[str]:
        lines = self._guest.run(
            f"for f in {MODULE}/stats/{{*offloaded,bytes_cpu,cpu_{{{REASONS}}}}}; "
            "do read -r n <$f; echo ${f##*/} $n; done"
        )
        return Counter({name: int(count) for name, count in map(str.split, lines.splitlines())})

    def time_run(self, path: str, series: Series, ms: int = 0) -> None:
        before, ms = self._counters(), ms or self._turn_ms
        if self._point.maker == FIO:
            figures = self._fio(path, ms)
        else:
            figures = self._load(path, ms, self._point.writes)
        moved, wall_ns, cpu_ns, _, *latencies = figures
        series.latencies_ns.update(dict(zip(latencies[::2], latencies[1::2])))
        counted = self._counters() - before
        offloaded, cpu = counted.pop("bytes_offloaded", 0), counted.pop("bytes_cpu", 0)
        # Another point's file system may write back a little at any time.
        if (offloaded + cpu > moved // 10) != (DRIVERS[path] == stacks.OURS):
            raise BenchError(f"the '{path}' volume has the wrong driver")
        series.rates.append(moved / wall_ns)
        series.cpu_ns += cpu_ns
        series.moved_bytes += moved
        series.offloaded_bytes += offloaded
        series.module_bytes += offloaded + cpu
        series.requests += counted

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

    @contextlib.contextmanager
    def prepared(self) -> Iterator[None]:
        """Its files have been written, and any other work is running."""
        point = self._point
        for path in self.paths if point.maker in (FILE, TREE) else ():
            self._load(path, 0, True, stacks.FILE_KIB // point.kib)
        if point.busy:
            self._guest.run(f"echo 1 >{BENCH}/hogs")
        yield
        if point.busy:
            self._guest.run(f"echo 0 >{BENCH}/hogs")

    def _compare(self, series: dict[str, Series]) -> None:
        """All but `always` take turns, until the means of `auto` and stock are steady."""
        self._select(AUTO)
        self._load(AUTO, AUTO_WARM_UP_MS * self._slowness, self._point.writes)
        order = [path for path in series if path != ALWAYS]
        least, pair = self._effort.rounds, (series[AUTO], series[STOCK])
        has_long_runs = self._point.maker == FIO or self._turn_ms >= 1000
        for done in range(least if has_long_runs else self._effort.most_rounds):
            if done >= least and (_are_steady(*pair) or (done > least and not _are_close(*pair))):
                break
            for path in order:
                if path != AES or done <= (0 if has_long_runs else least):
                    self.time_run(path, series[path])
            order.reverse()

    def measure(self, worker: Worker) -> dict[str, Series]:
        series = {path: Series() for path in self.paths}
        stopped = self._effort.stop_worker or self._point.stopped
        with worker.stopped(self._guest) if stopped else contextlib.nullcontext():
            self._compare(series)
        self._select(ALWAYS)
        self.time_run(ALWAYS, series[ALWAYS], max(self._turn_ms, 2 * self._effort.turn_ms))
        return series

    def measure_beside(
        self, neighbour: contextlib.AbstractContextManager[Callable[[], Frames]]
    ) -> tuple[dict[str, Series], dict[str, Frames]]:
        """Also returns its frames, beside the stock driver and beside `auto`."""
        series = {path: Series() for path in (STOCK, AUTO, ALONE)}
        factor = GAME_FACTOR if self._point.neighbour == points.GAME else 1
        self._select(AUTO)
        self._load(AUTO, SETTLING_MS, self._point.writes)
        self.time_run(AUTO, series[ALONE], FRAMES_MS // 2)
        with neighbour as frames:
            self.time_run(STOCK, series[STOCK], FRAMES_MS)
            alone = frames()
            self._load(AUTO, SETTLING_MS * factor, self._point.writes)
            frames()
            self.time_run(AUTO, series[AUTO], FRAMES_MS * factor)
            return series, {"frames_alone": alone, "frames_beside": frames()}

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
