# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The packages on Debian 13 with each initramfs generator, and those for others."""

import os
import re
import shutil
import subprocess
import threading

import pytest
from conftest import FAST_EMULATION, REPO
from vmkit import common, debian

pytestmark = pytest.mark.full

PACKAGES = """git make kmod udev systemd systemd-cryptsetup busybox dkms zstd cryptsetup
    cryptsetup-initramfs initramfs-tools dracut-core linux-image-amd64 linux-headers-amd64
    linux-image-cloud-amd64 linux-headers-cloud-amd64""".split()
UUID = "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"
DRIVERS = "virtio_pci virtio_blk ext4"
DRACUT = f"""for place in /sys /run; do mount -t tmpfs none $place; done; mount --bind /dev /dev
    dracut --force --add crypt --add-drivers '{DRIVERS}' /initrd $kernel"""
# How to make the initramfs, and what to tell it. With /sys empty, dracut takes the least.
GENERATORS = {
    "initramfs-tools": (
        "mkinitramfs -o /initrd $kernel",
        "cryptopts=target=root,source=/dev/vda,luks",
    ),
    "dracut": (
        f"{DRACUT} --hostonly --no-hostonly-cmdline --no-hostonly-default-device",
        f"rd.luks.name={UUID}=root",
    ),
    "dracut-generic": (
        f"{DRACUT} --no-hostonly --omit 'kernel-modules kernel-modules-extra i18n'",
        f"rd.luks.name={UUID}=root",
    ),
    # It runs from its source, and expects Arch's paths. Debian's package lacks the hook.
    "mkinitcpio": (
        f"""apt-get install --yes libarchive-tools gawk
        touch /etc/udev/hwdb.bin
        cd /gpucrypt/build/deb/gpucrypt/obj-*
        cmake -DGPUCRYPT_INITRAMFS=mkinitcpio .
        DESTDIR=/hook cmake --install . --component module
        cd /mkinitcpio
        cp -r /hook/etc/mkinitcpio.conf.d . && cp -r /hook/usr/lib/initcpio /usr/lib
        install -m755 init init_functions /usr/bin/busybox /usr/lib/initcpio
        install -D /dev/null /usr/lib/initcpio/udev/11-dm-initramfs.rules
        ln -sf /usr/lib/x86_64-linux-gnu/{{libkmod.so.2,libgcc_s.so.1,ossl-modules}} /usr/lib
        sed -i '/^_d_library=/s|@INITCPIO_LIBDIR@|/mkinitcpio|' mkinitcpio
        sed -i 's|@[A-Z_]*SYSCONFDIR@|/mkinitcpio|g' mkinitcpio
        sed -i 's|@INITCPIO_LIBDIR@|/usr/lib/initcpio|; s|@BINDIR@|/usr/bin|' mkinitcpio
        sed -i '/:.usr.sbin$/! s|^export PATH=.*|&:/usr/sbin|' mkinitcpio
        sed -i 's|@UDEVD_PATH@|/usr/lib/systemd/systemd-udevd|; s|@TMPFILES_PATH@||' install/udev
        sed -i 's/10-dm/55-dm/; s/13-dm-disk/60-persistent-storage-dm/' install/encrypt
        echo 'HOOKS=(base)' >mkinitcpio.conf
        echo 'HOOKS="base udev encrypt"' >mkinitcpio.conf.d/mine.conf
        echo 'MODULES=({DRIVERS})' >>mkinitcpio.conf
        CRYPTO_MODULES=algif_skcipher bash mkinitcpio --kernel $kernel --generate /tmp/image
        mv /tmp/image /initrd""",
        "cryptdevice=/dev/vda:root",
    ),
}
# Lines in /etc/modprobe.d, and what the boot must then show.
OWNERS_WISHES = {
    "options gpucrypt \\\n offload=never\n": "the module's offload is set to never",
    "blacklist gpucrypt\n": "the gpucrypt module is not loaded",
}
INIT = """#!/usr/bin/busybox sh
gpucrypt apply
gpucrypt status root
echo "the root is up"
busybox poweroff -f
"""


def inside(root, script):
    kernel = min(folder.name for folder in (root / "usr/lib/modules").iterdir())
    enter = ["unshare", "--mount", "--pid", "--fork", f"--root={root}", "--mount-proc"]
    settings = {"DEBIAN_FRONTEND": "noninteractive", "kernel": kernel}
    return common.call(*enter, "bash", "-euxc", script, env=settings)


