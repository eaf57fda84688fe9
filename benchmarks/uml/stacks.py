# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The volumes and files that the loads run on."""

import itertools
import secrets
from dataclasses import replace

from .guest import Guest
from .points import CBC, ECRYPTFS, FILE, LAYERS, OTHER_CIPHERS, SOFT_XTS, TREE, XTS, Point

STOCK, OURS = "stock", "ours"
# dm-crypt's name for the cipher, and the bytes of its key.
CIPHERS = {XTS: ("aes-xts-plain64", 64), CBC: ("aes-cbc-essiv:sha256", 32)}
CIPHERS |= {name: (f"{name}-xts-plain64", 32 if name == "sm4" else 64) for name in OTHER_CIPHERS}
CIPHERS[SOFT_XTS] = CIPHERS[XTS]
SECTORS_PER_JOB = 128 * 2048
KEY = secrets.token_hex(64)
# Where on the disk each file system lies, in sectors: see sink.c.
FILE_SYSTEM_STARTS = itertools.count(4 << 21, 2 * SECTORS_PER_JOB)
FILE_KIB = 64 * 1024


def with_aes(point: Point) -> Point:
    """The same load on a plain AES-XTS volume."""
    return replace(point, stack=XTS, essiv=False)


def _name(point: Point, driver: str) -> str:
    flags = f"{point.workqueues:d}{point.essiv:d}{point.maker in (FILE, TREE):d}"
    return f"{driver}-{point.stack}-{point.sector}-{flags}-"


def prefix(point: Point, driver: str) -> str:
    """The path of the point's volumes, files or trees, less their number."""
    if point.stack == ECRYPTFS:
        return f"/tmp/{driver}/file"
    if point.maker in (FILE, TREE):
        return f"/tmp/{_name(point, driver)}/{point.maker}"
    return f"/dev/mapper/{_name(point, driver)}"


def _volume_commands(point: Point, name: str, jobs: int, start: int = 0) -> list[str]:
    options = [f"sector_size:{point.sector}"]
    options += [] if point.workqueues else ["no_read_workqueue", "no_write_workqueue"]
    layers = LAYERS.get(point.stack, (point.stack,))
    below = f"/dev/sink {start}"
    commands = []
    for layer in layers:
        cipher, key_bytes = CIPHERS[layer]
        cipher = cipher.replace("plain64", "essiv:sha256") if point.essiv else cipher
        own = name + ("" if layer == layers[-1] else layer)
        table = f"0 {(jobs + 1) * SECTORS_PER_JOB} crypt {cipher} {KEY[:2 * key_bytes]} 0 {below}"
        table += f" {len(options)} {' '.join(options)}"
        commands.append(f"dmsetup create {own} --table '{table}'")
        below = f"/dev/mapper/{own} 0"
    return commands


def _file_system_commands(point: Point, name: str) -> list[str]:
    options = "-q -b 4096 -N 2048 -J size=4 -E lazy_itable_init=0,nodiscard"
    return [
        *_volume_commands(point, name, 1, next(FILE_SYSTEM_STARTS)),
        f"mkfs.ext4 -F {options} /dev/mapper/{name}",
        f"mkdir /tmp/{name} && mount -t ext4 /dev/mapper/{name} /tmp/{name}",
        f"truncate -s {FILE_KIB}K /tmp/{name}/{FILE}0 && mkdir -p /tmp/{name}/{TREE}0/{{0..15}}",
        f"sync -f /tmp/{name}",
    ]


def _ecryptfs_commands(driver: str, files: int) -> list[str]:
    """Both mounts show the same files. One that is held open keeps the driver that it got."""
    options = "ecryptfs_sig=${signature:0:16},ecryptfs_cipher=aes,ecryptfs_key_bytes=32"
    fill = "truncate -s 8M $file; " if driver == STOCK else ""
    return [
        f"signature=$(echo {KEY[:32]} | ecryptfs-add-passphrase - | cut -sd[ -f2)",
        f"mkdir -p /tmp/lower /tmp/{driver}",
        f"mount -i -t ecryptfs -o {options} /tmp/lower /tmp/{driver}",
        f"for file in /tmp/{driver}/file{{0..{files - 1}}}; do {fill}exec {{held}}<$file; done",
    ]


def open_all(guest: Guest, points: list[Point], driver: str, jobs: int) -> None:
    """Each gets its cipher's driver by priority, so the stock ones come before the module."""
    volumes = [point for point in points if point.stack != ECRYPTFS]
    commands = _ecryptfs_commands(driver, jobs) if len(volumes) < len(points) else []
    volumes += [with_aes(point) for point in volumes if driver == STOCK]
    for name, point in {_name(one, driver): one for one in volumes}.items():
        if point.maker in (FILE, TREE):
            commands += _file_system_commands(point, name)
    # The data is checked on these.
    for point in (replace(one, maker="") for one in volumes):
        for number in range(point.volumes):
            commands += _volume_commands(point, f"{_name(point, driver)}{number}", jobs)
    for command in dict.fromkeys(commands):
        guest.run(command)
