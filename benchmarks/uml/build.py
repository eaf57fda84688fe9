# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the kit: a folder with the kernel, its modules, a root file system and the worker."""

import shutil
from pathlib import Path

from vmkit import debian, example, kernel, module, newer, userland
from vmkit.common import BUILD, JOBS, REPO, VmError, cached, call, install, locked, say

from . import source

HERE = Path(__file__).parent
CACHE = BUILD / "native"
MAKE = ["make", JOBS, "ARCH=um"]


def _build_kernel(folder: Path) -> None:
    tree = folder / "source"
    tree.mkdir()
    with debian.private_apt([f"{debian.mirror()} {newer.BACKPORTS}"], "deb") as apt:
        names = debian.search(r"^linux-source-7\.[0-9]+$", apt)
        if not names:
            raise VmError(f"Debian's {newer.BACKPORTS} has no source of Linux 7")
        kernel.unpack_source(names[-1].removeprefix("linux-source-"), tree, apt=apt)
    source.adapt(tree)
    say("building User-Mode Linux; this takes five minutes on two cores")
    kernel.configure(tree, source.PARTS / "config", "ARCH=um")
    call(*MAKE, "linux", "modules", cwd=tree)


def _build_modules(tree: Path) -> list[Path]:
    folder = CACHE / "modules"
    files = {Path(file.name): file for file in (HERE / "guest").iterdir()}
    files |= {Path("x86", f.name): f for f in (tree / source.X86_DRIVERS).glob("*.[chS]")}
    files |= module.sources(REPO, ["crypto_provider"])
    files[Path("crypto_provider/arena/no_ivshmem.c")] = HERE / "guest/host_memory.c"
    module.update_copies(files, folder)
    call(*MAKE, f"M={folder}", "modules", cwd=tree)
    return sorted(folder.rglob("*.ko"))


def make_kit() -> Path:
    """Build what is missing or outdated, and return the kit's folder."""
    call(REPO / "tools/install-deps", "build", "vm", "full")
    say("building the worker")
    call("make", "-C", REPO, "programs")
    parts = [HERE / "source.py", *sorted(source.PARTS.iterdir())]
    recipe = "".join(part.read_text() for part in parts)
    tree = cached(CACHE / "linux", recipe, _build_kernel) / "source"

    kit = CACHE / "gpucrypt-native"
    with locked(kit):
        shutil.rmtree(kit, ignore_errors=True)
        root = kit / "root"
        shutil.copytree(userland.prepare(), root, symlinks=True)
        install(HERE / "guest/init", root / "init")
        for file in _build_modules(tree):
            call("strip", "--strip-debug", "-o", root / file.name, file)
        call("gcc", "-O1", f"-I{REPO}", "-o", root / "usr/bin/attach", HERE / "guest/attach.c")
        for program in (tree / "linux", BUILD / "bin/gpucryptd"):
            call("strip", "-o", kit / program.name, program)
        if example.cuda_compiler():
            call("cmake", "--build", BUILD, "--target", "neighbour")
            call("strip", "-o", kit / "neighbour", BUILD / "bin/neighbour")
        for library in BUILD.glob("bin/libfmt.so.*"):
            install(library, kit / library.name)
        for script in HERE.glob("*.py"):
            install(script, kit / "uml" / script.name)
        install(HERE.parent / "native", kit / "run")
        install(HERE.parent / "plots.py", kit / "plots.py")
    return kit
