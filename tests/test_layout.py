# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the project's folders may know of each other."""

import graphlib
import re
from pathlib import Path

import pytest
from conftest import REPO

MODULE = REPO / "crypto_provider"
# Each uses only those before it, and the module's own only the module's.
PARTS = {
    "crypto_provider": "uapi include common arena offload skcipher service worker control",
    "ctr_xts_kernels": "",
    "gpu_worker": "support arena resident engine config module guest selftest sdk",
    "tools/cli": "support devices settings measure status doctor commands",
    "tools/guest_agent": "",
}


def order_of(parts):
    """A part's own files come after its folders."""
    return [Path(top, name) for top, names in parts.items() for name in [*names.split(), ""]]


def read_includes(root, tops):
    """For each source file, the project's files that it includes."""
    files = [file for top in tops for file in (root / top).rglob("*")]
    graph = {}
    for file in (file for file in files if file.suffix in (".c", ".cpp", ".cu", ".h")):
        graph[file.relative_to(root)] = used = set()
        for name in re.findall(r'^#include "(.*)"', file.read_text(), re.M):
            places = [file.parent / name, root / name, root / "crypto_provider" / name]
            used.add(next(place for place in places if place.exists()).resolve().relative_to(root))
    return graph


def upward_includes(graph, order):
    """A header beside the folders, such as trace.h, belongs to whoever includes it."""

    def rank(file):
        return next((at for at, part in enumerate(order) if file.is_relative_to(part)), len(order))

    def is_shared(file):
        return file.parent == Path("crypto_provider") and file.suffix == ".h"

    reached = {}
    for file in graphlib.TopologicalSorter(graph).static_order():
        direct = graph.get(file, set())
        reached[file] = direct.union(*(reached[used] for used in direct))
    pairs = [(file, used) for file in graph for used in reached[file] if rank(used) > rank(file)]
    return [(str(file), str(used)) for file, used in pairs if not is_shared(used)]


def test_every_folder_has_its_place():
    for top, names in PARTS.items():
        folders = {folder.name for folder in (REPO / top).iterdir() if folder.is_dir()}
        assert not names or folders == set(names.split())


def test_each_folder_uses_only_those_before_it():
    """So no installed program has code from benchmarks/ or tests/ either."""
    assert upward_includes(read_includes(REPO, PARTS), order_of(PARTS)) == []


def test_that_check_follows_includes_all_the_way_and_finds_a_circle():
    low, high = Path("crypto_provider/arena/a.h"), Path("crypto_provider/worker/b.h")
    shared = Path("crypto_provider/trace.h")
    found = upward_includes({low: {shared}, shared: {high}, high: set()}, order_of(PARTS))
    assert found == [(str(low), str(high))]
    with pytest.raises(graphlib.CycleError):
        upward_includes({low: {shared}, shared: {low}}, order_of(PARTS))


def test_one_file_knows_the_private_structures_of_dm_crypt():
    pattern = re.compile("iter_in|bio_in|kcryptd")
    knowing = [file.name for file in MODULE.rglob("*.[ch]") if pattern.search(file.read_text())]
    assert knowing == ["dm_crypt.c"]


def test_the_module_and_the_cipher_kernels_know_nothing_of_parity():
    folders = [MODULE, REPO / "ctr_xts_kernels", REPO / "gpu_worker/resident"]
    files = [file for folder in folders for file in folder.rglob("*.[ch]*")]
    assert files
    assert [file.name for file in files if "parity" in file.read_text().lower()] == []
