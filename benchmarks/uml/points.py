# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A point is one load. Its name says all about it, so any point can be asked for by name."""

import re
from dataclasses import dataclass, replace
from typing import Any

# XTS and CBC use AES, and so does SOFT_XTS, on a CPU whose AES instructions are hidden.
XTS, CBC, SOFT_XTS, ECRYPTFS, CASCADE = "xts", "cbc", "softxts", "ecryptfs", "cascade"
SERPENT_AES = "serpentaes"
# VeraCrypt's AES-Twofish-Serpent and Serpent-AES are volumes on volumes. The disk is first.
LAYERS = {CASCADE: (XTS, "twofish", "serpent"), SERPENT_AES: ("serpent", XTS)}
OTHER_CIPHERS = ("serpent", "twofish", "camellia", "sm4")
STACKS = (XTS, CBC, SOFT_XTS, ECRYPTFS, *LAYERS, *OTHER_CIPHERS)

# MB/s, and latency in microseconds. The first has no limit.
RAM, NVME, SATA = "ram", "nvme", "sata"
DISKS = {RAM: (0, 0), NVME: (7000, 60), SATA: (550, 100)}
EVERYDAY_CPUS = 8
MOST_CPUS = 16
BURST_PAUSE_US, BURST_REQUESTS = 5000, 16
# What runs on a second volume meanwhile: KiB, and depth.
BESIDE = {"": (0, 0), "lone": (4, 1), "stream": (1024, 1)}
MOST_KIB_IN_FLIGHT = 32768
# What makes the requests, if it is not a kernel thread that sends bios.
FILE, TREE, FIO = MAKERS = ("file", "tree", "fio")
# Another program on the GPU: its period and the work in each, in microseconds.
DESKTOPS = {"desktop144": (6944, 400), "desktop240": (4167, 400), "desktop432": (2315, 133)}
GAME, COMPUTE = "game", "compute"
NEIGHBOURS = {**DESKTOPS, GAME: (16667, 5900), COMPUTE: (0, 5000)}


@dataclass(frozen=True)
class Point:
    """The defaults are the deep load. It has a job on every CPU, which is what `many` means."""

    stack: str = XTS
    writes: bool = False
    kib: int = 64
    depth: int = 32
    many: bool = True
    sector: int = 4096
    workqueues: bool = False
    volumes: int = 1
    disk: str = RAM
    jobs: int = 1  # Unless there are many.
    mixed: bool = False
    bursts: bool = False
    beside: str = ""
    essiv: bool = False
    maker: str = ""
    idle_ms: int = 0
    busy: bool = False
    stopped: bool = False
    neighbour: str = ""

    @property
    def name(self) -> str:
        words = [self.stack, "mixed" if self.mixed else "write" if self.writes else "read"]
        words += [f"{self.kib}k", f"depth{self.depth}"]
        words += ["many" if self.many else "one" if self.jobs == 1 else f"{self.jobs}jobs"]
        if self.stack != ECRYPTFS:
            words += [f"sector{self.sector}", "default" if self.workqueues else "noqueue"]
        words += [f"{self.volumes}volumes"] if self.volumes > 1 and not self.beside else []
        words += ["essiv"] if self.essiv else []
        words += [self.disk] if self.disk != RAM else []
        words += [word for word in ("bursts", "busy", "stopped") if getattr(self, word)]
        words += [f"idle{self.idle_ms}ms"] if self.idle_ms else []
        words += [f"beside{self.beside}"] if self.beside else []
        return "-".join(words + [word for word in (self.maker, self.neighbour) if word])

    def cpus(self, most: int) -> int:
        """One job on a real disk has a desktop's CPUs."""
        everyday = self.disk != RAM and not self.many
        return min(most, max(EVERYDAY_CPUS, self.jobs)) if everyday else most


# What a name's missing words mean.
PLAIN = Point(depth=1, many=False, sector=512, workqueues=True)
WORDS: dict[str, dict[str, Any]] = {
    "read": {},
    "write": {"writes": True},
    "mixed": {"mixed": True},
    "one": {},
    "many": {"many": True},
    "default": {},
    "noqueue": {"workqueues": False},
    **{word: {word: True} for word in ("essiv", "bursts", "busy", "stopped")},
    **{maker: {"maker": maker} for maker in MAKERS},
    **{name: {"neighbour": name} for name in NEIGHBOURS},
    **{disk: {"disk": disk} for disk in DISKS},
    **{f"beside{load}": {"beside": load, "volumes": 2} for load in BESIDE if load},
}
# The field that a number sets, its unit, and the values that it may have.
NUMBERS = {
    r"(\d+)k(?:ib)?": ("kib", 1, range(4, 1025, 4), "4k to 1m, in steps of 4k"),
    r"(\d+)m(?:ib)?": ("kib", 1024, (1024,), "4k to 1m, in steps of 4k"),
    r"depth(\d+)": ("depth", 1, range(1, 257), "depth1 to depth256"),
    r"sector(\d+)": ("sector", 1, (512, 1024, 2048, 4096), "sector512, 1024, 2048 or 4096"),
    r"idle(\d+)ms": ("idle_ms", 1, range(1, 10001), "idle1ms to idle10000ms"),
    r"(\d+)jobs?": ("jobs", 1, range(1, MOST_CPUS + 1), f"1 to {MOST_CPUS} jobs"),
    r"(\d+)volumes?": ("volumes", 1, range(1, MOST_CPUS + 1), f"1 to {MOST_CPUS} volumes"),
}


def _fields_of(word: str) -> dict[str, Any]:
    for pattern, (field, unit, allowed, limits) in NUMBERS.items():
        if match := re.fullmatch(pattern, word):
            if int(match[1]) * unit not in allowed:
                raise ValueError(f"'{word}' is out of range: use {limits}")
            return {field: int(match[1]) * unit}
    if word not in WORDS:
        raise ValueError(f"'{word}' is no part of a point's name")
    return WORDS[word]


def parse(name: str) -> Point:
    """The inverse of Point.name. After the stack, words may have any order or be left out."""
    stack, *words = name.strip().lower().split("-")
    if stack not in STACKS:
        raise ValueError(f"a point's name starts with one of {', '.join(STACKS)}")
    point = replace(PLAIN, stack=stack)
    for word in words:
        point = replace(point, **_fields_of(word))
    if point.kib * point.depth > MOST_KIB_IN_FLIGHT:
        raise ValueError(f"a job can have {MOST_KIB_IN_FLIGHT >> 10} MiB in flight at most")
    if point.beside and (point.many or point.jobs > 1):
        raise ValueError("only one job can run beside another")
    steady = not (point.mixed or point.bursts or point.idle_ms)
    simple = steady and point.volumes == point.depth == 1
    if point.maker and (not simple or point.many or point.jobs > 1):
        raise ValueError(f"'{point.maker}' is one job that reads or writes, at depth 1")
    if stack == ECRYPTFS:
        if not simple or point.disk != RAM or point.maker in (FILE, TREE):
            raise ValueError("eCryptfs takes only read or write, a size, jobs and fio")
        point = replace(point, sector=4096, workqueues=False)
    return point
