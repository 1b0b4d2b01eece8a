import os
from datetime import timedelta

import pytest

from tests.support.versions import edit_manifest, promoted, publish
from triagist.store import Overruled, Store, pruning
from triagist.store.pruning import prune

ABANDONED = "versions/20200101T000000Z-000000"


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(pruning, "GRACE", timedelta(seconds=-5))


def before_first_call(monkeypatch, store, method, action):
    original, pending = getattr(store.files, method), [action]

    def interrupted(*arguments):
        while pending:
            pending.pop()()
        return original(*arguments)

    monkeypatch.setattr(store.files, method, interrupted)


def test_only_versions_without_a_role_are_removed(location, model):
    store = Store(location)
    oldest, kept, older, previous, production = promoted(store, model, 5)
    on_trial, unused, newest = (publish(store, model) for _ in range(3))
    store.keep(kept)
    store.start_trial(on_trial)
    plan = prune(store, 1, dry_run=True)
    assert len(store.versions()) == 8
    assert prune(store, 1) == plan
    assert plan.removed == [oldest, older, unused]
    assert store.versions() == [kept, previous, production, on_trial, newest]
    assert store.files.names(f"versions/{oldest}") == []
    assert [store.rollback().production for _ in range(2)] == [previous, kept]


def test_a_folder_without_a_manifest_is_removed_only_once_it_is_old(location, model):
    store = Store(location)
    under_way = f"versions/{publish(store, model)}"
    store.files.remove(f"{under_way}/manifest.json")
    store.files.write(f"{ABANDONED}/head.npz", b"half")
    store.files.write("versions/1-notes/mine.txt", b"not ours")
    assert prune(store, 0).leftovers == [ABANDONED]
    assert store.files.names(ABANDONED) == []
    assert store.files.names(under_way)
    assert store.files.names("versions/1-notes")


def test_a_shared_file_is_stored_once_and_goes_with_its_last_version(location, model, no_grace):
    store = Store(location)
    files = [{"shared/encoder": content} for content in (b"old", b"new", b"new")]
    *_, newest = (publish(store, model, each) for each in files)
    assert len(store.files.names("shared")) == 2
    assert prune(store, 1, dry_run=True) == prune(store, 1)
    assert len(store.files.names("shared")) == 1
    assert store.read(newest, "shared/encoder") == b"new"


def test_shared_files_stay_while_a_version_cannot_be_read(tmp_path, model, no_grace):
    store = Store(tmp_path)
    edit_manifest(store, publish(store, model, {"shared/encoder": b"new"}), format=99)
    assert prune(store, 1).leftovers == []


def test_a_shared_file_that_a_trainer_writes_during_pruning_stays(tmp_path, model, monkeypatch):
    store, files, new = Store(tmp_path), {"shared/encoder": b"same"}, []
    publish(store, model, files)
    os.utime(next(tmp_path.glob("shared/*")), (0, 0))
    before_first_call(
        monkeypatch, store, "remove", lambda: new.append(publish(Store(tmp_path), model, files))
    )
    prune(store, 0)
    assert store.versions() == new
    assert store.read(new[0], "shared/encoder") == b"same"


def test_a_version_promoted_just_before_its_removal_is_put_back(location, model, monkeypatch):
    store = Store(location)
    version = publish(store, model)
    before_first_call(monkeypatch, store, "remove", lambda: Store(location).promote(version))
    with pytest.raises(Overruled, match="Run this again"):
        prune(store, 0)
    assert store.load().version == version


def test_a_version_removed_just_before_its_promotion_is_not_promoted(location, model, monkeypatch):
    store = Store(location)
    (production,) = promoted(store, model, 1)
    version = publish(store, model)
    before_first_call(monkeypatch, store, "write", lambda: prune(Store(location), 0))
    with pytest.raises(Overruled, match="pruned"):
        store.promote(version)
    assert Store(location).load().version == production
