# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the module's folders may know of each other."""

import re

from conftest import REPO

MODULE = REPO / "crypto_provider"
FOLDERS = "uapi include common arena offload skcipher service worker control".split()


def test_each_folder_uses_only_those_before_it():
    assert {folder.name for folder in MODULE.iterdir() if folder.is_dir()} == set(FOLDERS)
    for place, name in enumerate(FOLDERS):
        for file in (MODULE / name).glob("*.[ch]"):
            used = re.findall(r'include "(?:\.\./)?(\w+)/', file.read_text())
            assert set(used) <= set(FOLDERS[: place + 1]), file


def test_one_file_knows_the_private_structures_of_dm_crypt():
    pattern = re.compile("iter_in|bio_in|kcryptd")
    knowing = [file.name for file in MODULE.rglob("*.[ch]") if pattern.search(file.read_text())]
    assert knowing == ["dm_crypt.c"]


def test_the_module_and_the_cipher_kernels_know_nothing_of_parity():
    folders = [MODULE, REPO / "ctr_xts_kernels", REPO / "gpu_worker/resident"]
    files = [file for folder in folders for file in folder.rglob("*.[ch]*")]
    assert files
    assert [file.name for file in files if "parity" in file.read_text().lower()] == []
