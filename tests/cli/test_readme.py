"""The README's and the manual's examples, run as they are written."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.pipeline import Worker

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_five_commands_lead_from_a_csv_to_results(kafka_jars, sample, sample_file, tmp_path):
    """The installing, and the two `make` commands before it, are run by .ci/run."""
    shutil.copy(sample_file, tmp_path / "tickets.csv")
    (tmp_path / "kafka").mkdir()
    program = Path(sys.executable).with_name("triagist")
    with Cluster(tmp_path / "kafka") as cluster:
        script = "".join(blocks("README.md", "sh")[1:]).replace("localhost:9092", cluster.brokers)
        install, train, worker, send, tail = map(shlex.split, script.splitlines())
        assert (install, worker[:2]) == (["pip", "install", "."], ["triagist", "worker"])
        subprocess.run([program, *train[1:]], cwd=tmp_path, check=True)
        running = Worker(worker[2:], tmp_path)
        try:
            running.ready()
            subprocess.run([program, *send[1:]], cwd=tmp_path, check=True)
            printed = subprocess.check_output([program, *tail[1:], "--limit", str(len(sample))])
        finally:
            running.stop()
    results = [json.loads(line) for line in printed.splitlines()]
    assert {(r["id"], r["label"]) for r in results} == {(row["id"], row["queue"]) for row in sample}
    assert json.loads(blocks("README.md", "json")[0]).keys() <= results[0].keys()


def test_the_python_example_runs(sample_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample_file, "tickets.csv")
    exec(blocks("docs/training.md", "python")[0])
    _, known, gibberish = capsys.readouterr().out.splitlines()
    assert (known.split()[0], gibberish.split()[-1]) == ("billing", "True")
