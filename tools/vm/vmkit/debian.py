# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Fetches Debian packages and unpacks them, without installing any."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from .common import VmError, call, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
REFERENCE = "bookworm"


def unpack(packages: list[str], root: Path, apt: Sequence[str] = ()) -> None:
    say(f"downloading {' '.join(packages)}")
    with tempfile.TemporaryDirectory() as folder:
        try:
            call("apt-get", *apt, "download", *packages, cwd=Path(folder))
        except VmError as error:
            raise VmError(f"{error}\nthe package lists may be old: run 'apt-get update'") from None
        for deb in sorted(Path(folder).glob("*.deb")):
            call("dpkg-deb", "--extract", deb, root)


def with_missing_libraries(packages: list[str]) -> list[str]:
    """The packages, and the libraries they need that this machine lacks."""
    plan = call("apt-get", "--simulate", "install", "--no-install-recommends", *packages)
    libraries = re.findall(r"^Inst (lib\S+|openssl-provider\S+)", plan, re.MULTILINE)
    return sorted({*packages, *libraries})


def search(pattern: str, apt: Sequence[str] = ()) -> list[str]:
    """Names of the packages that match, in rising order of the numbers in them."""
    found = call("apt-cache", *apt, "search", "--names-only", pattern).splitlines()
    names = [line.split()[0] for line in found]
    return sorted(names, key=numbers_in)


def numbers_in(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", name)]


def mirror(label: str = "Debian", default: str = "http://deb.debian.org/debian") -> str:
    """The address at which this machine reaches one of Debian's archives."""
    fields = ["Created-By: Packages", f"Label: {label}"]
    known = call("apt-get", "indextargets", "--format=$(REPO_URI)", *fields).split()
    return known[0] if known else default


def reference_apt(kind: str = "deb") -> AbstractContextManager[list[str]]:
    """Kernels and sources come from one release of Debian, whatever this machine runs."""
    security = mirror("Debian-Security", "http://deb.debian.org/debian-security")
    return private_apt([f"{mirror()} {REFERENCE}", f"{security} {REFERENCE}-security"], kind)


def dependencies(package: str, apt: Sequence[str]) -> list[str]:
    return re.findall(r"Depends: (\S+)", call("apt-cache", *apt, "depends", package))


@contextmanager
def private_apt(archives: list[str], kind: str) -> Iterator[list[str]]:
    """Options that have apt see only these archives. `kind` is deb or deb-src."""
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        (state / "lists/partial").mkdir(parents=True)
        (state / "parts").mkdir()
        lines = [f"{kind} [signed-by={KEYRING}] {archive} main\n" for archive in archives]
        (state / "sources.list").write_text("".join(lines))
        options = [
            f"-oDir::Etc::SourceList={state}/sources.list",
            f"-oDir::Etc::SourceParts={state}/parts",
            f"-oDir::State::Lists={state}/lists",
            f"-oDir::Cache={state}",
            "-oDir::State::Status=/dev/null",
        ]
        call("apt-get", *options, "update")
        yield options


def unpack_source(package: str, folder: Path) -> None:
    """Unpack a package's upstream source. Debian's deb-src lines are off by default."""
    say(f"downloading the source of {package}")
    with reference_apt("deb-src") as apt, tempfile.TemporaryDirectory() as name:
        call("apt-get", *apt, "source", "--download-only", package, cwd=Path(name))
        tarball = next(p for p in Path(name).glob("*.orig.tar.*") if p.suffix != ".asc")
        call("tar", "-xf", tarball, "--strip-components=1", "-C", folder)
