# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Guest kernels: Debian's own, or a checking one built from Debian's source."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from . import debian, newer
from .common import CACHE, JOBS, VM_TOOLS, VmError, cached, call, say

DEBUG_SUFFIX = "-debug"


@dataclass(frozen=True)
class Kernel:
    """A folder with vmlinux, lib/modules/RELEASE and a build tree for modules."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def image(self) -> Path:
        return self.folder / "vmlinux"

    @property
    def headers(self) -> Path:
        return (self.folder / "headers").resolve()

    @property
    def build_root(self) -> Path | None:
        """The chroot in which its modules are built, if they need one."""
        root = self.folder / "root"
        return root.resolve() if root.exists() else None

    @property
    def modules(self) -> Path:
        return next((self.folder / "lib/modules").iterdir())

    @property
    def release(self) -> str:
        return self.modules.name


def prepare(name: str) -> Kernel:
    """`name` starts a Debian release (6.1, 6.1.0-50), or is a series with -debug."""
    if not re.fullmatch(rf"7|\d+\.\d+({DEBUG_SUFFIX}|(\.\d+(-\d+)?)?)", name):
        raise VmError(f"'{name}' names no kernel: use 6.1, 6.12, 7, 6.1.0-50 or 6.12-debug")
    folder = CACHE / "kernels" / name
    if name.endswith(DEBUG_SUFFIX):
        config = VM_TOOLS / "debug.config"
        series = name.removesuffix(DEBUG_SUFFIX)
        return Kernel(cached(folder, config.read_text(), lambda f: _build(series, config, f)))
    return Kernel(cached(folder, name, lambda f: _unpack(name, f)))


def unpack_source(series: str, folder: Path, *members: str, apt: Sequence[str] = ()) -> None:
    """Unpack Debian's kernel source, or only some members of it."""
    package = f"linux-source-{series}"
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:
        debian.unpack([package], Path(root), apt or stack.enter_context(debian.reference_apt()))
        tarball = f"{root}/usr/src/{package}.tar.xz"
        paths = [f"{package}/{member}" for member in members]
        call("tar", "-xf", tarball, "--strip-components=1", "-C", folder, *paths)


def configure(tree: Path, config: Path, *make_options: str) -> None:
    """allnoconfig, plus the settings in `config`, all of which must take effect."""
    call("make", *make_options, "allnoconfig", f"KCONFIG_ALLCONFIG={config}", cwd=tree)
    wanted = {line for line in config.read_text().splitlines() if line.endswith(("=y", "=m"))}
    if dropped := wanted - set((tree / ".config").read_text().splitlines()):
        raise VmError(f"this kernel did not take {', '.join(sorted(dropped))}")


def _unpack(name: str, folder: Path) -> None:
    release = (newer.install if name.startswith("7") else _unpack_own)(name, folder)
    if not (folder / "lib/modules").exists():
        (folder / "lib").symlink_to("usr/lib")
    call("depmod", "--basedir", folder, release)
    images = [*folder.glob("boot/vmlinuz-*"), *folder.glob("lib/modules/*/vmlinuz*")]
    _decompress(images[0], folder / "vmlinux")


def _unpack_own(name: str, folder: Path) -> str:
    """Unpack a kernel of Debian 12, and return the kernel's release."""
    # Cloud kernels lack eCryptfs and 9p; the pattern leaves them and the rt ones out.
    rest = r"([.+-][0-9][0-9deb.+-]*|\+deb[0-9]+)?"
    with debian.reference_apt() as apt:
        found = debian.search(rf"^linux-headers-{re.escape(name)}{rest}-amd64$", apt)
        found = [package for package in found if package.count(".") > 1]
        if not found:
            raise VmError(f"Debian 12 has no kernel {name}")
        headers = found[-1]
        release = headers.removeprefix("linux-headers-")
        needs = debian.dependencies(headers, apt)
        support = [package for package in needs if re.match("linux-(headers|kbuild)", package)]
        debian.unpack([f"linux-image-{release}", headers, *support], folder, apt)

    tree = folder / "usr/src" / headers
    makefile = tree / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{folder}/usr/src/"))
    (folder / "headers").symlink_to(tree)
    return release


def _decompress(image: Path, target: Path) -> None:
    """QEMU boots the bare ELF file, which spares the guest seconds of emulated unpacking."""
    data = image.read_bytes()
    # Offsets are those of the x86 boot protocol's setup header.
    start = (data[0x1F1] + 1) * 512 + int.from_bytes(data[0x248:0x24C], "little")
    length = int.from_bytes(data[0x24C:0x250], "little")
    payload = data[start : start + length - 4]
    tool = "xz" if payload.startswith(b"\xfd7zXZ") else "zstd"
    with target.open("wb") as output:
        subprocess.run([tool, "-dc"], input=payload, stdout=output, check=True)


def _build(series: str, config: Path, folder: Path) -> None:
    tree = folder / "headers"
    tree.mkdir()
    unpack_source(series, tree)
    say(f"building Linux {series} with {config.name}; this takes a quarter of an hour on two cores")
    configure(tree, config)
    call("make", JOBS, "vmlinux", "modules", cwd=tree)
    call("make", "modules_install", f"INSTALL_MOD_PATH={folder}", cwd=tree)
    (folder / "vmlinux").symlink_to(tree / "vmlinux")
