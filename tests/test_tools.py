# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The demo, the VM runner, the disk benchmark and the installation."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from conftest import REPO
from vmkit import common, debian, example


def test_the_demo_passes_and_names_its_engine(run, vm, has_gpu):
    result = run(REPO / "tools/demo/run", *vm("6.12"), timeout=1200)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{'cuda' if has_gpu else 'emulated'} engine on" in result.stdout


def test_the_runner_passes_on_status_arguments_and_files(run, vm, tmp_path):
    (tmp_path / "script").write_text('echo "$1" >answer; printf said; exit 7')
    result = run(*vm("6.1"), "--share", tmp_path, tmp_path / "script", "a b", timeout=1200)
    assert (result.returncode, result.stdout) == (7, "said")
    assert (tmp_path / "answer").read_text() == "a b\n"


@pytest.mark.parametrize(
    "script, seconds, status",
    [("sleep 100", 2, 124), ("echo '<4>WARNING: CPU: 0 at a test' >/dev/kmsg", 600, 125)],
)
def test_the_runner_fails_on_a_time_out_or_a_warning(run, vm, tmp_path, script, seconds, status):
    (tmp_path / "script").write_text(script)
    result = run(*vm("6.1"), f"--timeout={seconds}", tmp_path / "script", timeout=1200)
    assert result.returncode == status


@pytest.fixture
def promtool():
    """Unpacked, since installing its package would start a server."""

    def unpack(folder):
        with debian.reference_apt() as apt:
            debian.unpack(["prometheus"], folder, apt)

    return common.cached(common.CACHE / "promtool", "prometheus", unpack) / "usr/bin/promtool"


def test_the_alerts_fire_when_they_should(run, promtool):
    result = run(promtool, "test", "rules", REPO / "tests/alerts.yml")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_metrics_pass_promtool(run, vm, promtool, tmp_path):
    (tmp_path / "script").write_text(
        """set -e
        modprobe gpucrypt offload=always
        gpucryptd --engine emulated 2>/dev/null &
        gpucrypt wait
        cryptsetup open --type plain --key-file /dev/urandom /dev/vda 'a "name"'
        gpucrypt apply
        gpucrypt status --prometheus >metrics"""
    )
    result = run(*vm("6.12"), "--share", tmp_path, tmp_path / "script", timeout=1200)
    assert result.returncode == 0, result.stdout + result.stderr
    metrics = (tmp_path / "metrics").read_text()
    assert r'gpucrypt_volume_bytes_total{volume="a \"name\"",path="cpu"}' in metrics
    assert "newer module" not in metrics
    alerts = (REPO / "packaging/prometheus-alerts.yml").read_text()
    for name in re.findall(r"gpucrypt_\w+", alerts):
        assert f"# TYPE {name} " in metrics
    result = run(promtool, "check", "metrics", input=metrics)
    assert result.returncode == 0, result.stderr


@pytest.mark.full
def test_the_disk_benchmark_labels_a_guest_and_compares_paths(run, tmp_path):
    options = ["--vm=emulated", "--seconds=1", "--size=16", f"--plot={tmp_path}/plot.svg"]
    options += ["--cipher=cascade"]
    result = run(sys.executable, REPO / "benchmarks/disk", *options, timeout=1200)
    assert result.stdout.startswith("EMULATED GUEST"), result.stderr
    rows = [line for line in result.stdout.splitlines() if " KiB" in line]
    assert len(rows) == 20
    assert sum(row.startswith("everyday") for row in rows) == 12
    assert all("(  0%)" in row and "(  0%)" not in row[-16:] for row in rows)
    assert "EMULATED GUEST" in (tmp_path / "plot.svg").read_text()


def test_an_nvcc_that_is_too_old_is_named_with_the_remedy(run, tmp_path):
    nvcc = tmp_path / "bin/nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
    nvcc.chmod(0o755)
    configure = ["cmake", "-S", REPO, "-B", tmp_path / "build", "-G", "Ninja"]
    result = run("env", f"CUDA_HOME={tmp_path}", *configure)
    assert result.returncode != 0
    assert "is CUDA 11.8, and gpucrypt needs 12.4 or later" in " ".join(result.stderr.split())
    assert run("env", f"CUDA_HOME={tmp_path}", *configure, "-DGPUCRYPT_CUDA=OFF").returncode == 0


def test_an_nvcc_installed_later_is_found_and_gives_an_unknown_gpu_ptx(run, tmp_path):
    if not (nvcc := example.cuda_compiler()) or Path("/usr/bin/nvcc").exists():
        pytest.skip("no nvcc that can be hidden from CMake")
    source, programs = tmp_path / "source", tmp_path / "bin"
    shutil.copytree(REPO, source, ignore=shutil.ignore_patterns("build", ".*"))
    programs.mkdir()
    # A GPU that no toolkit knows.
    (programs / "nvidia-smi").write_text("#!/bin/sh\necho 99.0\n")
    (programs / "nvidia-smi").chmod(0o755)
    make = ["env", f"PATH={programs}:/usr/bin:/bin", "make", "-C", source, "build/build.ninja"]
    hidden = f"{Path(nvcc).parent};/usr/local/bin;/usr/local/cuda/bin"
    make += [f"CMAKE_OPTIONS='-DCMAKE_IGNORE_PATH={hidden}'"]
    assert "Building without the cuda engine" in run(*make).stdout

    (programs / "nvcc").write_text(f'#!/bin/sh\nexec {nvcc} "$@"\n')
    (programs / "nvcc").chmod(0o755)
    result = run(*make, timeout=300)
    newest = max(map(int, re.findall(r"\d+", run(nvcc, "--list-gpu-code").stdout)))
    assert f"Building for compute capability {newest}\n" in result.stdout, result.stderr
    assert f"code=[compute_{newest},sm_{newest}]" in (source / "build/build.ninja").read_text()


def test_installing_gives_an_options_file_and_keeps_an_edited_one(run, tmp_path):
    install = ["env", f"DESTDIR={tmp_path}", "cmake", "--install", REPO / "build"]
    options = tmp_path / "etc/gpucrypt/gpucryptd.conf"
    assert run(*install).returncode == 0
    assert "OPTIONS=" in options.read_text()
    options.write_text("OPTIONS=--rings=2\n")
    assert run(*install).returncode == 0
    assert options.read_text() == "OPTIONS=--rings=2\n"
