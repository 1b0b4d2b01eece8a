"""What was sent, against what a reader saw."""

from collections import Counter


class Ledger:
    def __init__(self, pipeline, queues, *, exactly_once):
        self.kinds = []
        """The kind of each request, by its number."""
        self._results = pipeline.results
        self._exactly_once = exactly_once
        self._outlets = {
            "results": ("ticket", [pipeline.results]),
            "dead letters": ("bad", [pipeline.dead_letters]),
            "queued": ("ticket", queues),
        }
        self.topics = [pipeline.results, pipeline.dead_letters, *queues]

    def enter(self, kind):
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def entry(self, topic, record):
        return record.key, int(record.json["id"] if topic == self._results else record.header("n"))

    def audit(self, seen):
        """Figures for the entries seen in each topic, and how they break the guarantee."""
        figures = Counter()
        for outlet, (kind, topics) in self._outlets.items():
            expected = {number for number, each in enumerate(self.kinds) if each == kind}
            numbers = [number for topic in topics for _, number in seen[topic]]
            figures[outlet] = len(set(numbers))
            figures["lost"] += len(expected.difference(numbers))
            figures["unexpected"] += len(set(numbers) - expected)
            figures["duplicates"] += len(numbers) - len(set(numbers))
            figures["out of order"] += sum(_out_of_order(seen[topic]) for topic in topics)
        barred = ["lost", "unexpected"] + ["duplicates", "out of order"] * self._exactly_once
        return figures, [f"{figures[name]} {name}" for name in barred if figures[name]]


def _out_of_order(entries):
    latest, count = {}, 0
    for key, number in entries:
        count += number < latest.get(key, -1)
        latest[key] = max(number, latest.get(key, -1))
    return count
