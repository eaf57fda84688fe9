# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The command line of benchmarks/native, which is also a kit's `run`."""

import argparse
import dataclasses
import fnmatch
import importlib.util
import json
import os
import signal
import sys
from pathlib import Path

from . import guest, plan, points, report, sweep
from .measure import PATHS, Effort

TOP = Path(__file__).resolve().parent.parent
SMALL_CARD = ["--compact", "--multiprocessors=28"]
POINT_HELP = (
    "a ratio's name; a pattern over the default points, such as 'serpent-*-nvme'; or any load, "
    "such as twofish-write-256k-depth4-2jobs-sector4096-sata"
)
INTERRUPTED = 130
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _interrupt(*_: object) -> None:
    """Only once, so that the guest is stopped and the results so far are printed."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _points_named(name: str) -> list[points.Point]:
    if name in plan.RATIOS:
        return list(plan.RATIOS[name].points)
    if not set(name) & set("*?["):
        return [points.parse(name)]
    matches = [point for point in plan.default_points() if fnmatch.fnmatch(point.name, name)]
    if not matches:
        raise ValueError("no point matches: see --list")
    return matches


def _parse() -> tuple[argparse.Namespace, list[points.Point]]:
    parser = argparse.ArgumentParser(
        description="Measure dm-crypt and eCryptfs with the real module in User-Mode Linux, "
        "beside the kernel's own drivers. Whatever is missing is built first."
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="POINT", help=POINT_HELP)
    add("--list", action="store_true", help="name the points and stop")
    add("--pack", type=Path, metavar="FILE", help="write a kit (.tar.xz) for a GPU host and stop")
    add("--json", action="store_true", help="print the report as JSON; the table goes to stderr")
    add("--plot", type=Path, metavar="FILE", help="draw the results (needs matplotlib)")
    add("--profile", action="append", default=[], choices=PATHS, help="sample that path's CPUs")
    add("--engine", default="cuda", choices=("cuda", "emulated"), type=str.lower)
    add("--gpu", type=int, default=0)
    add("--small-card", action="store_true", help="as small a GPU as a GeForce RTX 3060")
    add("--stop-worker", action="store_true", help="stall the worker while auto is measured")
    spare = max(1, min(len(os.sched_getaffinity(0)) - 2, 14))
    add("--cpus", type=int, default=spare, help="default: all but two, and 14 at most")
    add("--turn-ms", type=int, default=50, help="how long a path runs at a time (default 50)")
    add("--rounds", type=int, default=3, help="least runs of each path; noise can treble them")
    options = parser.parse_args()

    limits = {"cpus": points.MOST_CPUS, "turn_ms": 10000, "rounds": 1000}
    for name, limit in limits.items():
        if not 1 <= getattr(options, name) <= limit:
            parser.error(f"--{name.replace('_', '-')} takes 1 to {limit}")
    if options.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs matplotlib: use --json here, and plots.py where there is one")
    if options.plot and not options.plot.parent.is_dir():
        parser.error(f"--plot: no such folder: {options.plot.parent}")
    chosen = []
    for pattern in options.patterns or ["*"]:
        try:
            chosen += _points_named(pattern)
        except ValueError as error:
            parser.error(f"{pattern}: {error}")
    if any(point.jobs > options.cpus for point in chosen):
        parser.error(f"each job needs a CPU, and --cpus is {options.cpus}")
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


def _unmet_need(point: points.Point, options: argparse.Namespace) -> str:
    # Hiding the CPU's AES instructions takes a mount.
    if point.stack == points.SOFT_XTS and os.geteuid() != 0:
        return "root"
    return "a GPU" if point.neighbour and options.engine != "cuda" else ""


def _run(kit: Path, options: argparse.Namespace, chosen: list[points.Point]) -> int:
    def show(text: str) -> None:
        print(text, file=sys.stderr if options.json else sys.stdout, flush=True)

    def machine_of(point: points.Point) -> tuple[int, bool, str]:
        """A worker stays away for seconds after a heavy neighbour, so each has its own."""
        heavy = point.neighbour if point.neighbour not in points.DESKTOPS else ""
        return point.cpus(options.cpus), point.stack != points.SOFT_XTS, heavy

    def measure_in_one_guest() -> None:
        """Until a point needs another machine, or fails. That may be the guest's fault."""
        cpus, has_aes, _ = machine = machine_of(waiting[0])
        effort = dataclasses.replace(settings, jobs=cpus)
        with guest.start(kit, cpus, has_aes, worker_options) as (shell, worker):
            mine = [point for point in waiting if machine_of(point) == machine]
            setting = sweep.set_up(shell, worker, mine, effort)
            if "hardware" not in results:
                results.update(setting, settings=dataclasses.asdict(settings))
                show("".join(f"{name:8}{text}\n" for name, text in setting["hardware"].items()))
                show(report.HEADING)
            while waiting and machine_of(waiting[0]) == machine:
                row = sweep.measure(kit, shell, worker, waiting[0], effort, options.profile)
                results["points"].append(row)
                del waiting[0]
                show(report.as_line(row))
                if "profiles" in row:
                    show(report.as_profile(row))

    rounds = options.rounds
    settings = Effort(
        options.cpus, options.turn_ms, rounds, 3 * rounds, options.stop_worker, options.gpu
    )
    worker_options = [f"--engine={options.engine}", f"--gpu={options.gpu}"]
    worker_options += SMALL_CARD if options.small_card else []
    results: report.Json = {"points": [], "failed": []}
    machines = [machine_of(point) for point in chosen]
    waiting = sorted(chosen, key=lambda point: machines.index(machine_of(point)))
    skipped = {point: need for point in waiting if (need := _unmet_need(point, options))}
    waiting, status = [point for point in waiting if point not in skipped], 0
    if not waiting:
        raise guest.BenchError(f"no point can run without {' and '.join(set(skipped.values()))}")
    while waiting and status != INTERRUPTED:
        try:
            measure_in_one_guest()
        except (guest.BenchError, OSError, KeyboardInterrupt) as error:
            if "hardware" not in results:
                raise
            status = INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
            if status != INTERRUPTED and waiting:
                name = waiting.pop(0).name
                results["failed"].append({"name": name, "error": str(error)})
                show(f"{name:66}  FAILED")

    if len(results["points"]) < len(plan.default_points()):
        results["warnings"].append("the auto ratios cover only the points that were measured")
    results["warnings"] += [f"skipped {one.name}: it needs {need}" for one, need in skipped.items()]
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
