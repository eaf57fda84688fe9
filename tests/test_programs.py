# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The programs' command lines, on a machine with no module."""

import contextlib
import json
import mmap
import os
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import BIN, REPO, files_held


def assert_refused(result, status, words):
    assert (result.returncode, result.stdout) == (status, "")
    assert len(result.stderr.splitlines()) == 1
    assert words in result.stderr


@pytest.mark.parametrize(
    "command, status, words",
    [
        ("gpucrypt pause --", 2, "needs a command"),
        ("gpucrypt bench data --cipher serpent", 2, "excludes"),
        ("gpucrypt advise --cipher kuznyechik", 1, "is not AES, Serpent"),
        ("gpucrypt advise ~/vault.hc", 1, "not expanded"),
        ("gpucrypt status --json --prometheus", 2, "excludes"),
        ("gpucrypt stauts", 2, "did you mean 'status'?"),
        ("gpucrypt help nothing", 2, "no such command"),
        ("gpucrypt set data sometimes", 2, "never"),
        ("gpucrypt top --interval 1parsec", 2, "parsec"),
        ("gpucrypt wait --timeout nan", 2, "--timeout"),
        ("gpucrypt top --interval 0", 2, "seconds"),
        ("gpucrypt doctor /no/such/header", 2, "does not exist"),
        ("gpucrypt advise --threads 0", 2, "--threads"),
        ("gpucryptd --engine fpga", 2, "emulated"),
        ("gpucryptd --algorithms parity", 2, "gpucrypt-parity"),
        ("gpucrypt-parity --engine fpga", 2, "emulated"),
        ("gpucryptd --max-share 0", 2, "100"),
        ("gpucryptd --release-after -1", 2, "release-after"),
        ("gpucryptd --rings 65", 2, "64"),
        ("gpucryptd --ring-depth 100", 2, "power of two"),
        ("gpucryptd --guest-socket /tmp/link", 2, "--guest-arena"),
    ],
)
def test_bad_options_get_one_line(run, command, status, words):
    assert_refused(run(*command.split()), status, words)


@pytest.mark.skipif(Path("/sys/module/gpucrypt").exists(), reason="the module is loaded")
@pytest.mark.parametrize(
    "command",
    [
        "gpucryptd",
        "gpucrypt-guest",
        "gpucrypt-parity --engine emulated",
        "gpucrypt",
        "gpucrypt status",
        "gpucrypt bench",
        "gpucrypt pause -- true",
        "gpucrypt wait --timeout 0",
    ],
)
def test_a_missing_module_is_named(run, command):
    assert_refused(run(*command.split()), 1, "modprobe gpucrypt")


@pytest.mark.skipif(Path("/sys/module/gpucrypt").exists(), reason="the module is loaded")
def test_the_metrics_say_that_the_module_is_missing(run):
    metrics = run("gpucrypt", "status", "--prometheus", check=True).stdout
    assert metrics.endswith("\ngpucrypt_up 0\n")


def test_help_is_a_command_too(run):
    for words in ([], ["top"]):
        asked = run("gpucrypt", "help", *words, check=True).stdout
        assert asked.strip() == run("gpucrypt", *words, "--help").stdout.strip()


def test_advice_covers_every_cipher_and_labels_the_emulated_engine(run):
    advice = json.loads(run("gpucrypt", "advise", "--engine=emulated", "--json", check=True).stdout)
    assert advice["engine"] == "emulated"
    kinds = {(row["algorithm"], row["work"], row["sector_bytes"]) for row in advice["ciphers"]}
    assert len(kinds) == 14
    assert all(row["stock_gbps"] > 0 and row["offloaded_gbps"] > 0 for row in advice["ciphers"])
    assert "Nothing will gain here" in run("gpucrypt", "advise", "--gpu=1000", check=True).stdout


def test_a_missing_gpu_is_not_replaced_silently(run):
    result = run("gpucrypt", "selftest", "--gpu", "1000")
    assert result.returncode == 1
    assert "passed" not in result.stdout


@pytest.mark.parametrize("words", [["AES(Twofish(Serpent))"], ["--cipher", "aes-twofish-serpent"]])
def test_advise_takes_a_cipher(run, words):
    quick = ["--engine=emulated", "--seconds=2ms", "--threads=1"]
    text = run("gpucrypt", "advise", *words, *quick, check=True).stdout
    assert re.search("^AES-Twofish-Serpent, with 512-byte sectors: (should|no) gain", text, re.M)


def test_selftest_prints_the_transport_with_no_cipher_and_with_each(run):
    text = run("gpucrypt", "selftest", "--engine=emulated").stdout
    for name in ("no cipher", "aes", "serpent", "twofish", "camellia", "sm4"):
        assert re.search(rf"{name}.* us.* GB/s", text), text


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        yield Path(name)


def guest_worker(folder, engine="emulated", link="link", arena="arena"):
    paths = [f"--guest-socket={folder / link}", f"--guest-arena={folder / arena}"]
    return [BIN / "gpucryptd", f"--engine={engine}", *paths]


