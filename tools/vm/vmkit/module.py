# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the project's kernel modules for a guest kernel, outside the source tree."""

from pathlib import Path

from .common import CACHE, JOBS, REPO, VmError, call, locked
from .kernel import Kernel

SOURCE_FOLDERS = ("crypto_provider", "tests/kmod")


def build(kernel: Kernel, check: bool = False) -> list[Path]:
    """Return the .ko files. Any warning fails the build; `check` adds sparse's."""
    root = kernel.build_root
    folder = root / "gpucrypt" if root else CACHE / "modules" / kernel.name
    enter = ["unshare", f"--root={root}", "--mount-proc"] if root else []
    headers, sources = (Path("/", p.relative_to(root or "/")) for p in (kernel.headers, folder))
    with locked(folder):
        _copy_sources(folder)
        flags = ["W=1", "KCFLAGS=-Werror", "GPUCRYPT_TEST_MODULE=m"]
        flags += ["CONFIG_DEBUG_INFO_BTF_MODULES="]  # It takes pahole, and no test reads it.
        flags += ["C=2", "CF=-D__CHECK_ENDIAN__"] if check else []
        output = call(*enter, "make", JOBS, "-C", headers, f"M={sources}", *flags, "modules")
    # Sparse also complains about the kernel's own headers.
    ours = [line for line in output.splitlines() if line.startswith(str(sources))]
    if complaints := [line for line in ours if "warning:" in line or "error:" in line]:
        raise VmError("\n".join(complaints))
    return sorted(folder.rglob("*.ko"))


def _copy_sources(folder: Path) -> None:
    """Kbuild writes objects beside the sources, so give it a copy."""
    sources = [REPO / "Kbuild"]
    for name in SOURCE_FOLDERS:
        sources += [p for p in (REPO / name).rglob("*") if p.match("*.[ch]") or p.name == "Kbuild"]
    for source in sources:
        copy = folder / source.relative_to(REPO)
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.read_bytes())
