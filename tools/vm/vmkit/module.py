# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the project's kernel modules for a guest kernel, outside the source tree."""

from pathlib import Path

from .common import CACHE, JOBS, REPO, VmError, call, locked
from .kernel import Kernel

SOURCE_FOLDERS = ("crypto_provider", "tests/kmod")


def build(kernel: Kernel, check: bool = False) -> list[Path]:
    """Return the .ko files. Any warning fails the build; `check` adds sparse's."""
    folder = CACHE / "modules" / kernel.name
    with locked(folder):
        _link_sources(folder)
        flags = ["W=1", "KCFLAGS=-Werror", "GPUCRYPT_TEST_MODULE=m"]
        flags += ["C=2", "CF=-D__CHECK_ENDIAN__"] if check else []
        output = call("make", JOBS, "-C", kernel.headers, f"M={folder}", *flags, "modules")
    # Sparse also complains about the kernel's own headers.
    ours = [line for line in output.splitlines() if line.startswith(str(folder))]
    if complaints := [line for line in ours if "warning:" in line or "error:" in line]:
        raise VmError("\n".join(complaints))
    return sorted(folder.rglob("*.ko"))


def _link_sources(folder: Path) -> None:
    """Kbuild writes objects beside the sources, so give it a tree of links."""
    sources = [REPO / "Kbuild"]
    for name in SOURCE_FOLDERS:
        sources += [path for path in (REPO / name).rglob("*") if path.is_file()]
    for source in sources:
        link = folder / source.relative_to(REPO)
        if link.resolve() != source:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(source)
