# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The points of a default run, and the ratios that are taken from them."""

import itertools
from dataclasses import dataclass, replace
from enum import Enum

from .points import CASCADE, CBC, ECRYPTFS, NVME, OTHER_CIPHERS, PLAIN, SATA, SOFT_XTS, XTS, Point

BOTH = (False, True)
# KiB, and depth.
STREAM_SHAPES = ((1024, 8), (1024, 1), (128, 2), (64, 1))
EVERYDAY = replace(PLAIN, stack="serpent", disk=NVME)


class Of(Enum):
    SPEED = "ours over stock's"
    CPU_SAVING = "stock's CPU time a byte over ours"
    CPU_TIME = "our CPU time a byte over stock's"


@dataclass(frozen=True)
class Ratio:
    """Compares a path with the stock driver, as the geometric mean over some points."""

    points: tuple[Point, ...]
    of: Of = Of.SPEED
    path: str = "auto"


def streams(stack: str, sector: int, disk: str = NVME) -> tuple[Point, ...]:
    base = replace(EVERYDAY, stack=stack, sector=sector, disk=disk)
    shapes = itertools.product(BOTH, STREAM_SHAPES)
    return tuple(replace(base, writes=w, kib=kib, depth=depth) for w, (kib, depth) in shapes)


def _always(point: Point, of: Of = Of.SPEED) -> Ratio:
    return Ratio((point,), of, "always")


CBC_VOLUMES = Point(CBC, writes=True, volumes=7)
CIPHER_LOADS = {
    "read": Point(),
    "write_volumes": Point(writes=True, volumes=7),
    "read_512": Point(sector=512, depth=4),
    "read_one_job": Point(many=False),
}
RATIOS = {
    "stream_cascade": Ratio(streams(CASCADE, 512)),
    "stream_serpent_512": Ratio(streams("serpent", 512)),
    "stream_twofish_512": Ratio(streams("twofish", 512)),
    "stream_serpent": Ratio(streams("serpent", 4096)),
    "disk_bound_cpu": Ratio(streams("serpent", 4096, SATA), Of.CPU_TIME),
    "cascade_read": Ratio((Point(CASCADE, sector=512, depth=4),)),
    **{
        f"{cipher}_{key}": Ratio((replace(point, stack=cipher),))
        for cipher in OTHER_CIPHERS
        for key, point in CIPHER_LOADS.items()
    },
    **{f"{cipher}_cpu_saving": Ratio((Point(cipher),), Of.CPU_SAVING) for cipher in OTHER_CIPHERS},
    **{f"xts_{key}": _always(point) for key, point in CIPHER_LOADS.items()},
    "xts_read_default_flags": _always(Point(workqueues=True)),
    "cbc_write_volumes": _always(CBC_VOLUMES),
    "cbc_cpu_saving": _always(CBC_VOLUMES, Of.CPU_SAVING),
}


def _everyday_points() -> list[Point]:
    points = []
    for writes in BOTH:
        base = replace(EVERYDAY, writes=writes)
        points += [replace(base, kib=4), replace(base, kib=16), replace(base, kib=4, depth=32)]
        points += [replace(base, stack=CASCADE, kib=4), replace(base, kib=128, bursts=True)]
        points += [replace(base, stack=XTS, kib=1024), replace(base, stack=SOFT_XTS, kib=1024)]
    for cipher in ("serpent", "twofish"):
        points += [replace(EVERYDAY, stack=cipher, kib=1024, essiv=True)]
    two = replace(EVERYDAY, volumes=2)
    points += [replace(two, kib=1024, beside="lone"), replace(two, kib=4, beside="stream")]
    points += [replace(EVERYDAY, kib=128, depth=4, mixed=True)]
    return points + [replace(EVERYDAY, stack=SOFT_XTS), replace(EVERYDAY, stack=XTS, kib=4)]


def _ram_points() -> list[Point]:
    points = []
    for writes in BOTH:
        lone = Point(writes=writes, kib=4, depth=1, many=False)
        points += [replace(lone, sector=512), replace(lone, stack=ECRYPTFS)]
        points += [Point(CBC, writes), Point("serpent", writes, workqueues=True)]
    points += [Point(writes=True, workqueues=True), Point(CBC, writes=True, sector=512, depth=4)]
    points += [Point(cipher, kib=4, depth=1, many=False) for cipher in ("serpent", "twofish")]
    return points + [Point(CASCADE, sector=512, depth=4, workqueues=True)]


def default_points() -> list[Point]:
    """The everyday ones come first."""
    points = [point for ratio in RATIOS.values() for point in ratio.points]
    points += _everyday_points() + _ram_points()
    return sorted(dict.fromkeys(points), key=lambda point: point.disk == "ram")
