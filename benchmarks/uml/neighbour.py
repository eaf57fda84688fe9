# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Another program on the GPU, whose frames are timed: see neighbour.cu."""

import contextlib
import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from .guest import BenchError, running
from .points import NEIGHBOURS

Frames = dict[str, float]


@contextlib.contextmanager
def start(kit: Path, gpu: int, name: str) -> Iterator[Callable[[], Frames]]:
    """Yields a function that describes the frames since it was last called."""
    period_us, work_us = NEIGHBOURS[name]
    command = [str(word) for word in (kit / "neighbour", gpu, period_us, work_us)]
    with running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:

        def frames() -> Frames:
            assert program.stdin and program.stdout
            program.stdin.write(b"\n")
            program.stdin.flush()
            times = sorted(float(word) / 1000 for word in program.stdout.readline().split())
            if not times:
                raise BenchError("the other program on the GPU has ended")
            p99 = times[len(times) * 99 // 100]
            return {"frames": len(times), "mean_ms": statistics.mean(times), "p99_ms": p99}

        frames()
        yield frames