@pytest.mark.parametrize("engine", ["emulated", "cuda"])
def test_a_guests_worker_greets_keeps_its_affinity_and_stops(run, folder, has_gpu, engine):
    if engine == "cuda" and not has_gpu:
        pytest.skip("no GPU")
    cpu = max(os.sched_getaffinity(0))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind(str(folder / "notify"))
        supervisor.settimeout(60)
        worker = subprocess.Popen(
            ["taskset", "-c", str(cpu), *guest_worker(folder, engine)],
            env={**os.environ, "NOTIFY_SOCKET": str(folder / "notify")},
        )
        try:
            assert b"READY=1" in supervisor.recv(100)
            with socket.socket(socket.AF_UNIX) as link:
                link.connect(str(folder / "link"))
                link.sendall(b'junk\n{"type":"hello","conversation":7,"protocol":8,"cpus":2}\n')
                ready = json.loads(link.recv(4096))
            assert (ready["type"], ready["engine"], ready["rings"]) == ("ready", engine, 4)
            for thread in Path(f"/proc/{worker.pid}/task").iterdir():
                assert os.sched_getaffinity(int(thread.name)) == {cpu}
            second = run(*guest_worker(folder, arena="second"))
            assert second.returncode == 1 and "in use" in second.stderr
        finally:
            worker.terminate()
        assert worker.wait(60) == 0


def greet(path):
    """As an agent does: it asks until it is answered, over whatever connection QEMU has."""
    for _ in range(600):
        with socket.socket(socket.AF_UNIX) as link, contextlib.suppress(OSError):
            link.connect(str(path))
            link.sendall(b'{"type":"hello","conversation":7,"protocol":8,"cpus":2}\n')
            if reply := link.recv(4096):
                return json.loads(reply)
        time.sleep(0.1)
    raise TimeoutError("the worker never answered")


@pytest.mark.parametrize("engine", ["emulated", "cuda"])
def test_a_worker_with_no_guest_releases_its_gpu_until_one_comes(folder, has_gpu, engine):
    if engine == "cuda" and not has_gpu:
        pytest.skip("no GPU")
    if os.geteuid() != 0:
        pytest.skip("only root can see a worker's files")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind(str(folder / "notify"))
        supervisor.settimeout(60)
        worker = subprocess.Popen(
            [*guest_worker(folder, engine), "--release-after=1"],
            env={**os.environ, "NOTIFY_SOCKET": str(folder / "notify")},
        )
        try:
            for _ in range(2):
                assert greet(folder / "link")["release_after_s"] == 1
                assert ("/dev/nvidia" in files_held(worker.pid)) == (engine == "cuda")
                while b"connected" not in supervisor.recv(100):
                    pass
                while b"standby" not in supervisor.recv(100):
                    pass
                assert not re.search("/dev/nvidia|/arena", files_held(worker.pid))
        finally:
            worker.terminate()
        assert worker.wait(60) == 0


def await_wipe(arena):
    for _ in range(240):
        # The worker must find the file closed, so this looks less often than it does.
        time.sleep(0.5)
        if b"key" not in arena.read_bytes():
            return
    pytest.fail("the key is still there")


def test_a_crashed_guests_keys_are_wiped_once_its_qemu_has_gone(folder):
    worker = subprocess.Popen(guest_worker(folder))
    try:
        greet(folder / "link")
        with open(folder / "arena", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
            file.close()
            greet(folder / "link")
            memory[4096:4099] = b"key"
            # The worker has looked at the arena between these two connections.
            greet(folder / "link")
            greet(folder / "link")
            assert memory[4096:4099] == b"key"
        await_wipe(folder / "arena")
    finally:
        worker.terminate()
    assert worker.wait(60) == 0


def test_a_worker_on_standby_wipes_a_crashed_guests_keys_too(folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.bind(str(folder / "notify"))
        supervisor.settimeout(60)
        (folder / "arena").touch(0o600)
        os.truncate(folder / "arena", 32 << 20)
        with open(folder / "arena", "r+b", buffering=0) as qemu:
            os.pwrite(qemu.fileno(), b"key", 4096)
            worker = subprocess.Popen(
                [*guest_worker(folder), "--release-after=1"],
                env={**os.environ, "NOTIFY_SOCKET": str(folder / "notify")},
            )
            try:
                while b"standby" not in supervisor.recv(100):
                    pass
                assert os.pread(qemu.fileno(), 3, 4096) == b"key"
                qemu.close()
                await_wipe(folder / "arena")
            finally:
                worker.terminate()
        assert worker.wait(60) == 0


def test_a_file_at_the_sockets_path_is_left_alone(run, folder):
    (folder / "link").write_text("precious")
    assert run(*guest_worker(folder)).returncode == 1
    assert (folder / "link").read_text() == "precious"
    assert not (folder / "arena").exists()


def test_completion_offers_commands_and_options(run):
    def complete(*words):
        script = f"""source {REPO}/packaging/completion.bash
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _gpucrypt "$1" "${{@: -1}}" "${{@: -2:1}}"; echo "${{COMPREPLY[*]}}" """
        return run("bash", "-c", script, "-", *words).stdout.split()

    assert complete("gpucrypt", "s") == ["selftest", "set", "status"]
    assert complete("gpucrypt", "pa") + complete("gpucrypt", "re") == ["pause", "resume"]
    assert complete("gpucrypt", "bench", "--cipher", "tw") == ["twofish", "twofish-serpent"]
    assert complete("gpucrypt", "set", "data", "never", "--s") == ["--save"]
    assert complete("gpucrypt", "set", "--save", "data", "n") == ["never"]
    assert complete("gpucrypt", "set", "data", "a") == ["always", "auto"]
    assert complete("gpucrypt", "status", "--j") == ["--json"]
    assert complete("gpucryptd", "--engine", "") == ["cuda", "emulated"]
