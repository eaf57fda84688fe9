# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The programs' command lines, on a machine with no module."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from conftest import BIN, REPO, files_held

QUICK_BENCH = ["--seconds=2ms", "--repeats=1", "--working-set=16M", "--threads=1"]


def assert_refused(result, status, words):
    assert (result.returncode, result.stdout) == (status, "")
    assert len(result.stderr.splitlines()) == 1
    assert words in result.stderr


@pytest.mark.parametrize(
    "command, status, words",
    [
        ("gpucrypt", 2, "--help"),
        ("gpucrypt status --json --prometheus", 2, "excludes"),
        ("gpucrypt stauts", 2, "did you mean 'status'?"),
        ("gpucrypt help nothing", 2, "no such command"),
        ("gpucrypt set data sometimes", 2, "never"),
        ("gpucrypt top --interval 1parsec", 2, "parsec"),
        ("gpucrypt wait --timeout nan", 2, "--timeout"),
        ("gpucrypt top --interval 0", 2, "seconds"),
        ("gpucrypt doctor /no/such/header", 2, "does not exist"),
        ("gpucrypt bench --only everything", 2, "cipher"),
        ("gpucrypt bench --openssl /no/such/library --working-set 16", 1, "libcrypto"),
        ("gpucrypt bench --openssl libm.so.6 --working-set 16", 1, "libcrypto"),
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
        "gpucrypt status",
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


def test_bench_checks_results_and_labels_the_emulated_engine(run, tmp_path):
    result = run("gpucrypt", "bench", "--engine=emulated", "--json", *QUICK_BENCH, check=True)
    report = json.loads(result.stdout)
    assert report["hardware"]["engine"] == "emulated"
    assert any("emulated" in warning for warning in report["warnings"])
    assert "ring_over_link" not in report["ratios"]
    assert (report["settings"]["seconds"], report["settings"]["working_set_mib"]) == (0.002, 16)
    for point in report["points"]:
        assert (point["checked"] > 0) == (point["offloaded_share"] > 0)
        assert point["path"] != "in-arena" or point["offloaded_share"] == 1
    (tmp_path / "report").write_text(result.stdout)
    plots = REPO / "benchmarks/plots.py"
    run(sys.executable, plots, tmp_path / "report", tmp_path / "plot.svg", check=True)
    assert "emulated engine" in (tmp_path / "plot.svg").read_text()


def test_an_interrupted_bench_prints_what_it_has():
    command = [BIN / "gpucrypt", "bench", "--engine=emulated", "--json", *QUICK_BENCH]
    bench = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    next(line for line in bench.stderr if "point 9 of" in line)
    bench.send_signal(signal.SIGINT)
    report = json.loads(bench.communicate(timeout=120)[0])
    assert bench.returncode == 130
    assert len(report["points"]) >= 8
    assert "auto_over_cpu" not in report["ratios"]
    assert any("interrupted" in warning for warning in report["warnings"])
    assert "the rings alone" in report["measures"]


def test_bench_gives_every_ratio_on_a_gpu(run, has_gpu):
    if not has_gpu:
        pytest.skip("no GPU")
    report = json.loads(run("gpucrypt", "bench", "--json", *QUICK_BENCH, check=True).stdout)
    assert set(report["ratios"]) == set(
        """ring_over_link ring512_over_link copied_over_link latency_over_floor cbc_cpu_saving
        xts_cpu_saving resident_xts_gbps resident_ctr128_gbps auto_over_cpu auto_over_best
        serpent_over_link twofish_over_link camellia_over_link sm4_over_link
        resident_serpent_gbps resident_twofish_gbps resident_camellia_gbps resident_sm4_gbps
        """.split()
    )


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
                link.sendall(b'junk\n{"type":"hello","conversation":7,"protocol":5,"cpus":2}\n')
                time.sleep(0.1)
                ready = json.loads(link.recv(4096))
            assert (ready["type"], ready["engine"], ready["rings"]) == ("ready", engine, 2)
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
            link.sendall(b'{"type":"hello","conversation":7,"protocol":5,"cpus":2}\n')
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
    assert complete("gpucrypt", "set", "data", "a") == ["always", "auto"]
    assert complete("gpucrypt", "status", "--j") == ["--json"]
    assert complete("gpucryptd", "--engine", "") == ["cuda", "emulated"]
