# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Packs QEMU, a machine and gpucrypt's programs for a host that has none of them."""

import tempfile
from pathlib import Path

from . import elf
from .common import VM_TOOLS, call, install, say
from .machine import PROGRAMS

QEMU = Path("/usr/bin/qemu-system-x86_64")
ACCELERATOR = Path("/usr/lib/x86_64-linux-gnu/qemu/accel-tcg-x86_64.so")
FIRMWARE = ["seabios/bios-256k.bin", "qemu/pvh.bin", "qemu/kvmvapic.bin"]
# NVIDIA's driver loads these, and they must come from the same glibc as the rest.
DRIVER_NEEDS = ["libdl.so.2", "libpthread.so.0", "librt.so.1"]

WRAPPER = """#!/bin/sh
top=$(cd "$(dirname "$0")/.." && pwd)
export QEMU_MODULE_DIR="$top/lib"
exec "$top/lib/{loader}" --library-path "$top/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}" \\
    "$top/libexec/{name}" {options} "$@"
"""


def pack(machine: Path, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        top = Path(name) / "gpucrypt-vm"
        install(VM_TOOLS / "boot", top / "run")
        for file in ("vmlinux", "initrd"):
            install(machine / file, top / file)
        for file in FIRMWARE:
            install(Path("/usr/share") / file, top / "firmware" / Path(file).name)

        libraries = elf.libraries([QEMU, ACCELERATOR, *PROGRAMS])
        libraries |= {need: libraries["libc.so.6"].with_name(need) for need in DRIVER_NEEDS}
        libraries |= {file.name: file for file in (elf.LOADER, ACCELERATOR)}
        for library, path in libraries.items():
            install(path, top / "lib" / library)

        (top / "bin").mkdir()
        for program in (QEMU, *PROGRAMS):
            install(program, top / "libexec" / program.name)
            call("strip", top / "libexec" / program.name)
            options = '-L "$top/firmware"' if program == QEMU else ""
            wrapper = top / "bin" / program.name
            wrapper.write_text(
                WRAPPER.format(loader=elf.LOADER.name, name=program.name, options=options)
            )
            wrapper.chmod(0o755)
        compress(top, archive)


def compress(top: Path, archive: Path) -> None:
    say(f"compressing {archive}")
    archive.parent.mkdir(parents=True, exist_ok=True)
    xz = "xz --threads=0 --x86 --lzma2=preset=4"
    call("tar", "-cf", archive, "--use-compress-program", xz, "-C", top.parent, top.name)
    say(f"{archive}: {archive.stat().st_size / 2**20:.1f} MiB; unpack it and use {top.name}/run")
