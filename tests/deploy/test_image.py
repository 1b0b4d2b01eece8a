"""The Dockerfile's steps, run without Docker. They install from the package index."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.containers import Container, image_environment, stages, under, variables
from tests.deploy.programs import ROOT

pytestmark = [pytest.mark.image, pytest.mark.timeout(900)]


def copy_context(folder):
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source, target = ROOT / line[1:], folder / line[1:]
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(source, target)


def build(root):
    """Run the build stage. The final stage only copies from it and adds a user."""
    env = dict(os.environ)
    for instruction, rest in stages()["build"]:
        if instruction in ("ENV", "ARG"):
            env |= {name: under(root, value) for name, value in variables(rest).items()}
        elif instruction == "WORKDIR":
            folder = Path(under(root, rest))
        elif (instruction, rest) == ("COPY", ". ."):
            copy_context(folder)
        else:
            assert instruction == "RUN"
            subprocess.run(under(root, rest), shell=True, cwd=folder, env=env, check=True)
    shutil.rmtree(folder)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_the_image_serves_without_compiling_or_writing(pipeline, store, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    build(tmp_path)
    installed = snapshot(tmp_path / "opt")
    final = dict(stages()["final"])
    assert final["USER"] == "10001:10001"

    shutil.copytree(store, tmp_path / "data" / "models")
    env = {name: under(tmp_path, value) for name, value in image_environment().items()}
    env |= {"TRIAGIST_BROKERS": pipeline.brokers, "TRIAGIST_GROUP": pipeline.group}
    env |= {"TRIAGIST_INPUT_TOPIC": pipeline.requests, "TRIAGIST_OUTPUT_TOPIC": pipeline.results}
    env |= {"TRIAGIST_DEAD_LETTER_TOPIC": pipeline.dead_letters, "NUMBA_DEBUG_CACHE": "1"}
    command = json.loads(under(tmp_path, final["ENTRYPOINT"])) + json.loads(final["CMD"])
    worker = Container(tmp_path, command, env | {"PYTHONDONTWRITEBYTECODE": ""})
    try:
        worker.ready()
        pipeline.produce([{"text": "Where is my parcel 48213? The trakcing has not moved."}])
        assert pipeline.read(count=1)[0].json["label"] == "shipping"
        assert worker.stop() == 0
    finally:
        worker.stop(signal.SIGKILL)
    assert "data loaded from" in worker.log
    assert "data saved to" not in worker.log
    assert snapshot(tmp_path / "opt") == installed
