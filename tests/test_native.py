# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""benchmarks/native. With the emulated engine its figures mean nothing, but it checks the data."""

import json
import subprocess
import tarfile

import pytest
from conftest import REPO

NATIVE = REPO / "benchmarks/native"


def test_points_are_picked_by_pattern_or_by_ratio(run):
    result = run(NATIVE, "--list", "xts_read_512", "ecryptfs-*-one")
    assert result.stdout.split() == [
        "xts-read-64k-depth4-many-sector512-noqueue",
        "ecryptfs-read-4k-depth1-one",
        "ecryptfs-write-4k-depth1-one",
    ]


def test_any_point_can_be_named_and_every_name_is_read_back(run):
    result = run(NATIVE, "--list", "--cpus=4", "Twofish-SATA-1MiB-write-3jobs-depth4")
    assert result.stdout == "twofish-write-1024k-depth4-3jobs-sector512-default-sata\n"
    names = run(NATIVE, "--list").stdout
    assert run(NATIVE, "--list", *names.split()).stdout == names
    assert len(run(NATIVE, "--list", "stream_cascade").stdout.split()) == 8


@pytest.mark.parametrize(
    "words, message",
    [
        (["des*"], "no point matches"),
        (["des-64k"], "starts with one of"),
        (["serpent-2m"], "4k to 1m"),
        (["serpent-floppy"], "'floppy' is no part"),
        (["serpent-1m-depth64"], "32 MiB in flight"),
        (["--cpus=2", "serpent-3jobs"], "needs a CPU"),
        (["serpent-depth4-file"], "at depth 1"),
        (["--cpus=17"], "1 to 16"),
        (["--rounds=0"], "1 to 1000"),
    ],
)
def test_bad_options_are_refused_before_any_build(run, words, message):
    result = run(NATIVE, *words, timeout=20)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.fixture(scope="module")
def kit(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    packed = run(NATIVE, "--pack", folder / "kit.tar.xz", timeout=3600)
    assert packed.returncode == 0, packed.stderr
    with tarfile.open(folder / "kit.tar.xz") as archive:
        archive.extractall(folder / "a folder")
    return [folder / "a folder/gpucrypt-native/run", "--engine=emulated", "--cpus=2", "--rounds=1"]


@pytest.mark.full
def test_a_failed_point_is_reported_and_the_others_are_kept(run, kit):
    points = ["xts_read_one_job", "serpent_read_one_job", "sm4_read_one_job"]
    native = subprocess.Popen(
        [*kit, "--json", *points], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    next(line for line in native.stderr if line.startswith("xts-read"))
    assert run("pkill", "-KILL", "--parent", native.pid, "gpucryptd").returncode == 0
    report = json.loads(native.communicate(timeout=600)[0])
    assert native.returncode == 1
    assert [point["stack"] for point in report["points"]] == ["xts", "sm4"]
    assert [point["name"].split("-")[0] for point in report["failed"]] == ["serpent"]
    assert "sm4_read_one_job" in report["ratios"]


@pytest.mark.full
def test_a_packed_kit_measures_every_stack(run, kit, tmp_path):
    points = ["xts_read", "xts_read_512", "cbc_write_volumes", "ecryptfs-*-one"]
    points += ["sm4_read", "cascade_read", "serpent-mixed-depth4-nvme-bursts", "softxts-nvme"]
    points += ["serpent-write-1m-sata-besidelone", "serpent-16k-file", "serpent-write-tree"]
    points += ["serpent-nvme-fio", "serpentaes-busy", "serpent-idle10ms", "serpent-game"]
    result = run(*kit, "--json", "--profile=stock", *points, timeout=600)
    assert result.returncode == 0, result.stderr

    report = json.loads(result.stdout)
    assert "User-Mode Linux" in report["hardware"]["kernel"]
    assert all(name in report["hardware"]["peers"] for name in ("aes-aesni", "serpent-avx"))
    ratios = {"xts_read", "cbc_cpu_saving", "auto_over_stock", "sm4_cpu_saving", "cascade_read"}
    assert ratios <= set(report["ratios"])
    assert len(report["points"]) == 15
    assert any("game: it needs a GPU" in warning for warning in report["warnings"])
    for point in report["points"]:
        assert point["paths"]["stock"]["offloaded_share"] == 0
        assert point["paths"]["always"]["offloaded_share"] > 0 or "noqueue" in point["name"]
        assert ("aes" in point["paths"]) != (point["stack"] in ("xts", "softxts", "ecryptfs"))
        assert point["paths"]["stock"]["p99_us"] >= point["paths"]["stock"]["p50_us"] > 0
        assert point["paths"]["stock"]["gbps"] < 0.6 or point["disk"] != "sata"
    assert report["ratios"]["aes_xts_offloaded"] == 0 or "vaes" not in report["hardware"]["peers"]
    assert any("aes_xts" in name for name in report["points"][0]["profiles"]["stock"])

    (tmp_path / "report.json").write_text(result.stdout)
    plots = ["/usr/bin/python3", REPO / "benchmarks/plots.py"]
    assert run(*plots, tmp_path / "report.json", tmp_path / "plot.svg").returncode == 0
    assert "User-Mode Linux" in (tmp_path / "plot.svg").read_text()
