# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Paths, child processes and the cache of built things."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

VM_TOOLS = Path(__file__).resolve().parent.parent
REPO = VM_TOOLS.parent.parent
BUILD = REPO / "build"
CACHE = BUILD / "vm"
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class VmError(Exception):
    """A failure whose text names the cause."""


def say(text: str) -> None:
    print(f"vm: {text}", file=sys.stderr, flush=True)


def call(
    *command: str | Path,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run a command and return what it printed, standard error included."""
    # An outer make's job server and variables mean nothing to these builds.
    inherited = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    inherited["PATH"] = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"
    try:
        result = subprocess.run(
            command,
            cwd=cwd,
            env={**inherited, "LC_ALL": "C", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise VmError(f"{command[0]} is not installed: run 'make deps'") from error
    if result.returncode != 0:
        tail = "\n".join(result.stdout.splitlines()[-40:])
        raise VmError(f"'{' '.join(map(str, command))}' failed:\n{tail}")
    return result.stdout


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Keep other runs from building `target` at the same time."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{target}.lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(folder: Path, recipe: str, build: Callable[[Path], None]) -> Path:
    """Fill `folder` with `build`, unless a finished build of `recipe` is there."""
    stamp = folder / ".recipe"
    with locked(folder):
        if not stamp.exists() or stamp.read_text() != recipe:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            stamp.write_text(recipe)
    return folder


def fingerprint(*files: Path) -> str:
    """A recipe that changes when any of the files does."""
    return "\n".join(f"{file} {file.stat().st_mtime_ns}" for file in files)


def install(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)
