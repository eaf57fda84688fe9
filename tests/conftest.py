# SPDX-License-Identifier: GPL-2.0-only OR MIT
import os
import subprocess
from pathlib import Path

import pytest

REPO = Path(__file__).resolve().parent.parent
BIN = REPO / "build/bin"
FAST_EMULATION = "mitigations=off no_timer_check norandmaps"
# The packages' guests start first, then the debug kernel's, and then these, so that no core is left
# idle at the end.
LONGEST_FILES = {"test_distributions", "test_native", "test_sanitizers"}


def files_held(pid):
    """The names of what a process has open or mapped, as one text."""
    process = Path(f"/proc/{pid}")
    names = [os.path.realpath(file) for file in (process / "fd").iterdir()]
    return "\n".join(names) + (process / "maps").read_text()


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="more kernels and the long runs")
    parser.addoption("--bundle", help="an unpacked tools/vm/run --pack, for a host with no QEMU")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: runs only with --full")
    config.addinivalue_line("markers", "xdist_group: runs in turn with the rest of its group")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            group = "gpu" if "has_gpu" in item.fixturenames else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: ("-debug/" not in item.name, item.path.stem not in LONGEST_FILES))
    items.sort(key=lambda item: item.path.stem != "test_packages")
    if not config.getoption("full"):
        slow = [item for item in items if item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture(scope="session")
def run():
    def run(*command, timeout=120, **options):
        path = f"{BIN}:{os.environ['PATH']}"
        return subprocess.run(
            [str(word) for word in command],
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )

    return run


@pytest.fixture(scope="session")
def has_gpu(run):
    """A GPU that gives wrong answers counts as present, so that its tests fail."""
    result = run("gpucrypt", "selftest", "--engine", "cuda")
    absent = ("no NVIDIA driver", "no cuda engine", "no GPU is usable", "upgrade it")
    return not any(words in result.stderr for words in absent)


@pytest.fixture(scope="session")
def vm(pytestconfig):
    def command(kernel):
        if bundle := pytestconfig.getoption("bundle"):
            return [Path(bundle) / "run"]
        return [REPO / "tools/vm/run", "--kernel", kernel]

    return command
