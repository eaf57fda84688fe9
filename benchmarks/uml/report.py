# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The results, as JSON and as a table."""

import dataclasses
import statistics
from typing import Any

from .measure import ALWAYS, AUTO, NULL, STOCK, Series
from .points import AUTO_TARGETS, RATIOS, Point

Json = dict[str, Any]

HEADING = (
    f"{'':59}{'GB/s':^28}{'over stock':^14}{'offloaded':^12}{'CPU s/GB':^14}{'trip, us':^18}\n"
    f"{'point':59}  stock   auto always   null   auto always  auto alwys  stock always"
    "    stock   always"
)


def describe(point: Point, jobs: int, series: dict[str, Series]) -> Json:
    in_flight = jobs * point.depth * point.kib << 10
    paths = {
        path: {
            "gbps": one.gbps,
            "gbps_error": one.error,
            "turns": len(one.rates),
            "cpu_seconds_per_gb": one.cpu_ns / max(one.moved_bytes, 1),
            "round_trip_us": in_flight / max(one.gbps, 1e-6) / 1000,
            "offloaded_share": one.offloaded_bytes / max(one.module_bytes, 1),
        }
        for path, one in series.items()
    }
    return {"name": point.name, **dataclasses.asdict(point), "jobs": jobs, "paths": paths}


def _over(row: Json, path: str, *others: str) -> float:
    speeds = {name: figures["gbps"] for name, figures in row["paths"].items()}
    return float(speeds[path] / max(1e-6, *(speeds[other] for other in others)))


def as_line(row: Json) -> str:
    paths = row["paths"]
    text = f"{row['name']:59}"
    for path in (STOCK, AUTO, ALWAYS, NULL):
        text += f"{paths[path]['gbps']:7.2f}" if path in paths else f"{'':7}"
    text += "".join(f"{_over(row, path, STOCK):7.2f}" for path in (AUTO, ALWAYS))
    text += "".join(f"{paths[path]['offloaded_share']:6.0%}" for path in (AUTO, ALWAYS))
    text += "".join(f"{paths[path]['cpu_seconds_per_gb']:7.2f}" for path in (STOCK, ALWAYS))
    return text + "".join(f"{paths[path]['round_trip_us']:9.1f}" for path in (STOCK, ALWAYS))


def as_profile(row: Json) -> str:
    lines = []
    for path, shares in row["profiles"].items():
        lines.append(f"  where the CPUs' time goes under '{path}':")
        lines += [f"{share:9.1%} {name}" for name, share in shares.items() if share >= 0.005]
    return "\n".join(lines)


def ratios(rows: list[Json]) -> dict[str, float]:
    """Those that can be taken from these points."""
    by_name = {row["name"]: row for row in rows}
    found = {}
    for key, ratio in RATIOS.items():
        if row := by_name.get(ratio.point.name):
            stock, ours = (row["paths"][p]["cpu_seconds_per_gb"] for p in (STOCK, ratio.path))
            found[key] = stock / ours if ratio.cpu_saving else _over(row, ratio.path, STOCK)
    if rows:
        over_stock = [_over(row, AUTO, STOCK) for row in rows]
        found["auto_over_stock"] = min(over_stock)
        found["auto_over_stock_median"] = statistics.median(over_stock)
        found["auto_over_best"] = min(_over(row, AUTO, STOCK, ALWAYS) for row in rows)
    return found


def as_summary(report: Json) -> str:
    targets = {key: ratio.target for key, ratio in RATIOS.items()} | AUTO_TARGETS
    lines = [""]
    for key, value in report["ratios"].items():
        verdict = "meets" if value >= targets[key] else "MISSES"
        lines.append(f"{key:24}{value:7.3f}  {verdict} the target for an H100, {targets[key]}")
    lines += [f"FAILED: {row['name']}: {row['error']}" for row in report["failed"]]
    return "\n".join(lines + [f"warning: {warning}" for warning in report["warnings"]])
