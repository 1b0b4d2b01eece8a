"""python -m benchmarks.chart: draw the worker's table in docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"
OURS, THEIRS = "#1f5fd1", "#aab2c2"


def main() -> None:
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    lines = re.search(r"(?s)^\| Worker \|.*?\n\n", page, re.M)[0].strip().splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    rows = [row for row in reversed(rows) if "exactly-once" not in row[0]]
    names = [row[0].removesuffix(", at-least-once") for row in rows]
    colours = [OURS if name.startswith("Triagist") else THEIRS for name in names]
    columns = [at for at, heading in enumerate(headings) if "CPU-second" in heading]
    figure, panels = plt.subplots(1, len(columns), sharey=True, figsize=(10, 3), layout="tight")
    for panel, column in zip(panels, columns, strict=True):
        speeds = [int(row[column].replace(",", "")) for row in rows]
        panel.bar_label(panel.barh(names, speeds, color=colours), fmt="{:,.0f}", padding=3)
        panel.set(xticks=[], xmargin=0.2, frame_on=False)
        panel.set_title(headings[column].partition(":")[0], loc="left")
        panel.tick_params(length=0)
    figure.supxlabel("Tickets per CPU-second")
    figure.savefig(DOCS / "images" / "workers.png", dpi=110)


if __name__ == "__main__":
    main()
