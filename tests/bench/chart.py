"""Draws the ratios that the other parts have measured, as docs/performance.png."""

import json
from pathlib import Path

import matplotlib.pyplot as plot


def main(data, work):
    results = json.loads((work / "results.json").read_text())
    ratios = dict(
        sorted(
            ((name, ours / theirs) for name, (ours, theirs, unit) in results.items() if unit), key=lambda row: -row[1]
        )
    )
    colours = ["#2f8a70" if ratio < 1 else "#b5563c" for ratio in ratios.values()]
    figure, axes = plot.subplots(figsize=(9, 6), layout="constrained")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color=colours), fmt="%.2f", padding=3)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.1)
    axes.axvline(1, color="#666", linewidth=1)
    axes.set_xlabel("kith's time or size, where the rival's is 1. Less is better.")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(Path(__file__).parents[2] / "docs" / "performance.png", dpi=110)
