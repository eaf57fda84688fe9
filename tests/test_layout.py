# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the module's folders may know of each other."""

import re

from conftest import REPO

MODULE = REPO / "crypto_provider"


def test_the_request_path_knows_no_front_end():
    files = [file for name in ("common", "queue", "shared") for file in (MODULE / name).iterdir()]
    includes = {name for file in files for name in re.findall(r'include "(\w+)/', file.read_text())}
    assert "worker" in includes
    assert includes.isdisjoint({"skcipher", "service", "control"})


def test_a_folder_with_code_has_one_header():
    folders = {file.parent for file in MODULE.glob("*/*.c")}
    assert folders
    for folder in folders:
        assert [header.stem for header in folder.glob("*.h")] == [folder.name]


def test_the_module_and_the_cipher_kernels_know_nothing_of_parity():
    folders = [MODULE, REPO / "ctr_xts_kernels", REPO / "gpu_worker/resident"]
    files = [file for folder in folders for file in folder.rglob("*.[ch]*")]
    assert files
    assert [file.name for file in files if "parity" in file.read_text().lower()] == []
