# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""spin checks every order of events in a model of the rings' protocol."""

import shutil

import pytest
from conftest import REPO


@pytest.fixture
def check(run, tmp_path):
    if not shutil.which("spin"):
        pytest.skip("no spin")

    def check(*options):
        shutil.copy(REPO / "tests/model/ring.pml", tmp_path)
        return run("spin", *options, "-run", "-O1", "ring.pml", cwd=tmp_path, timeout=900).stdout

    return check


def test_the_protocol_holds(check):
    report = check()
    assert "errors: 0" in report
    assert "too small" not in report and "not completed" not in report


STEPS = ["WAIT_FOR_ROOM", "WAIT_TO_WIPE", "WAIT_FOR_ENGINE", "LAST_LOOK"]
STEPS += ["NUMBERED_RECEIPTS", "WORD_BEFORE_BLAME"]


@pytest.mark.parametrize("step", STEPS)
def test_it_fails_without(check, step):
    assert "errors: 1" in check(f"-DWITHOUT={step}")
