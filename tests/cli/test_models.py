import json

import pytest

from tests.support.versions import edit_manifest, promoted, publish, truncate
from triagist.store import Store


@pytest.fixture
def models(triagist, tmp_path):
    def run(*arguments, code=0):
        result = triagist("models", *arguments, "--store", tmp_path / "models")
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.fixture
def shelf(tmp_path):
    return Store(tmp_path / "models")


def test_a_version_goes_from_trial_to_production_and_back(models, shelf, model):
    first, second = publish(shelf, model), publish(shelf, model)
    assert f"In production: {first}" in models("promote", first)
    assert "in the shadow" in models("trial", second[-6:], "--shadow")
    assert "10% of tickets" in models("trial", second, "--percent", 10)
    assert models("list", "--json")["trial"] == {"version": second, "percent": 10}
    assert "On trial" not in models("trial", "--stop")
    models("promote", second)
    assert models("show", "--json")["version"] == second
    assert "promotes nothing" in models("rollback")
    listing = models("list", "--json")
    assert (listing["production"], listing["held"]) == (first, True)
    roles = [(entry["version"], entry["roles"]) for entry in listing["versions"]]
    assert roles == [(second, []), (first, ["production"])]


def test_a_rollback_can_name_a_version_beyond_one_that_is_broken(models, shelf, model):
    first, second, _ = promoted(shelf, model, 3)
    truncate(shelf, second)
    assert "corrupt" in models("rollback", code=1)
    assert "not in production before" in models("rollback", publish(shelf, model), code=1)
    assert f"In production: {first}" in models("rollback", first)


def test_pruning_heeds_marks_and_a_dry_run_removes_nothing(models, shelf, model):
    first, second, *rest = promoted(shelf, model, 4)
    assert "nothing to remove" in models("prune")
    models("keep", first)
    assert f"Would remove {second}" in models("prune", "--keep", 0, "--dry-run")
    assert models("prune", "--keep", 0, "--json")["removed"] == [second]
    assert "not marked" in models("keep", first, "--undo")
    assert f"Removed {first}" in models("prune", "--keep", 1)
    assert shelf.versions() == rest


def test_versions_that_cannot_be_read_are_listed_with_the_others(models, shelf, model):
    newer, corrupt, good = promoted(shelf, model, 3)
    edit_manifest(shelf, newer, format=99)
    truncate(shelf, corrupt, "manifest.json")
    output = models("list")
    assert all(word in output for word in (good, f"{newer} has format 99", f"{corrupt} is corrupt"))
    assert "Upgrade" in models("show", newer, code=1)


def test_labels_and_recipe_names_stay_text(models, shelf, model):
    hostile = "[red]\x1b[2Jx"
    labels = {hostile: next(iter(model.manifest.evaluation.labels.values()))}
    evaluation = model.manifest.evaluation.model_copy(update={"labels": labels})
    version = publish(shelf, model, recipe_name=hostile, evaluation=evaluation)
    for output in (models("list"), models("show", version)):
        assert "[red]" in output
        assert "\x1b[2J" not in output


def test_an_empty_store_is_explained_and_not_created(models, tmp_path):
    assert "triagist train" in models("list")
    assert "no model in production" in models("show", code=1)
    assert "no earlier version" in models("rollback", code=1)
    for command in ("promote", "keep"):
        assert "has no version" in models(command, "20200101T000000Z-000000", code=1)
    models("prune")
    models("trial", "--stop")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments", ["v", "--shadow", "v --stop", "v --shadow --percent 5", "v --percent 0"]
)
def test_a_trial_needs_exactly_one_mode(models, arguments):
    assert "--percent" in models("trial", *arguments.split(), code=2)


def test_a_dump_of_a_corrections_topic_corrects_the_next_training(
    triagist, pipeline, sample, sample_file, tmp_path
):
    topic, dump = pipeline.topic("corrections"), tmp_path / "corrections.jsonl"
    moved, agreed = (row["id"] for row in sample[:2] if row["queue"] == "billing")
    labels = [(moved, "privacy"), (moved, "refunds"), (agreed, "billing"), ("gone", "billing")]
    records = [{"id": id, "label": label} for id, label in labels]
    pipeline.produce([b"not JSON", *records], topic)
    for form in ([], ["--full"]):
        dump.write_text(triagist("tail", topic, "--brokers", pipeline.brokers, *form).stdout)
        flags = "--id", "id", "--corrections", dump, "--store", tmp_path / "models", "--json"
        trained = json.loads(triagist("train", sample_file, *flags).stdout)
        assert trained["notes"] == [
            "Corrections: 1 changed a label, 1 agreed, 1 matched nothing.",
            "Corrections skipped for want of an id or a label: 1.",
        ]
        refunds = sum(row["queue"] == "refunds" for row in sample)
        assert trained["evaluation"]["labels"]["refunds"]["rows"] == refunds + 1
