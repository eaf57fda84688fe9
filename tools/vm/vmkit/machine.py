# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Puts a kernel, the stock programs and gpucrypt together as something to boot."""

import re
import shutil
import subprocess
from pathlib import Path

from . import module, userland
from .common import BUILD, CACHE, REPO, VM_TOOLS, cached, call, fingerprint, install, locked, say
from .kernel import Kernel

PROGRAMS = [BUILD / f"bin/gpucrypt{suffix}" for suffix in ("", "d", "-guest", "-parity")]

STOCK_MODULES = """
    virtio_pci virtio_blk virtio_console 9p 9pnet_virtio
    brd loop dm-crypt dm-integrity dm-zero ext4 xfs ecryptfs raid456
    aesni-intel aes_generic xts cbc ctr ecb essiv cts lrw cryptd authenc tcrypt
    algif_skcipher algif_hash crypto_user crc32c_generic sha256_generic sha512_generic md5
    crc32_generic crc32_cryptoapi hmac drbg ansi_cprng jitterentropy_rng
    serpent_generic serpent-sse2-x86_64 serpent-avx-x86_64 serpent-avx2
    twofish_generic twofish-x86_64 twofish-x86_64-3way twofish-avx-x86_64
    camellia_generic camellia-x86_64 camellia-aesni-avx-x86_64 camellia-aesni-avx2
    sm4_generic sm4-aesni-avx-x86_64 sm4-aesni-avx2-x86_64
""".split()


def prepare(kernel: Kernel) -> Path:
    """Build what is missing, and return a folder with vmlinux and initrd."""
    with locked(CACHE / "programs"):
        if not all(program.exists() for program in PROGRAMS):
            say("building gpucrypt's programs")
        call("make", "-C", REPO, "programs")
    base = userland.prepare()
    modules = module.build(kernel)
    init = VM_TOOLS / "init"

    def build(folder: Path) -> None:
        root = folder / "root"
        shutil.copytree(base, root, symlinks=True)
        install(init, root / "init")
        userland.add_programs(PROGRAMS, root, [])
        call("strip", *(root / "usr/bin" / program.name for program in PROGRAMS))
        _add_modules(kernel, modules, root)
        _archive(root, folder / "initrd")
        shutil.rmtree(root)
        (folder / "vmlinux").symlink_to(kernel.image)

    inputs = [base.parent / ".recipe", kernel.image, init, Path(__file__), *modules, *PROGRAMS]
    return cached(CACHE / "machines" / kernel.name, fingerprint(*inputs), build)


def _add_modules(kernel: Kernel, ours: list[Path], root: Path) -> None:
    target = root / "lib/modules" / kernel.release
    wanted = {name.replace("-", "_") for name in STOCK_MODULES}
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        paths = line.replace(":", "").split()
        if re.sub(r"\.ko.*", "", Path(paths[0]).name).replace("-", "_") in wanted:
            for path in paths:
                install(kernel.modules / path, target / path)
    for packed in list(target.rglob("*.ko.xz")):
        call("xz", "--decompress", packed)
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        install(kernel.modules / name, target / name)
    for file in ours:
        install(file, target / "extra" / file.name)
        call("strip", "--strip-debug", target / "extra" / file.name)
    call("depmod", "--basedir", root, kernel.release)


def _archive(root: Path, initrd: Path) -> None:
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    with initrd.open("wb") as output:
        subprocess.run(
            ["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet"],
            cwd=root,
            input=names.encode(),
            stdout=output,
            check=True,
        )
