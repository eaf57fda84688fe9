# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""User-Mode Linux, and a worker beside it that serves its module."""

import contextlib
import json
import os
import re
import select
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PATIENCE_S = 60
PROTOCOL = 8  # GPUCRYPT_PROTOCOL
MODULE = "/sys/class/misc/gpucrypt"


class BenchError(Exception):
    """A failure whose text names the cause."""


class Guest:
    """The shell that is the guest's first process."""

    def __init__(self, kernel: "subprocess.Popen[bytes]", log: Path) -> None:
        assert kernel.stdin and kernel.stdout
        self._input, self._output, self._log = kernel.stdin, kernel.stdout.fileno(), log
        self._read_answer("starting")

    def _read_answer(self, action: str) -> str:
        text = ""
        while not (text.endswith("\n") and "#status " in text):
            ready = select.select([self._output], [], [], PATIENCE_S)[0]
            more = os.read(self._output, 65536) if ready else b""
            if not more:
                log = self._log.read_text(errors="replace")[-3000:]
                raise BenchError(f"User-Mode Linux stopped answering at: {action}\n{text}{log}")
            text += more.decode(errors="replace")
        answer, _, status = text.rpartition("#status ")
        if int(status) != 0:
            raise BenchError(f"the guest failed at: {action}\n{answer}")
        return answer.strip()

    def run(self, command: str) -> str:
        self._input.write(f"{command}\n".encode())
        self._input.flush()
        return self._read_answer(command)

    def read(self, path: str) -> str:
        """This starts no process, and so takes next to no time."""
        return self.run(f"read -rd '' text <{path}; echo \"$text\"")

    def counter(self, name: str) -> int:
        return int(self.read(f"{MODULE}/stats/{name}"))

    def check_log(self) -> None:
        log = self._log.read_text(errors="replace")
        if "WARNING:" in log or "BUG:" in log:
            raise BenchError(f"the guest's kernel reported a fault:\n{log[-3000:]}")


class Worker:
    """Plays the part of a guest's agent: see gpu_worker/guest/protocol.h."""

    def __init__(self, process: "subprocess.Popen[bytes]", folder: Path, cpus: int) -> None:
        self._process = process
        self.link = socket.socket(socket.AF_UNIX)
        deadline = time.monotonic() + PATIENCE_S
        while self.link.connect_ex(str(folder / "link")) != 0:
            if process.poll() is not None or time.monotonic() > deadline:
                said = (folder / "worker.log").read_text().strip()
                raise BenchError(f"the worker did not start: {said}")
            time.sleep(0.05)
        self._say("hello", cpus=cpus)
        self.link.settimeout(PATIENCE_S)
        lines = (line for line in self.link.makefile() if line.strip())
        self.offer: dict[str, Any] = json.loads(next(lines))
        self.arena = open(folder / "arena", "r+b")

    def _say(self, kind: str, **fields: int) -> None:
        packet = {"type": kind, "conversation": 1, "protocol": PROTOCOL, **fields}
        self.link.sendall(f"\n{json.dumps(packet)}\n".encode())

    def attach(self, guest: Guest) -> None:
        names = ("algorithms", "rings", "ring_depth", "key_slots", "size", "arena_id")
        words = [self.arena.fileno(), self.link.fileno(), *(self.offer[name] for name in names)]
        guest.run(f"read -r answer < <(exec attach {' '.join(map(str, words))})")
        self._say("start")
        deadline = time.monotonic() + PATIENCE_S
        while guest.read(f"{MODULE}/serving") != "1":
            end = guest.read(f"{MODULE}/last_end")
            if end != "none" or time.monotonic() > deadline:
                raise BenchError(f"the module did not admit the worker (last_end: {end})")
            time.sleep(0.02)

    @contextlib.contextmanager
    def stopped(self, guest: Guest) -> Iterator[None]:
        """The module goes on taking it for a serving worker."""
        guest.run("echo 60000 >/sys/module/gpucrypt/parameters/timeout_ms")
        time.sleep(0.8)  # A launch under way would go on serving, and so would a warm-up's.
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)


@contextlib.contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen(command, start_new_session=True, **options)
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def has_huge_pages() -> bool:
    return "ShmemPmdMapped:        0 kB" not in Path("/proc/meminfo").read_text()


@contextlib.contextmanager
def start(
    kit: Path, cpus: int, has_aes: bool, worker_options: list[str]
) -> Iterator[tuple[Guest, Worker]]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        paths = [f"--guest-socket={folder}/link", f"--guest-arena={folder}/arena"]
        command = [f"{kit}/gpucryptd", *paths, "--release-after=0", *worker_options]
        log = stack.enter_context(open(folder / "worker.log", "w"))
        worker = Worker(stack.enter_context(running(command, stderr=log)), folder, cpus)

        # A real kernel reaches memory through huge pages. The mount ends with its namespace.
        memory = folder / "memory"
        memory.mkdir()
        mount = 'mount -t tmpfs -o huge=always,size=100% uml "$TMPDIR"; exec "$@"'
        if not has_aes:
            # User-Mode Linux takes the CPU's features from this file.
            features = re.sub(r" v?aes\b", "", Path("/proc/cpuinfo").read_text())
            (folder / "cpuinfo").write_text(features)
            mount = f'mount --bind "$TMPDIR/../cpuinfo" /proc/cpuinfo || exit; {mount}'
        command = ["unshare", "--mount", "sh", "-c", mount, "sh"] if os.geteuid() == 0 else []
        command += [f"{kit}/linux", f"mem={768 + 192 * cpus}M", f"ncpus={cpus}", "seccomp=on"]
        command += ["rootfstype=hostfs", "rootflags=/proc/self/cwd/root", "init=/init"]
        command += ["con=null", "con0=fd:0,fd:1", "stderr=1", "console=stderr", "loglevel=5"]
        command += [f"uml_dir={folder}"]
        kernel = running(
            command,
            cwd=kit,
            env={**os.environ, "TMPDIR": str(memory)},
            pass_fds=(worker.arena.fileno(), worker.link.fileno()),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context(open(folder / "kernel.log", "w")),
        )
        yield Guest(stack.enter_context(kernel), folder / "kernel.log"), worker
