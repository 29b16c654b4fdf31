"""Draws the README's chart from the tables in docs/benchmarks.md."""

import matplotlib.pyplot as plt
from report import PAGE, published_ratios

GREY, BLUE = "#57606a", "#2f81f7"
PANELS = {
    "Spark on Iceberg: times as fast as Parquet": [
        ("queries", "All 22", "TPC-H, 22 queries"),
        ("comet", "All 22", "The same, with Comet"),
        ("stars", "All 10", "Star joins"),
        ("totals", "Delays by carrier", "Delays of real flights"),
        ("latency", "`S3FileIO`, two columns", "Two columns on S3"),
        ("latency", "`S3FileIO`, all columns", "All columns on S3"),
        ("iceberg", "Write", "Write"),
    ],
    "Java, one core: times as fast as the reference": [
        ("library", "Scan into Java batches, Gyre's file", "Scan"),
        ("library", "Scan to Arrow, Gyre's file", "Scan to Arrow"),
        ("library", "Query 6's filter", "Query 6's filter"),
        ("library", "Needle", "Needle"),
        ("library", "Write, default", "Write"),
        ("library", "Write, compact", "Write, compact"),
    ],
}


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gyre", "font.size": 10})
    figure, panels = plt.subplots(1, len(PANELS), figsize=(9, 2.6), layout="constrained")
    for panel, (title, bars) in zip(panels, PANELS.items(), strict=True):
        ratios = [published_ratios(part)[work] for part, work, _ in bars]
        drawn = panel.barh([label for *_, label in bars], ratios, color=BLUE, height=0.65)
        panel.bar_label(drawn, fmt="{:.1f}x", padding=3)
        panel.axvline(1, color=GREY, linewidth=1, linestyle=":")
        panel.set(title=title, xticks=[], xlim=(0, max(ratios) * 1.15), frame_on=False)
        panel.title.set_fontsize(10)
        panel.tick_params(length=0)
        panel.invert_yaxis()
    figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
