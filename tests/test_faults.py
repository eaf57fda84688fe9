# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The long form of faults/injection_test.cpp."""

import re

import pytest


@pytest.mark.full
@pytest.mark.parametrize("engine", ["emulated", "cuda"])
def test_a_hundred_thousand_faults_are_caught(run, has_gpu, monkeypatch, engine):
    if engine == "cuda" and not has_gpu:
        pytest.skip("no GPU")
    monkeypatch.setenv("GPUCRYPT_FAULTS", "6000")
    result = run("fault-tests", f"--gtest_filter=*/{engine}", timeout=1200)
    assert result.returncode == 0, result.stdout[-4000:]
    assert sum(map(int, re.findall(r"caught (\d+) escaped 0", result.stdout))) >= 100_000
