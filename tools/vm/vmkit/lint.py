# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Checks kernel C with the kernel's own tools: checkpatch, sparse and W=1."""

import sys

from . import kernel, module
from .common import CACHE, REPO, VmError, cached, call, say

SERIES = "6.12"
SCRIPTS = ["scripts/checkpatch.pl", "scripts/spelling.txt", "scripts/const_structs.checkpatch"]


def main(files: list[str]) -> int:
    try:
        tree = cached(
            CACHE / "checkpatch", SERIES, lambda f: kernel.unpack_source(SERIES, f, *SCRIPTS)
        )
        options = ["--no-tree", "--terse", "--show-types", "--no-summary", "--file"]
        call("perl", tree / SCRIPTS[0], *options, *files, cwd=REPO)
        for name in ("6.1", SERIES):
            module.build(kernel.prepare(name), check=True)
    except VmError as error:
        say(str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
