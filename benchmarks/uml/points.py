# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The points of the sweep, and the ratios that are taken from them."""

import itertools
from dataclasses import dataclass, replace

XTS, CBC, ECRYPTFS = "xts", "cbc", "ecryptfs"


@dataclass(frozen=True)
class Point:
    """The defaults are the usual load. `many` is a job on every CPU; otherwise there is one."""

    stack: str = XTS
    writes: bool = False
    kib: int = 64
    depth: int = 32
    many: bool = True
    sector: int = 4096
    workqueues: bool = False
    volumes: int = 1

    @property
    def name(self) -> str:
        words = [self.stack, "write" if self.writes else "read", f"{self.kib}k"]
        words += [f"depth{self.depth}", "many" if self.many else "one"]
        if self.stack != ECRYPTFS:
            words += [f"sector{self.sector}", "default" if self.workqueues else "noqueue"]
        return "-".join(words + ([f"{self.volumes}volumes"] if self.volumes > 1 else []))


@dataclass(frozen=True)
class Ratio:
    """`always` over stock at one point: in speed, or for a CPU saving in bytes a CPU-second."""

    point: Point
    target: float
    cpu_saving: bool = False


CBC_VOLUMES = Point(CBC, writes=True, volumes=7)
# The targets are for an H100 or H200 host with 16 cores.
RATIOS = {
    "xts_read": Ratio(Point(), 0.55),
    "xts_read_default_flags": Ratio(Point(workqueues=True), 0.55),
    "xts_read_512": Ratio(Point(sector=512, depth=4), 0.30),
    "xts_read_one_job": Ratio(Point(many=False), 0.75),
    "xts_write_volumes": Ratio(Point(writes=True, volumes=7), 0.45),
    "cbc_write_volumes": Ratio(CBC_VOLUMES, 1.8),
    "cbc_cpu_saving": Ratio(CBC_VOLUMES, 2.0, cpu_saving=True),
}
AUTO_TARGETS = {"auto_over_stock": 0.96, "auto_over_stock_median": 0.99, "auto_over_best": 0.90}


def sweep() -> list[Point]:
    """Every combination for XTS with large sectors' usual sizes, and a choice of the rest."""
    both = (False, True)
    points = [ratio.point for ratio in RATIOS.values()]
    for writes, many in itertools.product(both, both):
        base = Point(writes=writes, many=many)
        lone = replace(base, kib=4, depth=1)
        for sector, workqueues in itertools.product((4096, 512), both):
            # Each job's deep queue has 512 sectors.
            points.append(replace(base, sector=sector, workqueues=workqueues, depth=sector // 128))
            points.append(replace(lone, sector=sector, workqueues=workqueues))
        points.append(replace(base, kib=4, depth=128) if many else replace(lone, kib=64))
        points.append(replace(base, kib=16) if many else replace(lone, kib=16))
        points.append(replace(base, stack=CBC))
        points.append(replace(lone, stack=ECRYPTFS, kib=64 if many else 4))
    cbc = Point(CBC, writes=True)
    points += [replace(cbc, workqueues=True), replace(cbc, sector=512, depth=4)]
    points += [replace(cbc, kib=4, depth=1, many=False)]
    return list(dict.fromkeys(points))
