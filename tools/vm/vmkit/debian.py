# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Fetches Debian packages and unpacks them, without installing any."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .common import VmError, call, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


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
    return sorted({*packages, *re.findall(r"^Inst (lib\S+)", plan, re.MULTILINE)})


def search(pattern: str, apt: Sequence[str] = ()) -> list[str]:
    """Names of the packages that match, in rising order of the numbers in them."""
    found = call("apt-cache", *apt, "search", "--names-only", pattern).splitlines()
    names = [line.split()[0] for line in found]
    return sorted(names, key=numbers_in)


def numbers_in(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", name)]


def sources() -> list[str]:
    """The address and suite of each of Debian's own archives that this machine uses."""
    fields = ["Created-By: Packages", "Label: Debian", "Component: main"]
    lines = call("apt-get", "indextargets", "--format=$(REPO_URI) $(RELEASE)", *fields)
    if not lines:
        raise VmError("there are no lists of Debian's packages: run 'apt-get update' on Debian 12")
    return sorted(set(lines.splitlines()))


def mirror() -> str:
    return sources()[0].split()[0]


def dependencies(package: str) -> list[str]:
    return re.findall(r"Depends: (\S+)", call("apt-cache", "depends", package))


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
        ]
        call("apt-get", *options, "update")
        yield options


def unpack_source(package: str, folder: Path) -> None:
    """Unpack a package's upstream source. Debian's deb-src lines are off by default."""
    say(f"downloading the source of {package}")
    with private_apt(sources(), "deb-src") as apt, tempfile.TemporaryDirectory() as name:
        call("apt-get", *apt, "source", "--download-only", package, cwd=Path(name))
        tarball = next(p for p in Path(name).glob("*.orig.tar.*") if p.suffix != ".asc")
        call("tar", "-xf", tarball, "--strip-components=1", "-C", folder)
