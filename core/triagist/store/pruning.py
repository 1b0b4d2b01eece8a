"""Removing what is no longer needed, safely beside running trainers and operators."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from triagist.store.errors import Overruled, StoreError
from triagist.store.state import State
from triagist.store.store import Store
from triagist.store.versions import CHECKSUM, SHARED, VERSIONS, manifest_path

GRACE = timedelta(days=1)
"""A file that belongs to no version may belong to one that is being published, until this old."""


@dataclass(frozen=True, slots=True)
class Pruned:
    removed: list[str]
    spared: dict[str, list[str]]
    """The reasons, by version."""
    leftovers: list[str]
    """Folders that a killed trainer left, and shared files that no version uses any more."""


def roles(store: Store, state: State) -> dict[str, list[str]]:
    """What each version is needed for, if anything."""
    needs = [
        (state.production, "production"),
        (state.trial and state.trial.version, "trial"),
        (store.previous(state), "previous"),
        *((version, "kept") for version in state.kept),
    ]
    found: dict[str, list[str]] = {}
    for version, role in needs:
        if version:
            found.setdefault(version, []).append(role)
    return found


def prune(store: Store, newest: int, *, dry_run: bool = False) -> Pruned:
    """Remove the versions that have no role and are not among the `newest`, then leftovers.

    Raises `Overruled`, and leaves the store whole, if someone changes the roles meanwhile.
    """
    state, versions = store.state(), store.versions()
    spared = roles(store, state)
    for version in versions[::-1][:newest]:
        spared.setdefault(version, []).append("recent")
    removed = [version for version in versions if version not in spared]
    leftovers = _abandoned_folders(store) + _unused_shared_files(store, removed)
    if not dry_run:
        for version in removed:
            _remove_version(store, version, state)
        for name in leftovers:
            # Since the plan was made, a trainer may have written the same shared file again.
            if not name.startswith(SHARED) or _is_old(store.files.modified(name)):
                store.files.remove(name)
    return Pruned(removed, {name: spared[name] for name in versions if name in spared}, leftovers)


def _remove_version(store: Store, version: str, planned_for: State) -> None:
    """Hide the version, and only then make sure that nobody has just found a use for it."""
    path = manifest_path(version)
    manifest = store.files.read(path)
    if store.state() == planned_for:
        store.files.remove(path)
        unchanged = False
        try:
            unchanged = store.state() == planned_for
        finally:
            if not unchanged and manifest is not None:
                store.files.write(path, manifest)
        if unchanged:
            store.files.remove(f"{VERSIONS}/{version}")
            return
    raise Overruled("Someone changed the store while it was being pruned. Run this again.")


def _abandoned_folders(store: Store) -> list[str]:
    cutoff = f"{datetime.now(UTC) - GRACE:%Y%m%dT%H%M%SZ}"
    old = (name for name in store.folders.names() if name < cutoff)
    return [f"{VERSIONS}/{name}" for name in old if not store.folders.exists(name)]


def _unused_shared_files(store: Store, removed: list[str]) -> list[str]:
    names = store.files.names(SHARED)
    unused = {name for name in names if CHECKSUM.fullmatch(name) or name.endswith(".partial")}
    for version in set(store.versions()).difference(removed) if unused else ():
        try:
            unused -= set(store.manifest(version).checksums.values())
        except StoreError:
            return []  # There is no telling which files this one needs.
    paths = (f"{SHARED}/{name}" for name in sorted(unused))
    return [path for path in paths if _is_old(store.files.modified(path))]


def _is_old(modified: datetime | None) -> bool:
    return modified is not None and modified.astimezone(UTC) < datetime.now(UTC) - GRACE
