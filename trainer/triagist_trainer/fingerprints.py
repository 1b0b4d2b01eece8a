"""Digests that tell which texts a version has seen, and whether a run would repeat it."""

import hashlib
import io
import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from fsspec.core import url_to_fs

from triagist.errors import TriagistError
from triagist.kernels import Keys, Mask
from triagist.store import Store
from triagist_trainer.dataset import Dataset

if TYPE_CHECKING:
    from triagist_trainer.fitting import Plan

FILE = "fingerprints.npy"


def of_texts(texts: Iterable[str]) -> Keys:
    """Eight bytes per text, whatever its case and spacing."""
    plain = (" ".join(text.casefold().split()).encode(errors="replace") for text in texts)
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in plain)
    return np.frombuffer(digests, "<u8")


def packed(texts: Keys) -> bytes:
    np.save(buffer := io.BytesIO(), np.unique(texts))
    return buffer.getvalue()


def seen_by(store: Store, version: str, texts: Sequence[str]) -> Mask:
    return np.isin(of_texts(texts), np.load(io.BytesIO(store.read(version, FILE))))


def of_run(texts: Keys, dataset: Dataset, plan: "Plan") -> str:
    """The same for the same rows in any order, under the same recipe and settings."""
    times = [0.0] * len(texts) if dataset.times is None else dataset.times.tolist()
    rows = sorted(zip(texts.tolist(), dataset.labels, times, strict=True))
    made = plan.recipe.construction
    files = filter(None, [made.vectors, *made.unlabelled] if made else [])
    try:
        stamps = [system.ukey(path) for system, path in map(url_to_fs, files)]
    except OSError as error:
        raise TriagistError(f"Cannot read a file that the recipe names: {error}") from None
    recipe = plan.recipe.model_dump(mode="json", exclude={"description"})
    run = [rows, recipe, plan.recipe.head.options, stamps, plan.target_precision, plan.seed]
    return hashlib.sha256(json.dumps(run, sort_keys=True).encode()).hexdigest()
