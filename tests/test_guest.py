# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Boots a guest for each suite in guest/suites, and reports each of its tests."""

import ctypes
import mmap
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import time
import warnings
from pathlib import Path

import pytest
from conftest import BIN, REPO, files_held
from vmkit import example

GUEST = Path(__file__).parent / "guest"
DEBUG = "6.12-debug"

# A suite, the engine that serves it from the host, the kernels of a quick run, and those that a
# full run adds. Those are the debug kernel, 6.12 for the long form, and any on which it differs.
PLAN = [
    # The crypto API, its self-tests, the stock drivers and dm-crypt change between kernels.
    ("ciphers", "emulated", ["6.12"], [DEBUG, "6.1", "7"]),
    ("callers", None, ["6.1.0-50"], [DEBUG, "6.12", "7"]),
    ("drivers", None, ["6.1", "6.12"], [DEBUG, "7"]),
    ("volumes", None, ["6.1", "6.12"], [DEBUG, "7"]),
    ("full_queue", None, ["6.1.0-50"], [DEBUG, "6.12"]),
    ("wrong_results", "emulated", ["6.12"], [DEBUG, "6.1", "7"]),
    ("ahead", None, ["6.12"], [DEBUG, "6.1", "7"]),
    # So do the block layer, the freezer and reclaim.
    ("per_volume", None, ["6.12"], [DEBUG, "7"]),
    ("boot_order", None, ["6.12"], [DEBUG, "6.1", "7"]),
    ("power", None, ["6.12"], [DEBUG, "6.1", "7"]),
    ("low_memory", None, ["6.1"], [DEBUG, "6.12"]),
    # The debug kernel has no FIPS mode.
    ("fips", None, ["6.12"], ["6.1", "7"]),
    ("faults", None, ["6.12"], [DEBUG, "6.1", "7"]),
    ("endurance", None, ["6.12"], [DEBUG]),
    ("secrets", None, ["6.12"], [DEBUG]),
    ("operations", None, ["6.12"], [DEBUG]),
    ("offers", None, ["6.12"], [DEBUG]),
    ("host_device", "emulated", ["6.12"], [DEBUG]),
    ("host_faults", "emulated", ["6.12"], [DEBUG]),
    ("services", None, ["6.12"], [DEBUG]),
    ("bench", None, ["6.12"], [DEBUG]),
    ("parity", None, ["6.12"], [DEBUG, "7"]),
    # These add only programs, or a policy, to the above.
    ("never", None, ["6.12"], ["7"]),
    ("views", None, ["6.12"], []),
    ("example", None, ["6.12"], []),
    ("advice", None, ["6.12"], []),
    ("policy", "emulated", ["6.12"], []),
    ("no_aes", "emulated", ["6.12"], []),
    ("example", "emulated", [], ["6.12"]),
    ("example", "cuda", ["6.12"], [DEBUG]),
    ("parity", "cuda", ["6.12"], [DEBUG]),
    ("drivers", "cuda", ["6.1", "6.12"], []),
    ("volumes", "cuda", ["6.1", "6.12"], []),
    ("ciphers", "cuda", ["6.12"], [DEBUG, "6.1", "7"]),
    ("wrong_results", "cuda", ["6.12"], [DEBUG, "6.1", "7"]),
    ("bench", "cuda", ["6.12"], []),
    ("ahead", "cuda", ["6.12"], []),
    ("endurance", "cuda", ["6.12"], []),
    ("policy", "cuda", ["6.12"], []),
    ("host_device", "cuda", ["6.12"], []),
    ("host_faults", "cuda", ["6.12"], []),
    ("no_aes", "cuda", ["6.12"], []),
]
OPTIONS = {
    "power": ["--memory=512", "--disk=768", "--allow-reboot"],
    "low_memory": ["--memory=320", "--disk=768"],
    "host_faults": ["--memory=448", "--allow-reboot"],
    "host_device": ["--worker-option=--release-after=3"],
    "views": ["--memory=3072"],
    "fips": ["--append=fips=1"],
    # QEMU is slow at the string instructions and page tables that these would bring.
    "ciphers": ["--cpu=max,-erms,-fsrm,-la57"],
    "no_aes": ["--cpu=qemu64"],
    # The module's copies use AVX2 there, and scalar code in the other suites.
    "volumes": ["--cpu=Westmere,+xsave,+avx,+avx2"],
}
# The debug kernel needs more memory, most of all when it loads a hibernation image. And it would
# take minutes over the self-tests of the kernel's own vector drivers.
DEBUG_OPTIONS = {
    "low_memory": ["--memory=448"],
    "power": ["--memory=768"],
    "ciphers": ["--cpu=Westmere"],
}


