# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The points of a default run, and the ratios that are taken from them."""

import itertools
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from . import points as words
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
    """Compares a path with another, as the geometric mean over some points."""

    points: tuple[Point, ...]
    of: Of = Of.SPEED
    path: str = "auto"
    over: str = "stock"


def streams(stack: str, sector: int, disk: str = NVME) -> tuple[Point, ...]:
    base = replace(EVERYDAY, stack=stack, sector=sector, disk=disk)
    shapes = itertools.product(BOTH, STREAM_SHAPES)
    return tuple(replace(base, writes=w, kib=kib, depth=depth) for w, (kib, depth) in shapes)


def _with(points: tuple[Point, ...], **fields: Any) -> tuple[Point, ...]:
    return tuple(replace(point, **fields) for point in points)


def _both_ways(point: Point, *sizes: int) -> tuple[Point, ...]:
    return tuple(replace(point, writes=writes, kib=kib) for writes in BOTH for kib in sizes)


def _always(point: Point, of: Of = Of.SPEED) -> Ratio:
    return Ratio((point,), of, "always")


CBC_VOLUMES = Point(CBC, writes=True, volumes=7)
CIPHER_LOADS = {
    "read": Point(),
    "write_volumes": Point(writes=True, volumes=7),
    "read_512": Point(sector=512, depth=4),
    "read_one_job": Point(many=False),
}
STREAMS = {
    "cascade": streams(CASCADE, 512),
    **{f"{cipher}_512": streams(cipher, 512) for cipher in OTHER_CIPHERS},
    "serpent": streams("serpent", 4096),
    "serpent_aes": streams(words.SERPENT_AES, 512),
    "essiv": _with(streams("serpent", 512), essiv=True),
}
FILES = _both_ways(replace(EVERYDAY, stack=CASCADE, maker=words.FILE), 4, 16, 64)
TREES = _both_ways(replace(EVERYDAY, stack=CASCADE, maker=words.TREE), 64)
LARGE = replace(EVERYDAY, kib=1024)
RATIOS = {
    **{f"stream_{key}": Ratio(points) for key, points in STREAMS.items()},
    **{f"{key}_of_aes": Ratio(points, over="aes") for key, points in STREAMS.items()},
    "stream_cpu": Ratio(STREAMS["serpent_512"], Of.CPU_TIME),
    "stream_xts_always": Ratio(streams(XTS, 512), path="always"),
    "small_serpent": Ratio(_both_ways(EVERYDAY, 16)),
    "busy_cpus": Ratio(_with(STREAMS["serpent_512"] + STREAMS["cascade"], busy=True)),
    "files_cascade": Ratio(FILES + TREES),
    "stopped_worker": Ratio(_both_ways(replace(EVERYDAY, stopped=True), 64)),
    "burst_after_10ms": Ratio(_both_ways(replace(LARGE, idle_ms=10), 1024)),
    "burst_after_1s": Ratio((replace(LARGE, idle_ms=1000),)),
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
        points += [replace(base, stack=SOFT_XTS, kib=1024)]
    points += [replace(LARGE, stack="twofish", essiv=True)]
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


def _fio_points() -> list[Point]:
    stacks = [replace(EVERYDAY, stack=XTS), EVERYDAY, Point(ECRYPTFS, depth=1, many=False)]
    return [one for base in stacks for one in _both_ways(replace(base, maker=words.FIO), 4, 16, 64)]


def default_points() -> list[Point]:
    """The everyday ones come first."""
    points = [point for ratio in RATIOS.values() for point in ratio.points]
    points += _everyday_points() + _ram_points() + _fio_points()
    points += [replace(LARGE, neighbour=name) for name in words.NEIGHBOURS]
    points += [replace(EVERYDAY, writes=True, neighbour="desktop240")]
    return sorted(dict.fromkeys(points), key=lambda point: point.disk == "ram")
