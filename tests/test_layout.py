# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The module's files depend on each other in one direction."""

import graphlib
import re

from conftest import REPO

MODULE = REPO / "crypto_provider"


def test_no_files_include_each_other_in_a_circle():
    """A source file and its header count as one."""
    needs = {}
    for file in MODULE.rglob("*.[ch]"):
        names = re.findall(r'^#include "(.*)\.h"', file.read_text(), re.M)
        others = {(file.parent / name).resolve() for name in names} - {file.with_suffix("")}
        needs.setdefault(file.with_suffix(""), set()).update(others)
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 30


def test_the_core_knows_no_skcipher():
    files = list((MODULE / "core").iterdir())
    assert files
    assert [file.name for file in files if "skcipher" in file.read_text()] == []