def has_long_form(kernel, suite):
    """Long forms add repeats, which one kernel is enough for. That of callers adds cases."""
    return kernel == "6.12" or suite == "callers"


def cases():
    for suite, engine, quick, more in PLAN:
        script = (GUEST / f"suites/{suite}.sh").read_text()
        for kernel in quick + more:
            guest = f"{kernel}/{engine or 'local'}/{suite}"
            marks = [pytest.mark.xdist_group("gpu" if engine == "cuda" else guest)]
            marks += [] if kernel in quick else [pytest.mark.full]
            for name in re.findall(r"^test_(\w+)\(\)", script, re.MULTILINE):
                yield pytest.param((kernel, suite, engine), name, id=f"{guest}/{name}", marks=marks)


def stripes_by_isal():
    """The file that kmod/parity.c reads."""
    memory = mmap.mmap(-1, 32 * 4096)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    stripes = memory[: 30 * 4096] = random.Random(1).randbytes(30 * 4096)
    for disks in range(4, 33):
        blocks = [start + 4096 * block for block in (*range(disks - 2), 30, 31)]
        pointers = (ctypes.c_void_p * disks)(*blocks)
        assert ctypes.CDLL(BIN / "libisal.so.2").pq_gen(disks, 4096, pointers) == 0
        stripes += memory[30 * 4096 :]
    return stripes


def build_with(module, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(REPO / "tools/vm")}
    subprocess.run(["/usr/bin/python3", "-m", module, *arguments], env=environment, check=True)


def fill_share(share, suite, kernel, bundle):
    shutil.copytree(GUEST, share, ignore=shutil.ignore_patterns("helper"))
    for program in ("guest-helper", "faulty-worker"):
        shutil.copy(BIN / program, share)
    for name in ("boot/modprobe.conf", "completion.bash"):
        shutil.copy(REPO / "packaging" / name, share)
    for cipher in ("aes", "serpent", "twofish", "camellia", "sm4"):
        vectors = subprocess.check_output([BIN / "guest-helper", "export-vectors", cipher])
        (share / f"{cipher}-vectors.txt").write_bytes(vectors)
    if suite == "parity":
        (share / "stripes").write_bytes(stripes_by_isal())
    if suite == "example":
        built = REPO / "build/example" / kernel
        if not bundle and not example.cuda_compiler():
            pytest.skip("the example needs nvcc")
        if not bundle:
            build_with("vmkit.example", kernel, built)
        shutil.copytree(built, share, dirs_exist_ok=True)


def worker_of(folder):
    return int((folder / "worker.pid").read_text())


def signal_worker(folder, name):
    os.kill(worker_of(folder), signal.Signals["SIG" + name])
    return True


def tell_monitor(folder, command):
    with socket.socket(socket.AF_UNIX) as monitor:
        monitor.settimeout(30)
        monitor.connect(str(folder / "monitor"))
        monitor.sendall(f"{command}\n".encode())
        said = b""
        while said.count(b"(qemu)") < 2:
            said += monitor.recv(4096)
    # A device's name stays taken for a moment after the guest has let go of it.
    return b"Error" not in said


def plug_arena(folder, number):
    """QEMU aborts if a memory object goes into a second device, so each gets a new one."""
    words = Path(f"/proc/{worker_of(folder)}/cmdline").read_text().split("\0")
    if "--guest-arena" not in words:
        return False
    arena = Path(words[words.index("--guest-arena") + 1])
    memory = f"id=arena{number},mem-path={arena},size={arena.stat().st_size},share=on"
    tell_monitor(folder, f"object_add memory-backend-file,{memory}")
    device = f"ivshmem-plain,memdev=arena{number},bus=arena_port,id=ivshmem"
    return tell_monitor(folder, f"device_add {device}")


def worker_is_released(folder, _):
    try:
        return not re.search("/dev/nvidia|/dev/shm/", files_held(worker_of(folder)))
    except FileNotFoundError:
        return False


