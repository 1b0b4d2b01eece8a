"""The long form of the fault test: three nodes, routes on, each client in each delivery mode."""

import argparse
import csv
import shutil
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

from tests.faults import chaos
from tests.support.cluster import Cluster, KafkaUnavailable
from triagist_trainer import train

COLUMNS = ("requests", "results", "dead letters", "skips", "queued", "lost", "duplicates")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    for name, default in (("requests", 210_000), ("faults", 30), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = vars(parser.parse_args())
    started, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="triagist-faults-"))

    def say(line):
        print(f"{time.monotonic() - started:4.0f} s  {line}", file=sys.stderr, flush=True)

    say(f"Logs are in {folder}, which is kept if the run fails")
    sample, store = files("triagist_cli") / "sample" / "tickets.csv", folder / "models"
    with sample.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    train([str(sample)], store=str(store))
    with Cluster(folder, nodes=3) as cluster:
        verdicts = chaos.run(cluster, folder, store, rows, say=say, **options)
    say("Done")

    print("| Client, delivery |", " | ".join(map(str.capitalize, COLUMNS)), "|")
    print("|---|" + "--:|" * len(COLUMNS))
    for lane, (figures, _) in verdicts.items():
        print(f"| {lane} |", " | ".join(f"{figures[column]:,}" for column in COLUMNS), "|")
    if broken := [f"{lane}: {each}" for lane, (_, found) in verdicts.items() for each in found]:
        sys.exit("\n".join(["FAILED", *broken]))
    shutil.rmtree(folder)


if __name__ == "__main__":
    try:
        main()
    except KafkaUnavailable as reason:
        sys.exit(f"Error: {reason}")
