# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Finds the shared libraries that programs load."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .common import VmError, call

LOADER = Path("/lib64/ld-linux-x86-64.so.2")


def is_dynamic(file: Path) -> bool:
    with file.open("rb") as stream:
        if stream.read(4) != b"\x7fELF":
            return False
    return "(NEEDED)" in call("readelf", "--dynamic", file)


def libraries(files: Iterable[Path], search_first: Sequence[Path] = ()) -> dict[str, Path]:
    """Map the name of each library that the files need to where it is."""
    found: dict[str, Path] = {}
    for file in filter(is_dynamic, files):
        listing = call(LOADER, "--library-path", ":".join(map(str, search_first)), "--list", file)
        for name, path in re.findall(r"(\S+) => (\S+)", listing):
            if not path.startswith("/"):
                raise VmError(f"{file} needs {name}, which is missing: run 'make deps'")
            if name != str(LOADER):
                found[name] = Path(path)
    return found
