"""Labels that people put right after the export, by ticket id."""

from collections.abc import Sequence

from triagist_trainer.labels import label_key, listed
from triagist_trainer.tables import Tickets
from triagist_trainer.tables.columns import ID, LABEL, Role, tiers
from triagist_trainer.tables.settings import LabelledFileSettings
from triagist_trainer.tables.sources import EmptyFile


def read_corrections(path: str, settings: LabelledFileSettings) -> dict[str, str]:
    """The last label given to each id. Columns may be named as usual, or as in the export."""
    # `tail --full` puts each record under `value`, beside a `key` that is not its id.
    ids = tiers("value.id", settings.id or "") + ID
    labels = tiers("value.label", "label", settings.label or "") + LABEL
    remedy = "Corrections need the columns id and label"
    roles = (
        Role("id", usual=[ids], remedy=remedy),
        Role("label", usual=[labels], remedy=remedy),
    )
    try:
        tickets = Tickets([path], settings.model_copy(update={"sheet": None}), roles)
    except EmptyFile:  # The dump of a topic that nobody has written to yet.
        return {}
    return {
        id: label
        for chunk in tickets
        for id, label in zip(chunk.cells["id"], chunk.cells["label"], strict=True)
        if id and label.strip()
    }


def apply_corrections(
    corrections: dict[str, str], ids: Sequence[str], labels: list[str]
) -> list[str]:
    """Change `labels` in place, and return notes that say what came of the corrections."""
    known = set(map(label_key, set(labels)))
    matched, changed = set(), set()
    for row, id in enumerate(ids):
        if label := corrections.get(id):
            matched.add(id)
            if label_key(label) != label_key(labels[row]):
                labels[row] = label
                changed.add(id)
    notes = [
        f"Corrections: {len(changed):,} changed a label, {len(matched - changed):,} agreed, "
        f"{len(corrections) - len(matched):,} matched nothing."
    ]
    if new := sorted(
        {corrections[id] for id in changed if label_key(corrections[id]) not in known}
    ):
        notes.append(f"The corrections bring new labels: {listed(new)}.")
    return notes
