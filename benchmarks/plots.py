#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Plot the output of `benchmarks/native --json`."""

import argparse
import json
from pathlib import Path
from typing import Any

# For a stack, a pattern, and a size with a depth: each path's MB/s, share offloaded and p99.
DiskResults = dict[tuple[str, str, str], dict[str, tuple[float, float, float]]]


def _figure(title: str, panels: int) -> tuple[Any, Any]:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpucrypt"})
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    figure.suptitle(title, fontsize=10)
    return figure, figure.subplots(1, panels, squeeze=False)[0]


def _bars(axes: Any, title: str, groups: dict[str, dict[str, float]]) -> None:
    names = list(next(iter(groups.values())))
    width = 0.8 / len(names)
    for i, name in enumerate(names):
        places = [place - 0.4 + (i + 0.5) * width for place in range(len(groups))]
        axes.bar(places, [group[name] for group in groups.values()], width, label=name)
    axes.set_xticks(range(len(groups)), list(groups))
    axes.set_title(title, fontsize=10)


def _legend(figure: Any, axes: Any) -> None:
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="upper right", ncols=3, borderaxespad=0, frameon=False)


def plot_disk(results: DiskResults, title: str, target: Path) -> None:
    panels: dict[str, dict[str, dict[str, float]]] = {}
    for (stack, pattern, shape), row in results.items():
        speeds = {path: speed for path, (speed, *_) in row.items()}
        panels.setdefault(f"{stack} {pattern}", {})[shape.replace(" KiB ", "K\n")] = speeds
    figure, all_axes = _figure(title, len(panels))
    figure.set_size_inches(3 * len(panels), 3.6)
    for axes, (name, groups) in zip(all_axes, panels.items()):
        _bars(axes, name, groups)
    all_axes[0].set_ylabel("MB/s")
    _legend(figure, all_axes[0])
    figure.savefig(target)


def plot_native(report: dict[str, Any], target: Path) -> None:
    hardware, points = report["hardware"], report["points"]
    title = f"{hardware['kernel']}; {hardware['engine']} engine on {hardware['device']}"
    figure, (axes,) = _figure(title, 1)
    figure.set_size_inches(11, 1.5 + 0.2 * len(points))
    rows = range(len(points))
    for path, marker in (("auto", "o"), ("always", "s"), ("aes", "|")):
        drawn = [row for row in rows if path in points[row]["paths"]]
        speeds = [points[row]["paths"] for row in drawn]
        ratios = [speed[path]["gbps"] / speed["stock"]["gbps"] for speed in speeds]
        axes.scatter(ratios, drawn, marker=marker, label=path, zorder=2)
    labels = [f"{point['name']}  ({point['paths']['stock']['gbps']:.1f})" for point in points]
    axes.set_yticks(rows, labels, fontsize=8)
    axes.set_ylim(len(points), -1)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("speed over the stock driver's, whose GB/s are in brackets")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(axis="y", linewidth=0.3)
    axes.legend(loc="upper left")
    figure.savefig(target, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=argparse.FileType())
    parser.add_argument("plot", type=Path)
    options = parser.parse_args()
    try:
        plot_native(json.load(options.report), options.plot)
    except (ValueError, KeyError, TypeError, StopIteration):
        parser.error(f"{options.report.name} is no report of benchmarks/native")


if __name__ == "__main__":
    main()
