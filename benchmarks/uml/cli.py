# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The command line of benchmarks/native, which is also a kit's `run`."""

import argparse
import fnmatch
import importlib.util
import json
import os
import signal
import sys
from pathlib import Path

from . import guest, points, report, sweep
from .measure import PATHS, Effort

TOP = Path(__file__).resolve().parent.parent
MOST_CPUS = 16
INTERRUPTED = 130
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _interrupt(*_: object) -> None:
    """Only once, so that the guest is stopped and the results so far are printed."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _parse() -> tuple[argparse.Namespace, list[points.Point]]:
    parser = argparse.ArgumentParser(
        description="Measure dm-crypt and eCryptfs with the real module in User-Mode Linux, "
        "beside the kernel's own drivers. Whatever is missing is built first."
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="POINT", help="a ratio's name, or a pattern: 'xts-read-*'")
    add("--list", action="store_true", help="name the points and stop")
    add("--pack", type=Path, metavar="FILE", help="write a kit (.tar.xz) for a GPU host and stop")
    add("--json", action="store_true", help="print the report as JSON; the table goes to stderr")
    add("--plot", type=Path, metavar="FILE", help="draw the results (needs matplotlib)")
    add("--profile", action="append", default=[], choices=PATHS, help="sample that path's CPUs")
    add("--engine", default="cuda", choices=("cuda", "emulated"), type=str.lower)
    add("--gpu", type=int, default=0)
    spare = max(1, min(len(os.sched_getaffinity(0)) - 2, 14))
    add("--cpus", type=int, default=spare, help="default: all but two, and 14 at most")
    add("--turn-ms", type=int, default=50, help="how long a path runs at a time (default 50)")
    add("--rounds", type=int, default=3, help="least runs of each path; noise adds up to 3 times")
    options = parser.parse_args()

    limits = {"cpus": MOST_CPUS, "turn_ms": 10000, "rounds": 1000}
    for name, limit in limits.items():
        if not 1 <= getattr(options, name) <= limit:
            parser.error(f"--{name.replace('_', '-')} takes 1 to {limit}")
    if options.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs matplotlib: use --json here, and plots.py where there is one")
    if options.plot and not options.plot.parent.is_dir():
        parser.error(f"--plot: no such folder: {options.plot.parent}")
    chosen = []
    for pattern in options.patterns or ["*"]:
        pattern = points.RATIOS[pattern].point.name if pattern in points.RATIOS else pattern
        matches = [point for point in points.sweep() if fnmatch.fnmatch(point.name, pattern)]
        if not matches:
            parser.error(f"no point matches '{pattern}': see --list")
        chosen += matches
    return options, list(dict.fromkeys(chosen))


def _find_kit(archive: Path | None) -> Path:
    if (TOP / "linux").exists():
        if archive:
            raise guest.BenchError("this is a kit already: --pack works in the repository")
        return TOP
    sys.path.append(str(TOP.parent / "tools/vm"))
    from vmkit import bundle
    from vmkit.common import VmError

    from .build import make_kit

    try:
        kit = make_kit()
        if archive:
            bundle.compress(kit, archive.resolve())
    except VmError as error:
        raise guest.BenchError(str(error)) from error
    return kit


def _run(kit: Path, options: argparse.Namespace, chosen: list[points.Point]) -> int:
    def show(text: str) -> None:
        print(text, file=sys.stderr if options.json else sys.stdout, flush=True)

    def measure_until_a_failure() -> None:
        """A failure may have been the guest's or the worker's, so the rest get new ones."""
        with guest.start(kit, options.cpus, worker_options) as (shell, worker):
            setting = sweep.set_up(shell, worker, waiting, effort)
            if "hardware" not in results:
                results.update(setting)
                show("".join(f"{name:8}{text}\n" for name, text in setting["hardware"].items()))
                show(report.HEADING)
            while waiting:
                row = sweep.measure(shell, waiting[0], effort, options.profile)
                results["points"].append(row)
                del waiting[0]
                show(report.as_line(row))
                if options.profile:
                    show(report.as_profile(row))

    effort = Effort(options.cpus, options.turn_ms, options.rounds, 4 * options.rounds)
    worker_options = [f"--engine={options.engine}", f"--gpu={options.gpu}"]
    worker_options += [f"--rings={options.cpus}"]
    results: report.Json = {"points": [], "failed": []}
    waiting, status = list(chosen), 0
    while waiting and status != INTERRUPTED:
        try:
            measure_until_a_failure()
        except (guest.BenchError, OSError, KeyboardInterrupt) as error:
            if "hardware" not in results:
                raise
            status = INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
            if status != INTERRUPTED and waiting:
                name = waiting.pop(0).name
                results["failed"].append({"name": name, "error": str(error)})
                show(f"{name:59}  FAILED")

    if len(results["points"]) < len(points.sweep()):
        results["warnings"].append("the auto ratios cover only the points that were measured")
    results["ratios"] = report.ratios(results["points"])
    show(report.as_summary(results))
    if options.json:
        print(json.dumps(results, indent=1))
    if options.plot and results["points"]:
        from plots import plot_native

        plot_native(results, options.plot)
    return status


def main() -> int:
    options, chosen = _parse()
    if options.list:
        print("\n".join(point.name for point in chosen))
        return 0
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    try:
        kit = _find_kit(options.pack)
        return 0 if options.pack else _run(kit, options, chosen)
    except guest.BenchError as error:
        print(f"native: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
