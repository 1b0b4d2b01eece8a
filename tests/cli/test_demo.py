import csv
import re


def counts(result):
    assert result.exit_code == 0, result.output
    last = re.search(
        r"(\d+) messages in: (\d+) labelled\D+(\d+) flagged\D+(\d+) dead", result.stdout
    )
    total, *parts = map(int, last.groups())
    assert total == sum(parts)
    return parts


def test_the_demo_runs_alone_and_leaves_nothing(triagist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs = {"TRIAGIST_STORE": "theirs", "TRIAGIST_PAYLOAD": "jira", "TRIAGIST_LABEL": "absent"}
    result = triagist("demo", env=theirs)
    labelled, flagged, dead = counts(result)
    assert labelled > 0
    assert flagged > 0
    assert dead == 1
    assert "embedded broker" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_the_demo_with_ones_own_file_and_cluster(triagist, pipeline, sample, tmp_path):
    file = tmp_path / "export.csv"
    with file.open("w", newline="", encoding="utf-8") as export:
        rows = [(f"\x1b[2J {row['body']}", f"[bold]{row['queue']}") for row in sample]
        csv.writer(export).writerows([("Words", "Team"), *rows])
    flags = ["--data", file, "--text", "Words", "--label", "Team", "--brokers", pipeline.brokers]
    result = triagist("demo", *flags)
    assert sum(counts(result)) > 40
    assert "[bold]" in result.stdout
    assert "\x1b" not in result.stdout
    assert not [name for name in pipeline.admin.list_topics(timeout=30).topics if "demo" in name]
