# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds the first release from git history, for tests of compatibility: release KERNEL FOLDER"""

import sys
from pathlib import Path

from . import kernel, module
from .common import CACHE, JOBS, REPO, VmError, cached, call, install, say

COMMIT = "995b3ca"
PROGRAMS = ["gpucryptd", "gpucrypt-guest"]


def _build(folder: Path) -> None:
    say(f"building commit {COMMIT}")
    call("git", "archive", f"--output={folder}/source.tar", COMMIT, cwd=REPO)
    call("tar", "-xf", "source.tar", cwd=folder)
    options = ["-DGPUCRYPT_CUDA=OFF", "-DGPUCRYPT_TESTS=OFF"]
    call("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", *options)
    call("cmake", "--build", folder / "build", JOBS, "--target", *PROGRAMS)


def main(kernel_name: str, target: Path) -> int:
    try:
        top = cached(CACHE / "release", COMMIT, _build)
        modules = module.build(kernel.prepare(kernel_name), top=top)
    except VmError as error:
        say(str(error))
        return 1
    for file in [*modules, *(top / "build/bin" / name for name in PROGRAMS)]:
        install(file, target / file.name)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
