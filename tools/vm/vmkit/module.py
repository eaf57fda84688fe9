# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the project's kernel modules for a guest kernel, outside the source tree."""

from collections.abc import Iterable
from pathlib import Path

from .common import CACHE, JOBS, REPO, VmError, call, locked
from .kernel import Kernel

SOURCE_FOLDERS = ("crypto_provider", "examples/parity", "tests/kmod")


def build(kernel: Kernel, check: bool = False) -> list[Path]:
    """Return the .ko files. Any warning fails the build; `check` adds sparse's."""
    files = {Path("Kbuild"): REPO / "Kbuild"} | sources(REPO, SOURCE_FOLDERS)
    flags = ["GPUCRYPT_TEST_MODULE=m", *(["C=2", "CF=-D__CHECK_ENDIAN__"] if check else [])]
    return make(kernel, "", files, flags)


def make(kernel: Kernel, suffix: str, files: dict[Path, Path], options: list[str]) -> list[Path]:
    """Build copies of `files`, in a folder whose name has that suffix."""
    root = kernel.build_root
    folder = root / f"gpucrypt{suffix}" if root else CACHE / f"modules{suffix}" / kernel.name
    enter = ["unshare", f"--root={root}", "--mount-proc"] if root else []
    headers, inside = (Path("/", p.relative_to(root or "/")) for p in (kernel.headers, folder))
    with locked(folder):
        update_copies(files, folder)
        flags = ["W=1", "KCFLAGS=-Werror", *options]
        flags += ["CONFIG_DEBUG_INFO_BTF_MODULES="]  # It takes pahole, and no test reads it.
        output = call(*enter, "make", JOBS, "-C", headers, f"M={inside}", *flags, "modules")
    # Sparse also complains about the kernel's own headers.
    ours = [line for line in output.splitlines() if line.startswith(str(inside))]
    if complaints := [line for line in ours if "warning:" in line or "error:" in line]:
        raise VmError("\n".join(complaints))
    return sorted(folder.rglob("*.ko"))


def sources(top: Path, folders: Iterable[str]) -> dict[Path, Path]:
    """The modules' files in these folders, by their path from `top`."""
    files = [file for name in folders for file in (top / name).rglob("*")]
    return {f.relative_to(top): f for f in files if f.match("*.[ch]") or f.stem == "Kbuild"}


def update_copies(files: dict[Path, Path], folder: Path) -> None:
    """Kbuild writes objects beside the sources, so give it a copy."""
    for name, source in files.items():
        copy = folder / name
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.read_bytes())
