# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the example as a third party would: from a copy, against the installed files alone."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from . import kernel, module
from .common import BUILD, CACHE, REPO, cached, call, fingerprint, install, locked

EXAMPLE = "usr/share/doc/gpucrypt/examples/page_hashes"


def cuda_compiler() -> str | None:
    """The nvcc that this checkout is built with, if any."""
    settings = (BUILD / "CMakeCache.txt").read_text()
    found = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(/.*)", settings, re.MULTILINE)
    return found[1] if found else None


def _build_worker(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        root, work = Path(name) / "root", Path(name) / "build"
        for component in ("development", "module"):
            options = ["--prefix=/usr", f"--component={component}"]
            call("cmake", "--install", BUILD, *options, env={"DESTDIR": str(root)})
        options = [f"-DCMAKE_CUDA_COMPILER={cuda_compiler()}", f"-DCMAKE_PREFIX_PATH={root}/usr"]
        options += ["-DCMAKE_BUILD_TYPE=Release"]
        call("cmake", "-S", root / EXAMPLE, "-B", work, *options)
        call("cmake", "--build", work)
        call("strip", "-o", folder / "page-hashes", work / "page-hashes")
        shutil.copytree(root / EXAMPLE, folder / "module")
        shutil.copytree(root / "usr/include/gpucrypt/kernel", folder / "module/include")


def build(kernel_name: str, target: Path) -> None:
    """Put the example's worker and its module for that kernel in `target`."""
    with locked(CACHE / "programs"):
        call("make", "-C", REPO, "programs")
    inputs = [*REPO.glob("examples/*/*"), *REPO.glob("crypto_provider/include/*")]
    inputs += [BUILD / "gpu_worker/libgpucrypt-worker.a", Path(__file__)]
    folder = cached(CACHE / "example", fingerprint(*inputs), _build_worker)
    guest = kernel.prepare(kernel_name)
    ours = next(file for file in module.build(guest) if file.name == "gpucrypt.ko")
    files = module.sources(folder / "module", ["."])
    files[Path("gpucrypt.symvers")] = ours.parent.parent / "Module.symvers"
    flags = ["GPUCRYPT_INCLUDE=$(M)/include", "KBUILD_EXTRA_SYMBOLS=$(M)/gpucrypt.symvers"]
    for file in (folder / "page-hashes", *module.make(guest, "-example", files, flags)):
        install(file, target / file.name)


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]))
