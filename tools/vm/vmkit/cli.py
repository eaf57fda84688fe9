# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The command line of tools/vm/run. Options for the guest go on to tools/vm/boot."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from . import bundle, kernel, machine
from .common import BUILD, VM_TOOLS, VmError, call, say

BOOT = VM_TOOLS / "boot"
FAILURE = 125


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tools/vm/run",
        usage="%(prog)s [options] SCRIPT [ARGUMENT...]\n       %(prog)s [--kernel K] --pack FILE",
        description="Build what is missing, then run SCRIPT as root in a throwaway guest.",
        epilog=call(BOOT, "--help").split("\n\n", 1)[1],
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--kernel", default="6.12", help="6.1, 6.12 (default), 7 (the newest), 6.1.0-50, 6.12-debug"
    )
    parser.add_argument("--pack", type=Path, metavar="FILE", help="write a bundle (.tar.xz)")
    parser.add_argument("--prepare", action="store_true", help="build the guest and stop")
    words = sys.argv[1:]
    # What follows "--" belongs to the script, whatever it looks like.
    split = words.index("--") if "--" in words else len(words)
    options, rest = parser.parse_known_args(words[:split])
    rest += words[split:]

    boots = not (options.pack or options.prepare)
    if not boots and rest:
        parser.error(f"unexpected with --pack or --prepare: {' '.join(rest)}")
    if boots and subprocess.run([BOOT, "--check-usage", *rest], check=False).returncode != 0:
        return FAILURE
    try:
        folder = machine.prepare(kernel.prepare(options.kernel))
        if options.pack:
            bundle.pack(folder, options.pack.resolve())
    except VmError as error:
        say(str(error))
        return FAILURE
    if boots:
        os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"
        os.execv(BOOT, [str(BOOT), "--machine", str(folder), *rest])
    return 0
