# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The Debian packages, used as the manual says, in a guest with systemd."""

import os
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import pytest
from conftest import BIN, FAST_EMULATION, REPO
from vmkit import common, debian, example

pytestmark = pytest.mark.full

GUEST_PACKAGES = """systemd-sysv udev dbus kmod linux-image-amd64 linux-headers-amd64 dkms zstd
    cryptsetup cryptsetup-initramfs e2fsprogs fio kcapi-tools ecryptfs-utils procps
    libfmt-dev ccache python3-matplotlib lvm2 tcplay""".split()
RELEASED = "ab3c86c"
FOREIGN_VOLUMES = {
    "tcrypt": "vc_1-sha512-xts-aes-twofish-serpent",
    "bitlk": "bitlk-aes-xts-128.img",
}
CCACHE = """cache_dir = /var/cache/ccache
compression = false
sloppiness = file_stat_matches,file_stat_matches_ctime,include_file_ctime,include_file_mtime
"""
UNIT = """[Unit]
After=multi-user.target
SuccessAction=poweroff
FailureAction=poweroff
[Service]
Type=oneshot
ExecStart=mount -t 9p -o trans=virtio,version=9p2000.L share /mnt
ExecStart=sh -c 'bash /mnt/stages.sh >>/mnt/output 2>&1'
[Install]
WantedBy=multi-user.target
"""


def call(*command, **options):
    subprocess.run([str(word) for word in command], check=True, **options)


def packages():
    found = sorted((REPO / "build").glob("gpucrypt*.deb"))
    assert len(found) == 3, "run 'make deb' first"
    return found


def examples(language):
    """The manual's first example in that language under each heading."""
    for page in (REPO / "docs").glob("*.md"):
        for section in page.read_text().split("\n## ")[1:]:
            if block := re.search(rf"^```{language}\n(.*?)^```", section, re.M | re.S):
                yield re.sub(r"\W+", "-", section.splitlines()[0].lower()), block[1]


def drop_unused_drivers(root):
    """DKMS runs depmod, which takes minutes over all of them under emulation."""
    modules = next((root / "lib/modules").iterdir())
    needed = {"block", "md", "virtio", "char", "9p", "ext4", "jbd2", "ecryptfs", "netfs", "fscache"}
    for area in ("drivers", "net", "fs", "sound"):
        for folder in (modules / "kernel" / area).iterdir():
            if folder.is_dir() and folder.name not in needed:
                shutil.rmtree(folder)
    call("depmod", "--basedir", root, modules.name)


def make_root(root):
    # A small initramfs spares minutes of emulated compression.
    settings = "$1/etc/initramfs-tools/conf.d"
    hook = f"mkdir -p {settings} && echo MODULES=list >{settings}/small"
    options = [f"--essential-hook={hook}", f"--include={','.join(GUEST_PACKAGES)}"]
    call("mmdebstrap", "--variant=apt", *options, "bookworm", root)
    (root / "etc/initramfs-tools/modules").write_text("virtio_pci\nvirtio_blk\next4\n")
    (root / "etc/ccache.conf").write_text(CCACHE)
    # apt leaves /usr/local out of the PATH.
    (root / "usr/sbin/gcc-12").symlink_to("/usr/bin/ccache")
    drop_unused_drivers(root)
    call("chroot", root, "update-initramfs", "-u")
    (root / "etc/systemd/system/stages.service").write_text(UNIT)
    call("chroot", root, "systemctl", "enable", "stages")


def debian_root():
    return common.cached(common.CACHE / "debian", " ".join(GUEST_PACKAGES), make_root)


def fill_compiler_cache(root, package):
    """Builds the module natively where DKMS will, which spares the guest nearly all compiling."""
    source = next(package.glob("usr/src/gpucrypt-*"))
    folder = Path("var/lib/dkms", *source.name.split("-"), "build")
    release = next((root / "lib/modules").iterdir()).name
    shutil.copytree(source, root / folder)
    try:
        make = ["make", f"KERNELRELEASE={release}", f"-C/lib/modules/{release}/build"]
        call("chroot", root, "env", "PATH=/usr/sbin:/usr/bin", *make, f"M=/{folder}")
    finally:
        shutil.rmtree(root / "var/lib/dkms/gpucrypt")


def fill_share(share, root):
    for folder in ("build", "newer", "manual"):
        (share / folder).mkdir(parents=True)
    for name, text in examples("sh"):
        (share / "manual" / name).write_text(text)
    shutil.copy(REPO / "tests/packages/stages.sh", share)
    shutil.copy(root / "initrd.img", share)
    for package in packages():
        shutil.copy(package, share / "build")
        tree = share.parent / package.stem
        call("dpkg-deb", "--raw-extract", package, tree)
        control = tree / "DEBIAN/control"
        control.write_text(re.sub(r"(?m)^(Version: .*)", r"\1+1", control.read_text()))
        call("dpkg-deb", "--build", tree, share / "newer")


def add_foreign_volumes(share):
    source = common.cached(
        common.CACHE / "cryptsetup", "", lambda folder: debian.unpack_source("cryptsetup", folder)
    )
    for kind, name in FOREIGN_VOLUMES.items():
        archive = source / f"tests/{kind}-images.tar.xz"
        call("tar", "-xf", archive, "--strip-components=1", "-C", share, f"{kind}-images/{name}")
    (share / "data").write_bytes(bytes(1 << 20))
    call(BIN / "guest-helper", "truecrypt", "secret", "sha512", "data", "container.tc", cwd=share)


