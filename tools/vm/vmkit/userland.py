# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The guest's stock programs, taken from Debian's packages."""

import re
import shutil
import tempfile
from pathlib import Path

from . import debian, elf
from .common import CACHE, JOBS, VmError, cached, call, install, say

LIB = "usr/lib/x86_64-linux-gnu"

PROGRAMS: dict[str, list[str]] = {
    "bash": ["bash"],
    "busybox": ["busybox"],
    "cryptsetup-bin": ["cryptsetup"],
    "dmsetup": ["dmsetup"],
    "e2fsprogs": ["mke2fs", "mkfs.ext4", "e2fsck"],
    "ecryptfs-utils": [
        "mount.ecryptfs",
        "umount.ecryptfs",
        "ecryptfs-add-passphrase",
        "ecryptfs-stat",
    ],
    "kcapi-tools": ["kcapi-enc"],
    "keyutils": ["keyctl"],
    "kmod": ["kmod"],
    "lvm2": ["lvm"],
    "mdadm": ["mdadm"],
    "mount": ["mount", "umount", "losetup"],
    "ncurses-base": [],
    "tcplay": ["tcplay"],
    "tmux": ["tmux"],
    "util-linux": ["blkid", "chrt", "setpriv"],
    "xfsprogs": ["mkfs.xfs"],
}
# Loaded with dlopen, so no program's header names them. They come with the programs' libraries.
PLUGINS = [
    "ecryptfs/libecryptfs_key_mod_passphrase.so",
    "libsoftokn3.so",
    "libfreeblpriv3.so",
    "ossl-modules/legacy.so",
    "libgcc_s.so.1",
]
# Debian's fio links Ceph, Gluster and RDMA, which would double the guest's size.
FIO_OPTIONS = ["native", "numa", "rdma", "rados", "rbd", "http", "gfapi", "libnfs", "pmem"]


def prepare() -> Path:
    """Return a root file system that has everything but gpucrypt and a kernel."""
    return cached(CACHE / "userland", repr((PROGRAMS, PLUGINS)), _build) / "root"


def add_programs(files: list[Path], root: Path, search_first: list[Path]) -> None:
    """Copy programs into `root`, with the libraries that they need."""
    for file in files:
        install(file, root / "usr/bin" / file.name)
    _add_libraries(files, root, search_first)


def _add_libraries(files: list[Path], root: Path, search_first: list[Path]) -> None:
    for name, library in elf.libraries(files, search_first).items():
        if not (root / LIB / name).exists():
            install(library, root / LIB / name)


def _build(folder: Path) -> None:
    root = folder / "root"
    for name in ("dev", "etc", "mnt", "proc", "root", "run", "share", "sys", "tmp", "usr/bin"):
        (root / name).mkdir(parents=True)
    for link, target in (("bin", "usr/bin"), ("sbin", "usr/bin"), ("lib", "usr/lib")):
        (root / link).symlink_to(target)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/:\n")
    (root / "etc/group").write_text("root:x:0:\nnogroup:x:65534:\n")
    (root / "etc/mtab").symlink_to("/proc/self/mounts")
    install(elf.LOADER, root / elf.LOADER.relative_to("/"))

    with tempfile.TemporaryDirectory() as name:
        debs = Path(name)
        debian.unpack(debian.with_missing_libraries([*PROGRAMS]), debs)
        libraries = [debs / LIB, debs / LIB.removeprefix("usr/")]
        programs = [_find(debs, program) for names in PROGRAMS.values() for program in names]
        add_programs([*programs, _fio()], root, libraries)
        for plugin in PLUGINS:
            places = [place / plugin for place in (*libraries, Path("/", LIB))]
            install(next(filter(Path.exists, places)), root / LIB / plugin)
        _add_libraries([root / LIB / plugin for plugin in PLUGINS], root, libraries)
        install(debs / "etc/mke2fs.conf", root / "etc/mke2fs.conf")
        terminfo = [*debs.glob("**/lib/terminfo"), debs / "usr/share/terminfo"][0]
        shutil.copytree(terminfo, root / "etc/terminfo")
    # tmux insists on a UTF-8 locale.
    shutil.copytree("/usr/lib/locale/C.utf8", root / "usr/lib/locale/C.utf8")

    binaries = root / "usr/bin"
    for name in ("modprobe", "insmod", "rmmod", "lsmod", "modinfo"):
        (binaries / name).symlink_to("kmod")
    for name in call(binaries / "busybox", "--list").split():
        if not (binaries / name).exists():
            (binaries / name).symlink_to("busybox")


def _find(debs: Path, program: str) -> Path:
    folders = ("bin", "sbin", "usr/bin", "usr/sbin")
    return next(debs / f / program for f in folders if (debs / f / program).exists())


def _fio() -> Path:
    def build(folder: Path) -> None:
        debian.unpack_source("fio", folder)
        say("building fio without its network engines")
        options = [f"--disable-{option}" for option in FIO_OPTIONS]
        if not re.search(r"Linux AIO support +yes", call("./configure", *options, cwd=folder)):
            raise VmError("fio needs libaio-dev: run 'make deps'")
        call("make", JOBS, "fio", "EXTFLAGS=-O1 -g0", cwd=folder)
        call("strip", folder / "fio")

    return cached(CACHE / "fio", repr(FIO_OPTIONS), build) / "fio"
