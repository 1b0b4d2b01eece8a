"""Which rows are held out from which fit. Near-duplicates always stay on one side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from triagist.errors import TriagistError
from triagist.kernels import Bounds, Ints, Keys, Mask, kernel
from triagist.ngrams import word_ngrams
from triagist.words import DIGIT, KINDS, cut

NEAR = 0.7
"""The share of words and word pairs that near-duplicates have in common."""
HASHES, BAND = 64, 4
NEWEST = 0.2
ENOUGH = 50_000
"""Once this many rows are held out, further folds would sharpen no figure."""


@dataclass(frozen=True)
class Split:
    method: str
    folds: list[tuple[Bounds, Bounds]]
    """Rows to fit on, and rows to judge on. A group of near-duplicates is judged by one row."""

    @property
    def held_out(self) -> Bounds:
        return np.concatenate([held_out for _, held_out in self.folds])


def split(
    groups: Ints, truth: Ints, times: NDArray[np.float64] | None, folds: int, seed: int
) -> Split:
    shuffled = np.random.default_rng(seed).permutation(len(groups))
    speakers = shuffled[np.sort(np.unique(groups[shuffled], return_index=True)[1])]
    if len(speakers) < 2:
        raise TriagistError("All rows are near-duplicates of one text, so none can be held out.")
    if times is not None:
        return _by_time(groups, speakers, times)
    speakers = speakers[np.argsort(truth[speakers], kind="stable")]
    hands = [speakers[fold::folds] for fold in range(min(folds, len(speakers)))]
    used = hands[: -(-ENOUGH // len(hands[0]))]
    pairs = [(np.flatnonzero(~np.isin(groups, groups[hand])), hand) for hand in used]
    some = f", of which {len(used)} sufficed" if len(used) < len(hands) else ""
    return Split(f"{len(hands)}-fold cross-validation{some}", pairs)


def _by_time(groups: Ints, speakers: Bounds, times: NDArray[np.float64]) -> Split:
    earlier = np.flatnonzero(times < np.quantile(times, 1 - NEWEST, method="higher"))
    later = speakers[~np.isin(groups[speakers], groups[earlier])]
    if not len(earlier) or not len(later):
        raise TriagistError(
            "The rows cannot be split by time: they have one date, or the newest only repeat "
            "older ones. Leave out --time."
        )
    return Split(f"the newest {NEWEST:.0%} of tickets", [(earlier, later)])


def near_duplicates(prepared: Sequence[str]) -> Ints:
    """A group number per text, by MinHash. Words with digits, such as order ids, do not count."""
    starts = range(0, len(prepared), 1000)
    signatures = np.vstack([_signatures(prepared[start : start + 1000]) for start in starts])
    pairs = []
    for band in np.split(signatures, HASHES // BAND, axis=1):
        digests = band.sum(axis=1, dtype=np.uint64)
        _, firsts, buckets = np.unique(digests, return_index=True, return_inverse=True)
        rows = np.flatnonzero(firsts[buckets] != np.arange(len(buckets)))
        others = firsts[buckets[rows]]
        alike = (signatures[rows] == signatures[others]).mean(axis=1) >= NEAR
        pairs.append(np.stack([rows[alike], others[alike]]))
    ends = np.hstack(pairs)
    links = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(prepared),) * 2)
    groups: Ints = connected_components(links, directed=False)[1]
    return groups


def _signatures(prepared: Sequence[str]) -> NDArray[np.uint32]:
    words = cut(prepared)
    bag = word_ngrams(words, 2)
    digits = np.concatenate([[0], np.cumsum(KINDS[words.letters] == DIGIT, dtype=np.int32)])
    plain = digits[words.starts[bag.firsts]] == digits[words.ends[bag.firsts + bag.sizes - 1]]
    multipliers = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32)
    multipliers |= 1
    return _min_hashes(bag.counts.bounds, bag.counts.columns, bag.keys, plain, multipliers)


@kernel
def _min_hashes(
    bounds: Bounds, terms: Ints, keys: Keys, counted: Mask, multipliers: NDArray[np.uint32]
) -> NDArray[np.uint32]:
    least = np.full((len(bounds) - 1, len(multipliers)), 2**32 - 1, np.uint32)
    for row in range(len(least)):
        for term in terms[bounds[row] : bounds[row + 1]]:
            if counted[term]:
                key = np.uint32(keys[term])
                for k in range(len(multipliers)):
                    least[row, k] = min(least[row, k], np.uint32(key * multipliers[k]))
    return least
