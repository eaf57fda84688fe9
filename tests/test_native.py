# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""benchmarks/native. With the emulated engine its figures mean nothing, but it checks the data."""

import json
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


@pytest.mark.parametrize(
    "words, message",
    [(["des*"], "no point matches"), (["--cpus=17"], "1 to 16"), (["--rounds=0"], "1 to 1000")],
)
def test_bad_options_are_refused_before_any_build(run, words, message):
    result = run(NATIVE, *words, timeout=20)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.full
def test_a_packed_kit_measures_every_stack(run, tmp_path):
    packed = run(NATIVE, "--pack", tmp_path / "kit.tar.xz", timeout=3600)
    assert packed.returncode == 0, packed.stderr
    with tarfile.open(tmp_path / "kit.tar.xz") as archive:
        archive.extractall(tmp_path / "a folder")
    options = ["--engine=emulated", "--cpus=2", "--rounds=1", "--json", "--profile=stock"]
    points = ["xts_read", "xts_read_512", "cbc_write_volumes", "ecryptfs-*-one"]
    points += ["sm4_read", "cascade_read", "raid6-read-*"]
    result = run(tmp_path / "a folder/gpucrypt-native/run", *options, *points, timeout=600)
    assert result.returncode == 0, result.stderr

    report = json.loads(result.stdout)
    assert "User-Mode Linux" in report["hardware"]["kernel"]
    assert all(name in report["hardware"]["peers"] for name in ("aes-aesni", "serpent-avx"))
    ratios = {"xts_read", "cbc_cpu_saving", "auto_over_stock", "sm4_cpu_saving", "cascade_read"}
    assert ratios | {"raid_auto_over_stock"} <= set(report["ratios"])
    assert len(report["points"]) == 8
    for point in report["points"]:
        assert point["paths"]["stock"]["offloaded_share"] == 0
        assert point["paths"]["always"]["offloaded_share"] > 0
    assert any("aes_xts" in name for name in report["points"][0]["profiles"]["stock"])

    (tmp_path / "report.json").write_text(result.stdout)
    plots = ["/usr/bin/python3", REPO / "benchmarks/plots.py"]
    assert run(*plots, tmp_path / "report.json", tmp_path / "plot.svg").returncode == 0
    assert "User-Mode Linux" in (tmp_path / "plot.svg").read_text()