def make_debian_13(root):
    hook = f"""cd $1/etc && mkdir -p initramfs-tools/conf.d
        echo MODULES=list >initramfs-tools/conf.d/small
        echo {DRIVERS} | tr ' ' '\\n' >initramfs-tools/modules"""
    options = [f"--essential-hook={hook}", f"--include={','.join(PACKAGES)}"]
    common.call("mmdebstrap", "--variant=apt", *options, "trixie", root, debian.mirror())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Debian 13, with the packages that a clone of the last commit makes there."""
    root = tmp_path_factory.mktemp("debian-13") / "root"
    fresh = common.cached(common.CACHE / "debian-13", " ".join(PACKAGES), make_debian_13)
    common.call("cp", "-a", fresh, root)
    common.call("git", "clone", "--bare", "--no-hardlinks", REPO, root / "source.git")
    inside(
        root,
        """git clone file:///source.git /gpucrypt && cd /gpucrypt
        make deb
        apt-get install --yes ./build/gpucrypt{,-dkms}_*.deb
        update-initramfs -u -k all""",
    )
    yield root
    shutil.rmtree(root)


@pytest.fixture(scope="module")
def serpent_root(installed, tmp_path_factory, run):
    """A disk with just enough on it to run `gpucrypt status`. Its passphrase is "secret"."""
    inside(
        installed,
        r"""mkdir -p /small/{dev,proc,run,sys,sbin} && cd /small
        cp -L --parents /etc/os-release /usr/bin/{busybox,gpucrypt} \
            $(ldd /usr/bin/{busybox,gpucrypt} | grep -oP '/\S+(?= \()' | sort -u) .""",
    )
    (installed / "small/sbin/init").write_text(INIT)
    (installed / "small/sbin/init").chmod(0o755)
    folder = tmp_path_factory.mktemp("disk")
    common.call("mke2fs", "-q", "-t", "ext4", "-d", installed / "small", folder / "plain", "40M")
    (folder / "script").write_text(
        f"""set -e
        modprobe -a dm-crypt serpent_generic xts
        printf secret >/tmp/key
        cryptsetup luksFormat --batch-mode --pbkdf pbkdf2 --pbkdf-force-iterations 1000 \\
            --cipher serpent-xts-plain64 --uuid {UUID} --key-file /tmp/key /dev/vda
        cryptsetup open --key-file /tmp/key /dev/vda root
        dd if=plain of=/dev/mapper/root bs=1M conv=fsync
        cryptsetup close root
        dd if=/dev/vda of=disk bs=1M"""
    )
    options = ["--disk=60", "--share", folder]
    result = run(REPO / "tools/vm/run", *options, folder / "script", timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return folder / "disk"


def boot(root, disk, words):
    """Types the passphrase when it is asked for, and returns what the console showed."""
    command = "qemu-system-x86_64 -nodefaults -display none -no-reboot -machine q35".split()
    command += "-accel tcg -cpu Westmere -m 1024 -serial stdio".split()
    command += ["-kernel", min(root.glob("boot/vmlinuz-*")), "-initrd", root / "initrd"]
    words = f"{FAST_EMULATION} {words}"
    command += ["-append", f"root=/dev/mapper/root rw console=ttyS0 panic=-1 quiet {words}"]
    command += ["-drive", f"file={disk},format=raw,if=virtio,snapshot=on"]
    shown, asked = b"", False
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
        limit = threading.Timer(300, qemu.kill)
        limit.start()
        while more := os.read(qemu.stdout.fileno(), 4096):
            shown += more
            if not asked and re.search(rb"(Please unlock|[Ee]nter passphrase).*:", shown):
                asked = True
                threading.Timer(2, os.write, (qemu.stdin.fileno(), b"secret\n")).start()
        limit.cancel()
    text = shown.decode(errors="replace")
    assert "the root is up" in text, text[-4000:]
    return text


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_serpent_root_falls_back_on_the_vector_driver_unless_kept_out(
    installed, serpent_root, generator
):
    if generator == "mkinitcpio":
        if not (source := os.environ.get("GPUCRYPT_MKINITCPIO")):
            pytest.skip("Debian has no mkinitcpio: set GPUCRYPT_MKINITCPIO to its source")
        shutil.copytree(source, installed / "mkinitcpio")
    script, words = GENERATORS[generator]
    inside(installed, script)
    text = boot(installed, serpent_root, words)
    assert re.search(r"driver gpu-xts-serpent, .*fallback xts\(ecb-serpent-sse2\)", text), text
    text = boot(installed, serpent_root, f"{words} modprobe.blacklist=gpucrypt")
    assert "the gpucrypt module is not loaded" in text
    settings = installed / "etc/modprobe.d/local.conf"
    try:
        for lines, shown in OWNERS_WISHES.items():
            settings.write_text(lines)
            inside(installed, script)
            assert shown in boot(installed, serpent_root, words)
    finally:
        settings.unlink()


def test_doctor_finds_an_initramfs_that_lacks_the_module(installed):
    script = f"""mount -t tmpfs none /boot
        mkinitramfs -o /boot/initrd.img-{os.uname().release} $kernel
        printf '#!/bin/sh\\n' | install /dev/stdin /boot/modinfo
        PATH=/boot:$PATH gpucrypt doctor || :"""
    assert "lacks the module" not in inside(installed, script)
    without_hook = "mount --bind /dev/null /usr/share/initramfs-tools/hooks/gpucrypt"
    assert "lacks the module" in inside(installed, f"{without_hook}\n{script}")


def test_the_rpms_script_builds_for_every_kernel(installed):
    spec = (REPO / "packaging/rpm/gpucrypt.spec").read_text()
    script = re.search(r"^%posttrans dkms\n(.*?)\n\n", spec, re.M | re.S)[1]
    version = re.search(r"^Version: +(.*)", spec, re.M)[1]
    script = script.replace("%{name}", "gpucrypt").replace("%{version}", version)
    output = inside(
        installed,
        f"""dkms remove gpucrypt/{version} --all
        dracut() {{ echo "would run dracut $*"; }}
        {script}
        dkms status""",
    )
    assert len(re.findall(r"^gpucrypt.*: installed", output, re.M)) == 2
    assert "would run dracut --regenerate-all" in output


def test_dkms_skips_an_old_kernel_and_a_purge_cleans_every_initramfs(installed):
    count = "for file in /boot/initrd.img-*; do lsinitramfs $file; done | grep -c gpucrypt.ko || :"
    assert inside(installed, count).split()[-1] == "2"
    inside(
        installed,
        """mkdir -p /usr/lib/modules/9old && ln -s 9old /usr/lib/modules/5.15.0
        ln -s ../$kernel/build /usr/lib/modules/9old/build
        dkms autoinstall -k 5.15.0
        [[ $(dkms status) != *5.15.0* ]]
        rm -r /usr/lib/modules/{5.15.0,9old}
        apt-get purge --yes gpucrypt gpucrypt-dkms""",
    )
    assert "0" in inside(installed, count).split()[-3:]


@pytest.fixture
def source():
    """A clone that anyone may build in, since makepkg refuses root."""
    folder = common.CACHE.parent / "other-packages"
    shutil.rmtree(folder, ignore_errors=True)
    common.call("git", "clone", "--no-hardlinks", REPO, folder)
    common.call("chown", "-R", "nobody", folder)
    yield folder
    shutil.rmtree(folder)


def build_as_nobody(source, script, *options):
    nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    settings = {"CMAKE_OPTIONS": "-DGPUCRYPT_CUDA=OFF", "HOME": str(source)}
    common.call(*nobody, source / "packaging" / script, *options, env=settings)


def test_the_rpms_build_and_pass_rpmlint(source):
    build_as_nobody(source, "build-rpm", "--nodeps")
    packages = sorted(source.glob("build/*.rpm"))
    files = common.call("rpm", "--query", "--list", "--package", *packages).split()
    assert {"/usr/bin/gpucrypt", "/usr/lib/dracut/modules.d/50gpucrypt/module-setup.sh"} < {*files}
    common.call("rpmlint", "--rpmlintrc", REPO / "packaging/rpm/rpmlintrc", *packages)


def test_the_arch_packages_build(source):
    build_as_nobody(source, "build-pacman", "--nodeps")
    packages = sorted(source.glob("build/*.pkg.tar*"))
    files = "".join(common.call("tar", "-tf", package) for package in packages).split()
    assert {"usr/bin/gpucryptd", "usr/lib/initcpio/install/gpucrypt"} < {*files}
    assert not [name for name in files if re.match("(usr/)?sbin|lib", name)]
