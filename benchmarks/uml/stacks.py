# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The volumes and files that the loads run on."""

import secrets

from .guest import Guest
from .points import CASCADE, CBC, ECRYPTFS, OTHER_CIPHERS, SOFT_XTS, XTS, Point

STOCK, OURS, NULL = "stock", "ours", "null"
# dm-crypt's name for the cipher, and the bytes of its key.
CIPHERS = {XTS: ("aes-xts-plain64", 64), CBC: ("aes-cbc-essiv:sha256", 32)}
CIPHERS |= {name: (f"{name}-xts-plain64", 32 if name == "sm4" else 64) for name in OTHER_CIPHERS}
CIPHERS[SOFT_XTS] = CIPHERS[XTS]
# VeraCrypt's AES-Twofish-Serpent, from the disk upwards.
CASCADE_LAYERS = (XTS, "twofish", "serpent")
SECTORS_PER_JOB = 128 * 2048
KEY = secrets.token_hex(64)


def prefix(point: Point, driver: str) -> str:
    """The path of the point's volumes or files, less their number."""
    if point.stack == ECRYPTFS:
        return f"/tmp/{driver}/file"
    flags = f"{point.workqueues:d}{point.essiv:d}"
    return f"/dev/mapper/{driver}-{point.stack}-{point.sector}-{flags}-"


def _volume_commands(point: Point, driver: str, jobs: int) -> list[str]:
    options = [f"sector_size:{point.sector}"]
    options += [] if point.workqueues else ["no_read_workqueue", "no_write_workqueue"]
    layers = CASCADE_LAYERS if point.stack == CASCADE else (point.stack,)
    sectors = (jobs + 1) * SECTORS_PER_JOB
    commands = []
    for number in range(point.volumes):
        below = "/dev/sink"
        for layer in layers:
            cipher, key_bytes = CIPHERS[layer]
            cipher = cipher.replace("plain64", "essiv:sha256") if point.essiv else cipher
            cipher = "capi:nothing-plain64" if driver == NULL else cipher
            path = f"{prefix(point, driver)}{number}" + ("" if layer == layers[-1] else layer)
            table = f"0 {sectors} crypt {cipher} {KEY[:2 * key_bytes]} 0 {below} 0"
            table += f" {len(options)} {' '.join(options)}"
            commands.append(f"dmsetup create {path.removeprefix('/dev/mapper/')} --table '{table}'")
            below = path
    return commands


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
    commands = [line for point in volumes for line in _volume_commands(point, driver, jobs)]
    if driver != NULL and len(volumes) < len(points):
        commands += _ecryptfs_commands(driver, jobs)
    for command in dict.fromkeys(commands):
        guest.run(command)
