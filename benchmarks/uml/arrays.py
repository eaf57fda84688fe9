# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""md arrays with gpucrypt-raid. Stock's turns use the same array, with the provider hidden."""

import re

from .guest import BenchError, Guest
from .measure import ALWAYS, AUTO, STOCK, Effort, Trial
from .points import RAID6, Point
from .stacks import SECTORS_PER_JOB

DATA_DISKS = 8
CHUNK_BYTES = 64 << 10
LEFT_SYMMETRIC = 2
VERIFY_EVERY = "/sys/module/gpucrypt/parameters/verify_every"


class ArrayTrial(Trial):
    """Makes the point's array. Its members store nothing, so it has no superblocks."""

    def __init__(self, guest: Guest, point: Point, effort: Effort) -> None:
        super().__init__(guest, point, effort)
        self.paths = [STOCK, AUTO, ALWAYS]
        self._name = f"md_{point.stack}_{point.lost}_"
        if guest.run(f"ls /sys/block | grep {self._name} || true"):
            return
        disks = DATA_DISKS + (2 if point.stack == RAID6 else 1)
        sectors = effort.jobs * SECTORS_PER_JOB // DATA_DISKS
        guest.run(f"echo {self._name}0 >/sys/module/md_mod/parameters/new_array")
        self._set(metadata_version="none", level=point.stack, layout=LEFT_SYMMETRIC)
        self._set(raid_disks=disks, chunk_size=CHUNK_BYTES, component_size=sectors // 2)
        for slot in range(point.lost, disks):
            member = f"{self._name}member{slot}"
            guest.run(f"dmsetup create {member} --table '0 {sectors} linear /dev/sink 0'")
            number = guest.run(f"dmsetup info -c --noheadings -o major,minor {member}")
            self._set(new_dev=number)
            self._set(**{f"dev-dm-{number.partition(':')[2]}/slot": slot})
        self._set(resync_start="none", array_state="active", safe_mode_delay=0)

    def _set(self, **values: str | int) -> None:
        for name, value in values.items():
            self._guest.run(f"echo {value} >/sys/block/{self._name}0/md/{name}")

    def _counter(self, name: str) -> int:
        row = self._guest.read("/proc/driver/gpucrypt-services")
        return int(re.findall(rf" {name}=(\d+)", row)[0])

    def _prepare(self, path: str) -> str:
        self._guest.run(f"echo {int(path == STOCK)} >/sys/module/dmaengine/parameters/hide")
        return f"/dev/{self._name}"

    def _traffic(self) -> tuple[int, int]:
        offloaded = self._counter("bytes_offloaded")
        return offloaded, offloaded + self._counter("bytes_cpu")

    def check_data(self) -> None:
        """The module compares each of the worker's results with the CPU's."""
        usual, before = self._guest.read(VERIFY_EVERY), self._counter("verified")
        self._guest.run(f"echo 1 >{VERIFY_EVERY}")
        self._select(ALWAYS)
        self._load(ALWAYS, 0, self._point.writes, 256, 1)
        self._guest.run(f"echo {usual} >{VERIFY_EVERY}")
        if self._counter("mismatches") or self._counter("verified") == before:
            raise BenchError(f"{self._point.name}: the worker's parity was wrong, or it gave none")
