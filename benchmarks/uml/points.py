# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The points of the sweep, and the ratios that are taken from them."""

import itertools
from dataclasses import dataclass, replace

# XTS and CBC use AES. The cascade is three volumes, one on top of another.
XTS, CBC, ECRYPTFS, CASCADE = "xts", "cbc", "ecryptfs", "cascade"
OTHER_CIPHERS = ("serpent", "twofish", "camellia", "sm4")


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
    """A path over stock at one point: in speed, or for a CPU saving in bytes a CPU-second."""

    point: Point
    target: float
    cpu_saving: bool = False
    path: str = "always"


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
# The targets are in the order of OTHER_CIPHERS.
CIPHER_RATIOS = {
    "read": (Point(), (3.5, 4.5, 2.7, 5)),
    "write_volumes": (Point(writes=True, volumes=7), (2.7, 3.5, 2, 4)),
    "read_512": (Point(sector=512, depth=4), (2, 2.5, 1.6, 2.7)),
    "read_one_job": (Point(many=False), (7, 10, 6, 10)),
    "cpu_saving": (Point(), (3.5, 5, 2.7, 5)),
}
RATIOS |= {
    f"{cipher}_{key}": Ratio(replace(point, stack=cipher), targets[i], key == "cpu_saving", "auto")
    for i, cipher in enumerate(OTHER_CIPHERS)
    for key, (point, targets) in CIPHER_RATIOS.items()
}
RATIOS["cascade_read"] = Ratio(Point(CASCADE, sector=512, depth=4), 2.2, path="auto")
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
    for cipher in OTHER_CIPHERS:
        points += [Point(cipher, writes=writes, workqueues=True) for writes in both]
        points += [Point(cipher, kib=4, depth=1, many=False)]
    points += [Point(CASCADE, sector=512, depth=4, workqueues=True)]
    return list(dict.fromkeys(points))
