"""Real processes that die or race while they write."""

import subprocess
import sys

from tests.support.versions import promoted
from triagist.store import Store


def test_a_trainer_killed_at_any_point_leaves_only_whole_versions(location, store, model):
    target = Store(location)
    promoted(target, model, 1)
    step = "5" if location.startswith("s3") else "3"
    command = [sys.executable, "-m", "tests.support.killed_publisher", store, location, step]
    kills = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert kills > 5
    assert len(target.folders.names()) > len(target.versions()) > 2
    loaded = [target.load(version).version for version in target.versions()]
    assert set(target.state().history) < set(loaded)
    assert target.state().production == loaded[-1]


def test_two_trainers_at_once_leave_a_whole_store(location, sample_file):
    train = [sys.executable, "-m", "triagist_cli", "train", sample_file, "--store", location]
    trainers = [
        subprocess.Popen([*train, "--target-precision", target], stderr=subprocess.PIPE, text=True)
        for target in ("0.9", "0.91")
    ]
    errors = [trainer.communicate()[1] for trainer in trainers]
    assert 0 in [trainer.returncode for trainer in trainers], errors
    assert "Traceback" not in "".join(errors)
    store = Store(location)
    loaded = [store.load(version).version for version in store.versions()]
    assert len(loaded) == 2
    assert store.state().production in loaded