def add_example_worker(share):
    """The guest has no nvcc, so the manual's commands run here, on the unpacked package."""
    if not example.cuda_compiler():
        warnings.warn("skipped the example's worker, which needs nvcc")
        return
    usr = next(share.parent.glob("gpucrypt-dev_*")) / "usr"
    commands = dict(examples("sh"))["building-the-example"]
    commands = commands.replace("/usr/", '"$CMAKE_PREFIX_PATH"/')
    settings = {"CMAKE_PREFIX_PATH": str(usr), "CUDACXX": example.cuda_compiler()}
    call("bash", "-ec", commands, cwd=share.parent, env={**os.environ, **settings})
    shutil.copy(share.parent / "page_hashes/build/page-hashes", share)


def make_disks(folder, root):
    call("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "root.img", "3G")
    call("truncate", "--size=48M", folder / "data.img")


def boot(folder, root, extra, root_device="/dev/vda"):
    call(
        *"qemu-system-x86_64 -nodefaults -display none -no-reboot -machine q35".split(),
        *"-accel tcg,thread=multi -cpu Westmere -smp 1 -m 2048".split(),
        *("-kernel", root / "vmlinuz", "-initrd", folder / "share/initrd.img"),
        *("-append", f"root={root_device} rw console=ttyS0 panic=-1 {FAST_EMULATION}"),
        *("-serial", f"file:{folder}/console.log"),
        *("-drive", f"file={folder}/root.img,format=raw,if=virtio,cache=unsafe"),
        *("-drive", f"file={folder}/data.img,format=raw,if=virtio,cache=unsafe"),
        *("-virtfs", f"local,path={folder}/share,mount_tag=share,security_model=none"),
        *extra,
        timeout=3600,
    )
    console = (folder / "console.log").read_text(errors="replace")
    assert not re.search("WARNING: CPU|BUG:|Call Trace", console), console[-4000:]


def run_stage(folder, root, stage, *options):
    (folder / "share/stage").write_text(stage)
    boot(folder, root, *options)
    output = (folder / "share/output").read_text(errors="replace")
    assert output.endswith(f"passed {stage}\n"), output[-6000:]


def test_lintian_finds_nothing(run):
    result = run("lintian", "--fail-on=error,warning", *packages(), timeout=600)
    assert result.returncode == 0, result.stdout


def released_packages():
    def build(folder):
        call("git", "clone", "--quiet", REPO, folder)
        call("git", "-C", folder, "checkout", "--quiet", RELEASED)
        call(folder / "packaging/build-deb", "-DGPUCRYPT_CUDA=OFF")

    folder = common.cached(common.CACHE / "released", RELEASED, build) / "build"
    return [next(folder.glob(f"{name}_*.deb")) for name in ("gpucrypt", "gpucrypt-dkms")]


def test_an_upgrade_from_the_last_release_keeps_volumes_and_settings(tmp_path):
    root, share = debian_root(), tmp_path / "share"
    fill_share(share, root)
    shutil.copy(REPO / "tests/packages/upgrade.sh", share / "stages.sh")
    (share / "released").mkdir()
    for package in released_packages():
        shutil.copy(package, share / "released")
        call("dpkg-deb", "--extract", package, tmp_path / "released")
    for tree in (tmp_path / "released", next(tmp_path.glob("gpucrypt-dkms_*"))):
        fill_compiler_cache(root, tree)
    make_disks(tmp_path, root)
    for stage in ("upgrade", "upgraded", "kept_out"):
        run_stage(tmp_path, root, stage, [])


def test_install_reboot_upgrade_and_purge_lose_nothing(tmp_path):
    root = debian_root()
    fill_share(tmp_path / "share", root)
    add_foreign_volumes(tmp_path / "share")
    add_example_worker(tmp_path / "share")
    fill_compiler_cache(root, next(tmp_path.glob("gpucrypt-dkms_*")))
    make_disks(tmp_path, root)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        link, arena = Path(name, "link"), Path(name, "arena")
        paths = [f"--guest-socket={link}", f"--guest-arena={arena}"]
        worker = subprocess.Popen([BIN / "gpucryptd", "--engine=emulated", *paths])
        devices = dict(examples("text"))["qemu"].replace("/dev/shm/gpucrypt-vm1", str(arena))
        devices = devices.replace("/run/gpucrypt/vm1/link", str(link)).split()
        try:
            for stage in ("install", "operate", "read_without"):
                run_stage(tmp_path, root, stage, devices if stage == "operate" else [])
        finally:
            worker.terminate()
            worker.wait()


def prepare_guest_without_dkms(folder, script):
    """DKMS would take minutes, and has a test of its own."""
    root, share = debian_root(), folder / "share"
    fill_share(share, root)
    shutil.copy(REPO / "tests/packages" / script, share / "stages.sh")
    call(REPO / "tools/vm/run", "--kernel=6.1", "--prepare")
    shutil.copy(REPO / "build/vm/modules/6.1/crypto_provider/gpucrypt.ko", share)
    make_disks(folder, root)
    return root, share


def test_the_units_make_nvidias_nodes_and_stop_around_a_suspend(tmp_path):
    root, share = prepare_guest_without_dkms(tmp_path, "nvidia.sh")
    boot(tmp_path, root, [])
    output = (share / "output").read_text(errors="replace")
    assert output.endswith("passed\n"), output[-6000:]


def test_the_key_of_root_on_lvm_on_luks_stays_out_of_the_arena(tmp_path):
    root, share = prepare_guest_without_dkms(tmp_path, "keys.sh")
    shutil.copy(BIN / "guest-helper", share)
    call("truncate", "--size=660M", tmp_path / "system.img")
    disk = ["-drive", f"file={tmp_path}/system.img,format=raw,if=virtio,cache=unsafe"]
    run_stage(tmp_path, root, "move_root", disk)
    for stage in ("change_root", "look"):
        run_stage(tmp_path, root, stage, disk, "/dev/mapper/vg-root")
