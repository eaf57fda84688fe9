# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""User space under Clang's sanitizers, and the parsers under libFuzzer."""

import os
import re
import shutil

import pytest
from conftest import REPO

# The lockstep engine switches stacks, which sanitizers cannot follow.
HOST_TESTS = "-*lockstep*:*cuda*"


@pytest.fixture
def build(run):
    def build(name, sanitizers, target):
        folder = REPO / "build" / name
        options = ["-DCMAKE_CXX_COMPILER=clang++", "-DGPUCRYPT_CUDA=OFF"]
        options += [f"-DGPUCRYPT_SANITIZE={sanitizers}"]
        for command in (
            ["-S", REPO, "-B", folder, "-G", "Ninja", *options],
            ["--build", folder, "-j", len(os.sched_getaffinity(0)), "--target", target],
        ):
            # Guests that run meanwhile have time limits.
            result = run("nice", "cmake", *command, timeout=1800)
            assert result.returncode == 0, result.stdout + result.stderr
        return folder / "bin" / target

    return build


@pytest.fixture
def build_checked(build):
    return lambda target: build("asan", "address,undefined,fuzzer-no-link", target)


def assert_clean(run, *command):
    # Clang 14's runtimes cannot cope with the address randomisation of newer kernels.
    result = run("setarch", "--addr-no-randomize", *command, timeout=1800)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result


def test_the_rings_are_free_of_races(run, build):
    tests = build("tsan", "thread", "engine-tests")
    assert "Cipher." in assert_clean(run, tests, f"--gtest_filter={HOST_TESTS}").stdout


def test_the_engine_is_clean_under_asan_and_ubsan(run, build_checked):
    tests = build_checked("engine-tests")
    assert "Cipher." in assert_clean(run, tests, f"--gtest_filter={HOST_TESTS}").stdout


@pytest.mark.full
def test_the_rest_is_clean_under_asan_and_ubsan(run, build_checked):
    assert_clean(run, build_checked("unit-tests"))
    options = ["--engine=emulated", "--seconds=0.002", "--threads=1"]
    assert "xts-serpent" in assert_clean(run, build_checked("gpucrypt"), "advise", *options).stdout


@pytest.mark.parametrize("subject", ["orders", "handshake"])
def test_nothing_from_a_guest_harms_the_worker(run, build_checked, pytestconfig, tmp_path, subject):
    shutil.copy(REPO / "tests/fuzz/handshake.seed", tmp_path)
    length = "-max_total_time=120" if pytestconfig.getoption("full") else "-runs=10000"
    options = ["-seed=1", length, f"-artifact_prefix={tmp_path}/"]
    result = assert_clean(run, build_checked(f"fuzz-{subject}"), *options, tmp_path)
    assert int(re.search(r"Done (\d+) runs", result.stderr)[1]) >= 10_000
