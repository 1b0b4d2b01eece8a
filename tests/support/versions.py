"""Versions made quickly from one trained model, and ways to spoil them."""

import json
import os
from contextlib import contextmanager, suppress
from pathlib import Path

from triagist.store.promotions import Promotions


def publish(store, model, files=None, **changes):
    manifest = model.manifest.model_copy(update=changes)
    return store.publish(manifest, model.pack() | (files or {})).version


def publish_contrarian(store, model):
    """A version that never gives the label that `model` gives."""
    return publish(store, model, labels=(*model.labels[1:], model.labels[0]))


def promoted(store, model, count):
    versions = [publish(store, model) for _ in range(count)]
    for version in versions:
        store.promote(version)
    return versions


def stalled_writer(store):
    """One that has read the log now and will `.append` later, without any check."""
    log = Promotions(store.files)
    log.read()
    return log


def edit_manifest(store, version, **changes):
    path = f"versions/{version}/manifest.json"
    store.files.write(path, json.dumps(json.loads(store.files.read(path)) | changes).encode())


def truncate(store, version, name="head.npz"):
    path = f"versions/{version}/{name}"
    store.files.write(path, store.files.read(path)[:50])


@contextmanager
def stuck(folder, version):
    """Make a version's read block until the end of the block. Gives a wait for the reader."""
    path = Path(folder, "versions", version, "head.npz")
    content = path.read_bytes()
    path.unlink()
    os.mkfifo(path)
    pipes = []
    try:
        yield lambda: pipes.append(path.open("wb"))
    finally:
        path.unlink()
        path.write_bytes(content)
        for pipe in pipes:
            with suppress(BrokenPipeError), pipe:  # The reader may have ended.
                pipe.write(content)
