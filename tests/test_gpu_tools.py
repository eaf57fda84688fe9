# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The CUDA code under NVIDIA's own checkers, which some hosts do not allow."""

import collections
import csv
import shutil

import pytest
from conftest import BIN, REPO

WAVEFRONTS = "memory_l1_wavefronts_shared"
IDEAL = "memory_l1_wavefronts_shared_ideal"


@pytest.fixture
def tool(has_gpu):
    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
        if not has_gpu or not path:
            pytest.skip(f"no GPU, or no {name}")
        return path

    return find


@pytest.mark.parametrize("checker", ["memcheck", "initcheck", "synccheck"])
def test_compute_sanitizer_is_clean(run, tool, checker):
    # The others launch thousands of times, which takes minutes under the checker.
    chosen = "--gtest_filter=*cuda*-*WakeUp*:*Published*:*Smallest*:*AtOnce*"
    command = [tool("compute-sanitizer"), f"--tool={checker}", "--error-exitcode=9"]
    result = run(*command, BIN / "engine-tests", chosen, timeout=600)
    if "Device not supported" in result.stdout:
        pytest.skip("this host does not let compute-sanitizer run")
    assert result.returncode == 0, result.stdout[-4000:]
    assert "ERROR SUMMARY: 0 errors" in result.stdout and "SKIPPED" not in result.stdout


def test_bank_conflicts_depend_on_neither_key_nor_data(run, tool):
    options = ["--clock-control=none", "--csv", "--print-units=base"]
    options += [f"--metrics={WAVEFRONTS},{IDEAL}"]
    result = run(tool("ncu"), *options, BIN / "bank-conflicts", timeout=600)
    if "ERR_NVGPUCTRPERM" in result.stdout or "Failed to initialize" in result.stdout:
        pytest.skip("this host does not let Nsight Compute read counters")
    lines = result.stdout.splitlines()
    launches = [line.split() for line in lines if line.startswith("launch ")]
    counts = collections.defaultdict(list)
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        _, op, _, end = launches[int(row["ID"])]
        assert end == "done"
        counts[op, row["Metric Name"]].append(row["Metric Value"].split()[0])
    assert len(counts) == 15 * 2, result.stdout[-2000:]
    for case, values in counts.items():
        print(*case, *values)
        assert len(values) == 3 and len(set(values)) == 1 and values[0] not in ("0", "n/a"), case


def test_a_kernel_that_the_driver_compiles_works_across_a_reset_and_is_cached(
    run, has_gpu, monkeypatch, tmp_path
):
    unit = (REPO / "packaging/systemd/gpucryptd@.service").read_text()
    assert "CUDA_CACHE_PATH=" in unit and "CUDA_CACHE_DISABLE" not in unit
    if not has_gpu:
        pytest.skip("no GPU")
    monkeypatch.setenv("CUDA_FORCE_PTX_JIT", "1")
    monkeypatch.setenv("CUDA_CACHE_PATH", str(tmp_path))
    result = run("gpucrypt", "selftest", "--engine=cuda", timeout=600)
    assert result.returncode == 0 and "a reset erases" in result.stdout, result.stderr
    assert list(tmp_path.glob("*/*/*"))
