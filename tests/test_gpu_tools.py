# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The CUDA code under NVIDIA's own checkers, which some hosts do not allow."""

import collections
import csv
import re
import shutil

import pytest
from conftest import BIN, REPO

WAVEFRONTS = "memory_l1_wavefronts_shared"
IDEAL = "memory_l1_wavefronts_shared_ideal"
# Of gpu/single_launches.cpp: each operation at two sector sizes.
CASES, SEEDS = 15 * 2, 3


@pytest.fixture
def tool(has_gpu):
    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
        if not has_gpu or not path:
            pytest.skip(f"no GPU, or no {name}")
        return path

    return find


def sanitize(run, tool, checker, *program):
    result = run(tool("compute-sanitizer"), f"--tool={checker}", *program, timeout=600)
    if "Device not supported" in result.stdout:
        pytest.skip("this host does not let compute-sanitizer run")
    assert result.returncode == 0, result.stdout[-4000:]
    return result.stdout


@pytest.mark.parametrize("checker", ["memcheck", "initcheck", "synccheck"])
def test_compute_sanitizer_is_clean(run, tool, checker):
    # The others launch thousands of times, which takes minutes under the checker.
    chosen = "--gtest_filter=*cuda*-*WakeUp*:*Published*:*Smallest*:*AtOnce*"
    output = sanitize(run, tool, checker, BIN / "engine-tests", chosen)
    assert "ERROR SUMMARY: 0 errors" in output and "SKIPPED" not in output


def test_warps_meet_in_shared_memory_only_at_barriers_and_atomics(run, tool):
    """racecheck takes libcu++'s atomic loads and stores for plain ones. So it must report those
    of the mailboxes, and nothing in a file of ours."""
    output = sanitize(run, tool, "racecheck", "--print-limit=0", BIN / "single-launches")
    assert output.count("launch ") == CASES * SEEDS
    places = re.findall(r" access at .* in (?:\S*/)?(\S+):(\d+)", output)
    assert len(places) == output.count(" access at ") > 0, output[-4000:]
    assert {place for place in places if not place[0].endswith("_generated.h")} == set()


def test_bank_conflicts_depend_on_neither_key_nor_data(run, tool):
    """A load from shared memory takes one wavefront, and one more for each conflict. Polling adds
    any number of loads, but no conflict."""
    options = ["--clock-control=none", "--csv", "--print-units=base"]
    options += [f"--metrics={WAVEFRONTS},{IDEAL}"]
    result = run(tool("ncu"), *options, BIN / "single-launches", timeout=600)
    if "ERR_NVGPUCTRPERM" in result.stdout or "Failed to initialize" in result.stdout:
        pytest.skip("this host does not let Nsight Compute read counters")
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    lines = result.stdout.splitlines()
    cases = [line.split()[1] for line in lines if line.startswith("launch ")]
    counts = collections.defaultdict(dict)
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        assert "resident_kernel" in row["Kernel Name"]
        count = row["Metric Value"].split()[0].replace(",", "")
        counts[int(row["ID"])][row["Metric Name"]] = int(count)
    assert len(counts) == len(cases) == CASES * SEEDS
    conflicts = collections.defaultdict(list)
    for launch, count in counts.items():
        assert count[IDEAL] > 0
        conflicts[cases[launch]].append(count[WAVEFRONTS] - count[IDEAL])
    print(dict(conflicts))
    assert [case for case, values in conflicts.items() if len(set(values)) != 1] == []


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