# The guest asks with a file of this name, which is removed once the answer is true.
REQUESTS = {
    "signal": signal_worker,
    "monitor": tell_monitor,
    "plug": plug_arena,
    "released": worker_is_released,
}


def run_guest(command, folder):
    with open(folder / "output", "w") as output:
        guest = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    while guest.poll() is None:
        for name, act in REQUESTS.items():
            request = folder / "share" / name
            if request.exists() and act(folder, request.read_text().strip()):
                request.unlink()
        time.sleep(0.02)
    # A suite may print to the console instead.
    logs = [log for log in (folder / "console.log", folder / "output") if log.exists()]
    return guest.returncode, "".join(log.read_text(errors="replace") for log in logs)


def stale_breakpoint(log):
    """Where QEMU's fault struck, which tools/vm/boot describes. The oops then shows that the byte
    before the instruction pointer is no longer an int3, as it would be after a real one."""
    oops = re.search(r"int3: 0000.*?RIP: 0010:(\S+).*?Code: [0-9a-f ]*?([0-9a-f]{2}) <", log, re.S)
    return oops[1] if oops and oops[2] != "cc" else None


def test_only_qemus_own_int3_gets_another_boot():
    log = "Oops: int3: 0000 [#1]\nRIP: 0010:get_random_u64+0x2a/0xf0\nCode: cc 00 {} <1f> 44 00"
    assert stale_breakpoint(log.format("0f")) == "get_random_u64+0x2a/0xf0"
    assert stale_breakpoint(log.format("cc")) is None
    assert stale_breakpoint("int3: 0000") is None


@pytest.fixture(scope="session")
def boot(request, vm, tmp_path_factory):
    """Runs the selected tests of a suite in one guest, the first time that one is asked for."""
    finished = {}

    def boot(setting):
        kernel, suite, engine = setting
        selected = [
            item.callspec.params["name"]
            for item in request.session.items
            if hasattr(item, "callspec") and item.callspec.params.get("setting") == setting
        ]
        full = request.config.getoption("full") and has_long_form(kernel, suite)
        folder = tmp_path_factory.mktemp(f"{kernel}-{suite}-")
        fill_share(folder / "share", suite, kernel, request.config.getoption("bundle"))
        command = [*vm(kernel), f"--share={folder}/share", f"--logs={folder}"]
        # The debug kernel is ten times slower.
        command += [f"--timeout={2400 if full or kernel == DEBUG else 900}"]
        command += [f"--monitor={folder}/monitor", *OPTIONS.get(suite, [])]
        if kernel == DEBUG:
            # The test of the kernel's self-tests raises this again.
            command += ["--append=cryptomgr.fuzz_iterations=2"]
            command += DEBUG_OPTIONS.get(suite, [])
        command += [f"--host-engine={engine}"] if engine else []
        command += [f"--host-worker={folder}/share/page-hashes"] if suite == "example" else []
        command += ["--host-worker=gpucrypt-parity"] if suite == "parity" else []
        if suite in ("wrong_results", "policy"):
            command += [f"--host-worker={BIN}/faulty-worker"]
            command += [f"--worker-option=--fault-file={folder}/share/fault"]
        command += ["--", GUEST / "main.sh", suite, "full" if full else "quick"]
        return run_guest([*command, f"^({'|'.join(selected)})$"], folder)

    def once(setting):
        if setting not in finished:
            finished[setting] = boot(setting)
            if place := stale_breakpoint(finished[setting][1]):
                warnings.warn(f"{setting}: booted again, as QEMU ran a stale int3 at {place}")
                finished[setting] = boot(setting)
        return finished[setting]

    return once


@pytest.mark.parametrize("setting, name", list(cases()))
def test_guest(setting, name, boot, has_gpu):
    if setting[2] == "cuda" and not has_gpu:
        pytest.skip("no GPU")
    status, output = boot(setting)
    own = re.search(rf"^=== start {name}\n(.*?)^=== end {name} (\d+)", output, re.M | re.S)
    if not own or status != 0:
        pytest.fail(f"the guest ended with status {status}:\n{output[-6000:]}", pytrace=False)
    print(own[1])
    if own[2] == "77":
        pytest.skip(own[1].rpartition("skipped: ")[2].strip())
    if own[2] != "0":
        pytest.fail(own[1], pytrace=False)
