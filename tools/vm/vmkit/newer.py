# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Linux 7, whose headers need the compiler and C library of a newer Debian than the host's."""

import os
import re
from pathlib import Path

from . import debian
from .common import VmError, call, say

SUITE = "trixie"
BACKPORTS = f"{SUITE}-backports"
# The signed one arrives days later.
IMAGE = "linux-binary-unsigned"


def install(name: str, folder: Path) -> str:
    """Unpack the kernel in `folder`, and make `folder`/root to build in. Return its release."""
    if os.geteuid() != 0:
        raise VmError(f"modules for Linux {name} are built in a chroot: run this as root")
    root = folder / "root"
    say(f"setting up Debian {SUITE}, to build modules for Linux {name}")
    sources = [f"deb {debian.mirror()} {suite} main" for suite in (SUITE, BACKPORTS)]
    call("mmdebstrap", "--variant=apt", "--include=make,binutils", SUITE, root, *sources)

    def inside(*command: str) -> str:
        return call("chroot", root, *command, env={"DEBIAN_FRONTEND": "noninteractive"})

    inside("apt-get", "update")
    pattern = rf"^linux-headers-({re.escape(name)}[.+][0-9deb.+]*-amd64)$"
    names = inside("apt-cache", "pkgnames", "linux-")
    found = [r for r in re.findall(pattern, names, re.MULTILINE) if f"{IMAGE}-{r}" in names]
    if not found:
        raise VmError(f"Debian's {BACKPORTS} has no Linux {name}")
    release: str = max(found, key=debian.numbers_in)
    get = ["apt-get", "--yes", "--no-install-recommends", "--target-release", BACKPORTS]
    inside(*get, "install", f"linux-headers-{release}")
    parts = (IMAGE, "linux-base", "linux-modules")
    inside(*get, "download", *(f"{part}-{release}" for part in parts))
    for package in root.glob("*.deb"):
        call("dpkg-deb", "--extract", package, folder)
        package.unlink()
    inside("apt-get", "clean")
    (folder / "headers").symlink_to(root / f"usr/src/linux-headers-{release}")
    return release
