# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The results, as JSON and as a table."""

import dataclasses
import statistics
from typing import Any

from .measure import AES, ALONE, ALWAYS, AUTO, STOCK, Series
from .plan import RATIOS, Of, Ratio
from .points import COMPUTE, DESKTOPS, XTS, Point

Json = dict[str, Any]

HEADING = (
    f"{'':66}{'GB/s':>7}{'over stock':^21}{'offloaded':^12}{'CPU s/GB':^21}{'p99, us':^18}\n"
    f"{'point':66}  stock   auto always    aes  auto alwys  stock   auto always"
    "    stock     auto"
)


def describe(point: Point, jobs: int, series: dict[str, Series]) -> Json:
    in_flight = jobs * point.depth * point.kib << 10
    paths = {
        path: {
            "gbps": one.gbps,
            "gbps_error": one.error,
            "turns": len(one.rates),
            "cpu_seconds_per_gb": one.cpu_ns / max(one.moved_bytes, 1) or None,
            "round_trip_us": in_flight / max(one.gbps, 1e-6) / 1000,
            "p50_us": one.latency_us(0.5),
            "p99_us": one.latency_us(0.99),
            "slowest_us": one.latency_us(1),
            "requests": dict(one.requests),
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
    text = f"{row['name']:66}{paths[STOCK]['gbps']:7.2f}"
    for path in (AUTO, ALWAYS, AES):
        text += f"{_over(row, path, STOCK):7.2f}" if path in paths else f"{'':7}"
    for key, width, form, shown in (
        ("offloaded_share", 6, ".0%", (AUTO, ALWAYS)),
        ("cpu_seconds_per_gb", 7, ".2f", (STOCK, AUTO, ALWAYS)),
        ("p99_us", 9, ".1f", (STOCK, AUTO)),
    ):
        for value in (paths.get(path, {}).get(key) for path in shown):
            text += " " * width if value is None else f"{value:{width}{form}}"
    if row["neighbour"]:
        alone, beside = (row[key]["p99_ms"] for key in ("frames_alone", "frames_beside"))
        text += f"\n  keeps {_over(row, AUTO, ALONE):.2f} of its speed; the neighbour's p99 goes"
        text += f" from {alone:.2f} to {beside:.2f} ms"
    return text


def as_profile(row: Json) -> str:
    lines = []
    for path, shares in row["profiles"].items():
        lines.append(f"  where the CPUs' time goes under '{path}':")
        lines += [f"{share:9.1%} {name}" for name, share in shares.items() if share >= 0.005]
    return "\n".join(lines)


def _ratio_at(row: Json, ratio: Ratio) -> float:
    if ratio.of == Of.SPEED:
        return _over(row, ratio.path, ratio.over)
    stock, ours = (row["paths"][path]["cpu_seconds_per_gb"] for path in (STOCK, ratio.path))
    return float(stock / ours if ratio.of == Of.CPU_SAVING else ours / stock)


def _sharing(rows: list[Json]) -> dict[str, float]:
    """Each is that of the worst point."""
    delays, kept, neighbours = [], [], []
    for row in rows:
        alone, beside = row["frames_alone"], row["frames_beside"]
        if row["neighbour"] == COMPUTE:
            neighbours.append(alone["mean_ms"] / beside["mean_ms"])
        else:
            delays.append(beside["p99_ms"] - alone["p99_ms"])
        kept += [_over(row, AUTO, ALONE)] if row["neighbour"] in DESKTOPS else []
    found = {"frame_delay_ms": max(delays)} if delays else {}
    found |= {"beside_desktop": min(kept)} if kept else {}
    return found | ({"neighbour_speed": min(neighbours)} if neighbours else {})


def ratios(rows: list[Json]) -> dict[str, float]:
    """Those that can be taken from these points."""
    by_name = {row["name"]: row for row in rows}
    found = {}
    for key, ratio in RATIOS.items():
        if all(point.name in by_name for point in ratio.points):
            each = [_ratio_at(by_name[point.name], ratio) for point in ratio.points]
            found[key] = statistics.geometric_mean(max(one, 1e-6) for one in each)
    if shares := [row["paths"][AUTO]["offloaded_share"] for row in rows if row["stack"] == XTS]:
        found["aes_xts_offloaded"] = max(shares)
    found |= _sharing([row for row in rows if row["neighbour"]])
    if rows:
        over_stock = [_over(row, AUTO, STOCK) for row in rows]
        found["auto_over_stock"] = min(over_stock)
        found["auto_over_stock_median"] = statistics.median(over_stock)
    # A stopped worker runs again for `always`, and a neighbour's points lack that path.
    if usual := [row for row in rows if not row["stopped"] and not row["neighbour"]]:
        found["auto_over_best"] = min(_over(row, AUTO, STOCK, ALWAYS) for row in usual)
    return found


def as_summary(report: Json) -> str:
    lines = ["", *(f"{key:24}{value:7.3f}" for key, value in report["ratios"].items())]
    lines += [f"FAILED: {row['name']}: {row['error']}" for row in report["failed"]]
    return "\n".join(lines + [f"warning: {warning}" for warning in report["warnings"]])
