import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.versions import promoted, publish, stalled_writer, truncate
from triagist.errors import TriagistError
from triagist.store import Overruled, State, Store, StoreError, Trial


def test_each_rollback_goes_back_a_step_and_a_reader_sees_it(location, model):
    store, reader = Store(location), Store(location)
    assert reader.state() == State()
    first, second, third = promoted(store, model, 3)
    store.promote(third)  # Not a step.
    assert reader.state().production == third
    assert store.rollback().production == reader.state().production == second
    assert store.rollback().production == reader.state().production == first
    with pytest.raises(TriagistError, match="no earlier version"):
        store.rollback()


def test_a_rollback_holds_automatic_promotions_until_someone_promotes(location, model):
    store = Store(location)
    first, _ = promoted(store, model, 2)
    store.rollback()
    nightly = publish(store, model)
    with pytest.raises(Overruled, match="rolled back"):
        store.promote(nightly, automatic=True, replaces=first)
    assert not store.promote(first).held
    assert store.promote(nightly, automatic=True, replaces=first).production == nightly


def test_a_version_judged_against_an_earlier_production_is_not_promoted(tmp_path, model):
    store = Store(tmp_path)
    first, second = promoted(store, model, 2)
    for judged_against in (first, None):
        with pytest.raises(Overruled, match=f"changed to {second}"):
            store.promote(publish(store, model), automatic=True, replaces=judged_against)


@pytest.mark.parametrize("rollback_lands_first", [True, False])
def test_a_rollback_beats_a_racing_automatic_promotion(location, model, rollback_lands_first):
    store = Store(location)
    first, second = promoted(store, model, 2)
    nightly = publish(store, model)
    changes = [("automatic", nightly, second), ("rollback", first)]
    writers = [(stalled_writer(store), change) for change in changes]
    for writer, change in writers[::-1] if rollback_lands_first else writers:
        writer.append(*change)
        store.state()
    expected = State((first,), held=True, tried={second})
    assert store.state() == Store(location).state() == expected


def test_changes_made_at_once_do_not_undo_each_other(location, model):
    store = Store(location)
    first, second = promoted(store, model, 2)
    third = publish(store, model)
    changes = [("keep", first), ("trial", third, "5"), ("rollback", first), ("keep", second)]
    for writer, change in [(stalled_writer(store), change) for change in changes]:
        writer.append(*change)
    assert store.state() == State((first,), Trial(third, 5), True, {first, second}, {second, third})


VERSIONS = st.sampled_from("abc")
CHANGES = st.one_of(
    st.tuples(st.sampled_from(["promote", "rollback", "trial", "keep", "release"]), VERSIONS),
    st.tuples(st.just("automatic"), VERSIONS, VERSIONS),
    st.just(("stop",)),
)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans(), CHANGES), max_size=10))
def test_a_reader_that_polls_agrees_with_a_new_one_however_writers_interleave(steps):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "promotions/0000").mkdir(parents=True)
        Path(folder, "promotions/0000/000096_promote_a").touch()  # Soon on the next page.
        polling = Store(folder)
        writers = [stalled_writer(Store(folder)) for _ in range(3)]
        for writer, up_to_date, change in steps:
            if up_to_date:
                writers[writer].read()
            writers[writer].append(*change)
            assert polling.state() == Store(folder).state()


def test_a_long_log_is_polled_with_one_listing(tmp_path, model, monkeypatch):
    for number in range(1, 5051):
        page = tmp_path / "promotions" / f"{number // 100:04}"
        page.mkdir(parents=True, exist_ok=True)
        (page / f"{number:06}_promote_v{number}").touch()
    store, listed = Store(tmp_path), []
    assert store.state().production == "v5050"
    names = store.files.names
    monkeypatch.setattr(store.files, "names", lambda folder: listed.append(folder) or names(folder))
    store.state()
    assert listed == ["promotions/0050"]
    (version,) = promoted(Store(tmp_path), model, 1)
    assert store.state().production == version
    assert set(listed) == {"promotions", "promotions/0050"}


def test_neither_a_spoilt_record_nor_a_stray_file_changes_the_state(tmp_path, model):
    store = Store(tmp_path)
    promoted(store, model, 2)
    state = store.rollback()
    for record in sorted(tmp_path.glob("promotions/*/*")):
        record.write_bytes(b"\0")
        shutil.copy(record, f"{record} (copy)")
    for stray in (".DS_Store", "0000/.1234.partial"):
        (tmp_path / "promotions" / stray).touch()
    assert Store(tmp_path).state() == state


@pytest.mark.parametrize("change", [("recall", "v"), ("promote",), ("trial", "v", "half")])
def test_a_record_that_is_not_understood_is_not_skipped(tmp_path, change):
    stalled_writer(Store(tmp_path)).append(*change)
    with pytest.raises(StoreError, match=f"000001_{change[0]}.*Upgrade"):
        Store(tmp_path).state()


def test_a_version_that_does_not_load_is_given_no_traffic(tmp_path, model):
    store = Store(tmp_path)
    first, second = promoted(store, model, 2)
    truncate(store, first)
    for change in (store.promote, store.start_trial, store.rollback):
        with pytest.raises(StoreError, match="corrupt"):
            change(first)
    assert store.state() == State((first, second))


def test_a_trial_lasts_until_it_is_stopped_or_its_version_is_promoted(location, model):
    store = Store(location)
    first, second, third = (publish(store, model) for _ in range(3))
    with pytest.raises(TriagistError, match="no model in production"):
        store.start_trial(second)
    store.promote(first)
    with pytest.raises(TriagistError, match="in production already"):
        store.start_trial(first)
    assert store.start_trial(second).trial == Trial(second, None)
    assert store.stop_trial().trial is None
    store.start_trial(second, 10)
    assert store.promote(third).trial == Trial(second, 10)
    assert store.promote(second).trial is None
